import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import peer

from mergelab.studies.bias import estimating
from mergelab.studies.bias.estimating import TokenOutcomes, trend_of
from mergelab.studies.bias.findings import Effect
from mergelab.studies.bias.outcomes import token_outcomes
from mergelab.studies.shared.window.regression import common_slope_jump, local_linear_jump
from mergelab.studies.shared.window.verdict import jump_statistic

CUTOFF, WIDTH = 8192, 1000


def simulated(seed, jump):
    """A tenth of the tokens are missing, and the noise is skewed and larger above the cutoff."""
    generator = np.random.default_rng(seed)
    ids = np.arange(CUTOFF - WIDTH, CUTOFF + WIDTH)[generator.random(2 * WIDTH) < 0.9]
    noise = (generator.exponential(size=len(ids)) - 1) * np.where(ids < CUTOFF, 0.5, 2)
    return ids, -8 - 0.3 * ids / 1000 + jump * (ids < CUTOFF) + noise


@pytest.mark.parametrize("estimator", [common_slope_jump, local_linear_jump])
@pytest.mark.parametrize("jump", [0, 2.5])
def test_the_interval_covers_the_truth_at_its_nominal_rate(estimator, jump):
    fits = [estimator(*simulated(seed, jump), CUTOFF, WIDTH) for seed in range(1000)]
    assert np.mean([fit.estimate for fit in fits]) == pytest.approx(jump, abs=0.015)
    assert 0.93 <= np.mean([fit.lower <= jump <= fit.upper for fit in fits]) <= 0.97


def test_the_estimates_equal_statsmodels_and_rdrobust():
    ids, values = simulated(0, 1)
    theirs = peer("regression.py", {"ids": ids.tolist(), "values": values.tolist(), "cutoff": CUTOFF, "bandwidth": 600})
    ours = {
        "plain": common_slope_jump(ids, values, CUTOFF, WIDTH),
        "local": local_linear_jump(ids, values, CUTOFF, 600),
    }
    for name, expected in theirs.items():
        assert {key: getattr(ours[name], key) for key in expected} == pytest.approx(expected, rel=1e-6)
    assert jump_statistic(ids, values, CUTOFF) == pytest.approx(theirs["plain"]["estimate"] / theirs["plain"]["stderr"])


def test_too_few_tokens_give_no_estimate():
    assert common_slope_jump(np.array([7, 8, 9, 10, 11]), np.arange(5.0), 10, 5).estimate is None


@given(st.lists(st.tuples(st.integers(0, 4), st.floats(-30, 0)), min_size=1), st.integers(1, 3))
def test_outcomes_equal_numpy(occurrences, least):
    ids, values = map(np.array, zip(*occurrences, strict=True))
    table = token_outcomes(ids, values, least)
    assert table["id"].tolist() == [token for token in range(5) if (ids == token).sum() >= least]
    for row, token in enumerate(table["id"]):
        own = values[ids == token]
        spread = [own.std(ddof=1), np.ptp(np.quantile(own, [0.25, 0.75]))] if len(own) > 1 else [np.nan] * 2
        found = [table[outcome][row] for outcome in ("mean", "median", "std", "iqr")]
        assert found == pytest.approx([own.mean(), np.median(own), *spread], abs=1e-9, nan_ok=True)


def simulated_scores(generator, topics, half_width, jump, seeds):
    """Occurrences in some topics. Tokens, topics and seeds all differ, and the noise is skewed and larger for pairs."""
    ids = np.arange(CUTOFF - half_width, CUTOFF + half_width)
    own = -8 - 0.3 * ids / 1000 + (generator.exponential(size=len(ids)) - 1) * np.where(ids < CUTOFF, 1, 2)
    tokens = np.repeat(np.arange(len(ids)), 1 + generator.poisson(topics / 2, len(ids)))
    is_observed = ids[tokens] < CUTOFF
    of_topics = generator.normal(0, 0.3, topics)
    in_topic = of_topics[generator.integers(0, topics, len(tokens))]
    shared = own[tokens] + in_topic * np.where(is_observed, 1, 1.5) + generator.normal(0, 1, len(tokens))
    jumps = jump + generator.normal(0, 0.3, seeds) * (seeds > 1)  # one model's interval is about that model
    outcomes = TokenOutcomes(((ids[tokens], shared + each * is_observed) for each in jumps), 1)
    return *outcomes.of("mean"), -8 - 0.3 * CUTOFF / 1000 + 1.5 * of_topics.mean()


@pytest.mark.parametrize(
    ("topics", "half_width", "jump", "seeds"), [(10, 50, 0, 1), (20, 50, 2, 2), (100, 50, 2, 1), (10, 400, 0, 3)]
)
def test_every_printed_interval_covers_the_truth_nine_times_in_ten(topics, half_width, jump, seeds):
    generator, covered = np.random.default_rng(0), []
    for _ in range(800):
        ids, values, level_on_this_text = simulated_scores(generator, topics, half_width, jump, seeds)
        oov = ids >= CUTOFF
        found = [
            (estimating.jump(ids, values, CUTOFF, half_width), jump),
            (estimating.jump(ids, values, CUTOFF, half_width, local_linear_jump), jump),
            (estimating.level(ids[oov], values[:, oov], at=CUTOFF), level_on_this_text),
        ]
        covered.append([effect.lower <= truth <= effect.upper for effect, truth in found])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_too_few_tokens_give_an_estimate_without_an_interval():
    ids, values = simulated(0, 1)
    effect = estimating.jump(ids, values[None], CUTOFF, 20)
    assert effect.estimate == common_slope_jump(ids, values, CUTOFF, 20).estimate
    assert (effect.lower, effect.upper) == (None, None)


@pytest.mark.parametrize(
    ("bounds", "losses", "levelled_off", "trend"),
    [
        ((-0.3, -0.1), [4.0, 4.0], True, "falling"),
        ((0.1, 0.3), [4.0, 4.0], True, "unsettled"),
        ((-0.1, 0.1), [4.0, 4.0], True, "settled"),
        ((-0.1, 0.1), [4.0, 4.0], False, "unsettled"),  # the budget ran out
        ((-0.1, 0.1), [4.01, 4.0], None, "settled"),
        ((-0.1, 0.1), [4.4, 4.0], None, "unsettled"),
        ((-0.1, 0.1), [9.01, 9.0], None, "unsettled"),  # two steps of a model that knows nothing yet
        ((None, None), [4.0, 4.0], True, "unknown"),
    ],
)
def test_an_estimate_is_settled_only_if_it_and_the_loss_have_stopped_moving(bounds, losses, levelled_off, trend):
    change = Effect(lower=bounds[0], upper=bounds[1], tokens=100)
    assert trend_of(change, losses, levelled_off, CUTOFF) == trend
