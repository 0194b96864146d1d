import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import peer

from mergelab.studies.bias.outcomes import token_outcomes
from mergelab.studies.window.regression import common_slope_jump, local_linear_jump
from mergelab.studies.window.verdict import jump_statistic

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
    assert np.mean([fit["estimate"] for fit in fits]) == pytest.approx(jump, abs=0.015)
    assert 0.93 <= np.mean([fit["lower"] <= jump <= fit["upper"] for fit in fits]) <= 0.97


def test_the_estimates_equal_statsmodels_and_rdrobust():
    ids, values = simulated(0, 1)
    theirs = peer("regression.py", {"ids": ids.tolist(), "values": values.tolist(), "cutoff": CUTOFF, "bandwidth": 600})
    ours = {
        "plain": common_slope_jump(ids, values, CUTOFF, WIDTH),
        "local": local_linear_jump(ids, values, CUTOFF, 600),
    }
    for name, expected in theirs.items():
        assert {key: ours[name][key] for key in expected} == pytest.approx(expected, rel=1e-6)
    assert jump_statistic(ids, values, CUTOFF) == pytest.approx(theirs["plain"]["estimate"] / theirs["plain"]["stderr"])


def test_too_few_tokens_give_no_estimate():
    assert common_slope_jump(np.array([7, 8, 9, 10, 11]), np.arange(5.0), 10, 5)["estimate"] is None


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
