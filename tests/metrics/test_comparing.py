import numpy as np
import pytest

from mergelab.metrics.comparing import compare_costs, verdict

LANGUAGES = ["en", "hi"]


def simulated(generator, factors, topics=20, seeds=None, seed_noise=0.0):
    """Sizes, and the costs of tokenizers that truly cost `factors` a byte, on topics of very different difficulty."""
    sizes = np.ceil(generator.lognormal(6, 0.7, (topics, 2)))
    base = sizes * generator.uniform(0.5, 1.5, (topics, 1))
    costs = {}
    for name, factor in factors.items():
        costs[name] = base * generator.normal(factor, 0.01, (topics, 2))
        if seeds:
            costs[name] = costs[name] * generator.normal(1, seed_noise, (seeds, 1, 1))
    return costs, sizes


def compared(factors, left_out=(), **options):
    return compare_costs(*simulated(np.random.default_rng(0), factors, **options), LANGUAGES, left_out, 0)


def test_pairing_shows_a_difference_that_the_separate_intervals_hide():
    comparison = compared({"a": 1, "b": 0.98, "c": 1.02})
    assert comparison.per_byte["b"].overall.upper > comparison.per_byte["c"].overall.lower
    assert (comparison.winner, comparison.loser) == ("b", "c")
    assert [(each.tokenizer, each.against) for each in comparison.differences] == [("b", "a"), ("c", "a"), ("c", "b")]
    assert comparison.differences[0].by_language["hi"].mean == pytest.approx(-0.02, abs=0.005)
    assert verdict(comparison, "tokens").startswith("b is shown to be best by tokens: ")


def test_a_winner_must_beat_every_other():
    comparison = compared({"a": 1, "b": 1, "bad": 1.2})
    assert verdict(comparison, "bits") == "No tokenizer is shown to be best by bits, but bad is shown to be worst."


def test_a_difference_within_the_noise_of_seeds_is_not_shown():
    assert compared({"a": 1, "b": 0.97}, seeds=3, seed_noise=0.001).winner == "b"
    assert compared({"a": 1, "b": 0.97}, seeds=3, seed_noise=0.2).winner is None


@pytest.mark.parametrize(("options", "reason"), [({"seeds": 1}, "one seed"), ({"topics": 3}, "the text has 3")])
def test_without_intervals_there_is_no_winner(options, reason):
    comparison = compared({"a": 1, "b": 0.5}, **options)
    assert comparison.winner is None
    assert reason in verdict(comparison, "bits")


def test_a_tokenizer_that_is_left_out_is_no_winner_and_no_baseline():
    comparison = compared({"lossy": 0.5, "a": 1, "b": 1.1}, left_out=["lossy"])
    assert (comparison.winner, [each.against for each in comparison.differences]) == ("a", ["a"])


def test_among_equals_a_winner_is_seldom_called():
    generator, equals = np.random.default_rng(1), dict.fromkeys("abcd", 1)
    trials = [simulated(generator, equals, topics=10, seeds=3, seed_noise=0.005) for _ in range(100)]
    assert sum(compare_costs(*trial, LANGUAGES, (), 0).winner is not None for trial in trials) <= 5


def test_a_leader_is_tied_with_those_not_shown_to_be_worse():
    comparison = compared({"bad": 1.25, "a": 1.001, "b": 1, "lossy": 0.5}, left_out=["lossy"])
    leader, second, last = comparison.ranked()
    assert (comparison.tied_with(leader), last) == ([second], "bad")
    there, back = comparison.difference("b", "bad"), comparison.difference("bad", "b")
    assert (there.mean, back.mean) == pytest.approx((-0.2, 0.25), abs=0.01)
    assert (1 + there.lower) * (1 + back.upper) == pytest.approx(1)


def test_weights_set_the_mix_of_languages():
    sizes = np.tile([900, 100], (8, 1))
    costs = {"a": sizes * [1, 3], "b": sizes * [1.1, 2.5]}
    by_bytes, equal = (compare_costs(costs, sizes, LANGUAGES, (), 0, weights) for weights in (None, {"en": 1, "hi": 1}))
    assert (by_bytes.winner, by_bytes.per_byte["a"].overall.mean) == ("a", pytest.approx(1.2))
    assert (equal.winner, equal.per_byte["a"].overall.mean) == ("b", pytest.approx(2))
    assert equal.per_byte["a"].by_language["hi"].mean == pytest.approx(3)
