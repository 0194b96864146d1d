"""Whether a corpus gives a window enough data for a regression discontinuity."""

from typing import Any

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.studies.window.regression import common_slope_jump
from mergelab.studies.window.tokens import Window, window_at
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import Replay

MOST_NEVER_OCCURRING = 0.05
LEAST_MEDIAN_OCCURRENCES = 10
LARGEST_JUMP = 3.0  # |t|
TRIED_CUTOFFS = sorted(base << doubling for base in (512, 768) for doubling in range(15))


def jump_statistic(ids: np.ndarray, values: np.ndarray, cutoff: int) -> float | None:
    """The t statistic of the jump at the cutoff, or None where the data cannot give one."""
    jump = common_slope_jump(ids, values, cutoff, half_width=cutoff)
    if jump["estimate"] is None:
        return None
    if jump["stderr"] < 1e-10:  # a perfect fit
        return 0.0 if abs(jump["estimate"]) < 1e-9 else None
    return jump["estimate"] / jump["stderr"]


def verdict(window: Window) -> dict[str, Any]:
    """Judge the tokens that a regression could use."""
    usable = window.usable
    ids, occurrences = window.ids[usable], window.occurrences[usable]
    never = float((occurrences == 0).mean()) if len(ids) else 1.0
    median = int(np.sort(occurrences)[len(ids) // 2]) if len(ids) else 0
    jumps = {
        "length": jump_statistic(ids, window.length[usable], window.cutoff),
        "occurrences": jump_statistic(ids, np.log1p(occurrences), window.cutoff),
    }
    reasons = []
    if never > MOST_NEVER_OCCURRING:
        reasons.append(f"{never:.0%} of its tokens never occur (the limit is {MOST_NEVER_OCCURRING:.0%})")
    if median < LEAST_MEDIAN_OCCURRENCES:
        reasons.append(f"the median token occurs {median} times (it takes {LEAST_MEDIAN_OCCURRENCES})")
    for name, t in jumps.items():
        if t is None:
            reasons.append(f"the balance of {name} at the cutoff cannot be tested")
        elif abs(t) > LARGEST_JUMP:
            reasons.append(f"there is a jump in {name} at the cutoff (t = {t:.1f})")
    return {
        "valid": not reasons,
        "reasons": reasons,
        "never_occur": round(never, 4),
        "median_occurrences": median,
        **{f"{name}_jump_t": None if t is None else round(t, 2) + 0.0 for name, t in jumps.items()},
    }


def judge_window(
    counterfactual: Vocabulary, heldout: WordCounts, cutoff: int, half_width: int, impossible: np.ndarray | None = None
) -> dict[str, Any]:
    """The window's verdict, with the largest cutoff that passes at the same ratio of half-width to cutoff."""
    replay = Replay(heldout, counterfactual)
    verdicts = {}
    for tried in sorted({*TRIED_CUTOFFS, cutoff}):
        width = max(tried * half_width // cutoff, 1)
        if tried == cutoff or len(counterfactual.alphabet) <= tried - width < tried + width < len(counterfactual):
            verdicts[tried] = verdict(window_at(replay, tried, width, impossible))
    supported = [tried for tried, judged in verdicts.items() if judged["valid"]]
    return {**verdicts[cutoff], "largest_supported_cutoff": max(supported, default=None)}
