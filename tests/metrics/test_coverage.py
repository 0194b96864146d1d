"""Every kind of interval that is printed, on simulated topics whose true figures are known."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag

from mergelab.metrics import intervals
from mergelab.metrics.intervals import (
    FEWEST_TOPICS,
    mcnemar,
    mixed_estimates,
    ratio_estimate,
    seeded_estimates,
    too_few_topics,
    worst_difference,
    worst_estimate,
)
from mergelab.metrics.measure import fertility_intervals

TRIALS, RESAMPLES = 300, 120
TOPICS = [FEWEST_TOPICS, 10, 20, 100]
LANGUAGES = ["en", "hi", "te", "ja"]


def seeded_estimate(numerators, denominators, *arguments, **options):
    """Of one column. The numerators have a row for each training seed and a column for each topic."""
    return seeded_estimates(numerators[:, :, None], denominators[:, None], *arguments, **options)[0]


def topic_sizes(generator, topics):
    """Of ten topics, the largest is some twenty times the smallest. Sets that get no interval are drawn again."""
    while too_few_topics(sizes := np.ceil(300 * generator.lognormal(0, 1, topics))):
        pass
    return sizes


def skewed(generator, *shape):
    """Noise with mean 0 and variance 1, and a long tail of costly topics."""
    return (generator.gamma(2, 1, shape) - 2) / math.sqrt(2)


def covers(bounds, truth):
    return bounds[0] <= truth <= bounds[1]


@pytest.mark.parametrize("topics", TOPICS)
@pytest.mark.parametrize("truth", [(2, 2, 2, 2), (1.5, 1.9, 1.98, 2)], ids=["no spread", "a spread"])
def test_fertility_intervals_cover(topics, truth):
    generator, hits = np.random.default_rng(topics), []
    for trial in range(TRIALS):
        units = np.outer(topic_sizes(generator, topics), [1, 2, 1, 3])
        fertility = truth + 0.15 * skewed(generator, topics, 1) + skewed(generator, topics, 4) * [0.05, 0.1, 0.1, 0.2]
        found = fertility_intervals(LANGUAGES, np.round(units * fertility), units, trial, RESAMPLES)
        hits.append([
            *map(covers, found.fertility.values(), truth),
            covers(found.spread, max(truth) - min(truth)),
            covers(found.mean, np.mean(truth)),
            covers(found.worst, max(truth)),
        ])  # fmt: skip
    coverage = np.mean(hits, axis=0)
    assert coverage.min() >= 0.9
    assert coverage[:4].mean() < 0.985  # nor are they wide beyond use


@pytest.mark.parametrize("topics", TOPICS)
@pytest.mark.parametrize("truth", [0, 0.03])
def test_paired_differences_cover(topics, truth):
    generator, hits = np.random.default_rng(topics), []
    for trial in range(TRIALS):
        second = topic_sizes(generator, topics)
        first = second * (1 + truth + 0.02 * skewed(generator, topics))
        found = ratio_estimate(first - second, second, trial, RESAMPLES)
        hits.append(covers((found.lower, found.upper), truth))
    assert 0.9 <= np.mean(hits) < 0.99


@pytest.mark.parametrize("topics", TOPICS[1:])
@pytest.mark.parametrize(("seeds", "seed_noise"), [(2, 0.01), (3, 0.001), (3, 0.1)])
@pytest.mark.parametrize("truth", [0, 0.03])
def test_estimates_over_seeds_and_topics_cover(topics, seeds, seed_noise, truth):
    generator, hits = np.random.default_rng(topics), []
    for trial in range(TRIALS):
        sizes = topic_sizes(generator, topics)
        noise = 0.02 * skewed(generator, topics) + generator.normal(0, seed_noise, (seeds, 1))
        found = seeded_estimate(
            sizes * (truth + noise + 0.005 * skewed(generator, seeds, topics)), sizes, trial, RESAMPLES
        )
        hits.append(covers((found.lower, found.upper), truth))
    assert np.mean(hits) >= 0.9


def test_with_many_topics_an_interval_is_that_of_the_normal_theory(monkeypatch):
    values = np.random.default_rng(0).normal(2, 0.3, 3000)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for most_rows in (3000, 500):  # as they are, and pooled
        monkeypatch.setattr(intervals, "MOST_ROWS", most_rows)
        found = ratio_estimate(values, np.ones(3000))
        assert (found.lower, found.upper) == pytest.approx(expected, abs=0.0012)


def test_topics_are_drawn_jointly():
    generator = np.random.default_rng(0)
    tokens, units = generator.integers(100, 300, 30), generator.integers(80, 120, 30)
    found = fertility_intervals(["en", "hi"], np.c_[tokens, tokens + units], np.c_[units, units], 0)
    assert found.spread == pytest.approx((1, 1), abs=1e-6)  # Hindi costs one more in every topic
    assert found.fertility["en"][1] - found.fertility["en"][0] > 0.3


def test_too_few_topics_or_seeds_give_no_interval():
    few, lopsided = np.full(FEWEST_TOPICS - 1, 10), np.array([900, *[10] * 10])
    assert f"the text has {FEWEST_TOPICS - 1}" in too_few_topics(few)
    assert "holds 90% of the text" in too_few_topics(lopsided)
    assert ratio_estimate(2 * few, few).model_dump() == {"mean": 2, "lower": None, "upper": None}
    assert seeded_estimate(np.arange(20.0)[None], np.ones(20)).lower is None


def test_no_difference_in_any_topic_is_no_difference():
    found = seeded_estimate(np.zeros((3, 20)), np.arange(1, 21))
    assert (found.lower, found.upper, found.shown_below_zero, found.shown_above_zero) == (0, 0, False, False)


@pytest.mark.parametrize(("only_first", "only_second"), [(0, 0), (3, 3), (0, 6), (25, 11), (4900, 5100)])
def test_mcnemar_is_the_exact_binomial_test(only_first, only_second):
    cases = [(True, False)] * only_first + [(False, True)] * only_second + [(True, True), (False, False)] * 7
    found = mcnemar(*zip(*cases, strict=True))
    expected = stats.binomtest(only_first, only_first + only_second).pvalue if only_second else 1
    assert (found.only_first, found.only_second, found.p_value) == (only_first, only_second, pytest.approx(expected))


WORST_COSTS = {
    "both even": (np.full(12, 2.0), np.full(12, 2.0)),
    "even against uneven": (np.full(12, 2.0), np.linspace(1.0, 2.1, 12)),
    "nearly even": (np.linspace(1.96, 2.0, 12), np.linspace(2.0, 1.94, 12)),
    "uneven against even": (np.linspace(2.2, 1.0, 12), np.full(12, 2.0)),
}


def two_tokenizers(generator, sizes, truths):
    """A topic can be costly in all languages or in one, and under both tokenizers or under one."""
    shared = 0.1 * skewed(generator, len(sizes), 1) + 0.05 * skewed(generator, *sizes.shape)
    return [sizes * truth * (1 + shared + 0.02 * skewed(generator, *sizes.shape)) for truth in truths]


def unrelated(generator, topics, languages):
    """Sizes by topic and language, where no topic is in two languages."""
    return block_diag(*(topic_sizes(generator, topics)[:, None] for _ in range(languages)))


@pytest.mark.parametrize(
    ("topics", "is_parallel"),
    [(FEWEST_TOPICS, True)]
    + [
        pytest.param(*case, marks=pytest.mark.exhaustive) for case in [(20, True), (100, True), (6, False), (20, False)]
    ],
)
@pytest.mark.parametrize("truths", WORST_COSTS.values(), ids=WORST_COSTS)
def test_worst_against_worst_covers(topics, is_parallel, truths):
    generator, hits = np.random.default_rng(topics), []
    for trial in range(TRIALS):
        sizes = (
            np.tile(topic_sizes(generator, topics)[:, None], 12) if is_parallel else unrelated(generator, topics, 12)
        )
        found = worst_difference(*two_tokenizers(generator, sizes, truths), sizes, trial, RESAMPLES)
        hits.append(covers((found.lower, found.upper), truths[0].max() / truths[1].max() - 1))
    assert np.mean(hits) >= 0.9


def test_worst_against_worst_shows_a_gain_that_separate_intervals_hide():
    generator = np.random.default_rng(0)
    sizes = np.tile(topic_sizes(generator, 25)[:, None], 12)
    even, uneven = two_tokenizers(generator, sizes, (np.full(12, 2.0), np.linspace(1.0, 2.25, 12)))
    assert worst_estimate(even, sizes).upper > worst_estimate(uneven, sizes).lower
    found = worst_difference(even, uneven, sizes)
    assert found.mean == pytest.approx(worst_estimate(even, sizes).mean / worst_estimate(uneven, sizes).mean - 1)
    assert found.shown_below_zero
    assert worst_difference(even, even, sizes).model_dump() == {"mean": 0, "lower": 0, "upper": 0}
    assert worst_difference(even[:3], uneven[:3], sizes[:3]).lower is None


def partly_parallel(generator):
    """Three translations, a language with a few of their topics, and one with a single topic of its own."""
    sizes = np.tile(topic_sizes(generator, 12)[:, None], 4)
    sizes[4:, 3] = 0
    return block_diag(sizes, [[300]])


MIXES = {
    "unrelated": lambda generator: unrelated(generator, 6, 5),
    "unrelated and few": lambda generator: block_diag(*np.ceil(300 * generator.lognormal(0, 0.5, (5, 3, 1)))),
    "parallel": lambda generator: np.tile(topic_sizes(generator, 6)[:, None], 5),
    "partly parallel": partly_parallel,
    "unrelated and many": pytest.param(lambda generator: unrelated(generator, 20, 5), marks=pytest.mark.exhaustive),
}


@pytest.mark.parametrize("mix", MIXES.values(), ids=MIXES)
def test_figures_at_a_fixed_mix_of_languages_cover(mix):
    generator, hits = np.random.default_rng(0), []
    truths = np.array([[0.5, 0.8, 1, 2, 3], [0.5, 0.4, 1.1, 2, 2]])
    for trial in range(TRIALS):
        while too_few_topics((sizes := mix(generator)).sum(axis=1)):
            pass
        costs = np.array(two_tokenizers(generator, sizes, truths))
        (first, _), (difference,) = mixed_estimates(costs, sizes, [(0, 1)], trial, RESAMPLES)
        true_first, true_second = truths @ sizes.sum(axis=0) / sizes.sum()
        hits.append([
            covers((first.lower, first.upper), true_first),
            covers((difference.lower, difference.upper), true_first / true_second - 1),
        ])  # fmt: skip
    assert np.mean(hits, axis=0).min() >= 0.9


def test_how_unrelated_languages_differ_does_not_widen_the_interval_of_all():
    sizes = unrelated(np.random.default_rng(0), 10, 5)
    costs = sizes * [0.5, 0.8, 1, 2, 3]  # each language's cost is known exactly
    (found,), _ = mixed_estimates(costs[None], sizes, [])
    assert (found.lower, found.upper) == pytest.approx([costs.sum() / sizes.sum()] * 2)


def test_languages_that_share_no_topics_keep_their_numbers_of_topics():
    sizes = block_diag(np.ones((6, 2)), np.ones((9, 1)))
    drawn = intervals._times_drawn(sizes, 0, RESAMPLES)
    assert {tuple(totals) for totals in drawn @ sizes} == {(6, 6, 9)}
    assert drawn.std(axis=0).min() > 0.5
