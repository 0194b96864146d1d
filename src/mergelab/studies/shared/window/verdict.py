"""Whether a corpus gives a window enough data for a regression discontinuity."""

from collections.abc import Iterator

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.studies.shared.window.findings import (
    LEAST_MEDIAN_OCCURRENCES,
    MOST_NEVER_OCCURRING,
    NOT_HELD_OUT,
    VerdictWithCutoffs,
    WindowVerdict,
)
from mergelab.studies.shared.window.regression import common_slope_jump
from mergelab.studies.shared.window.tokens import (
    IN_MODEL,
    NOT_IN_MODEL,
    Window,
    first_merged,
    replayed_window,
    window_at,
)
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.replay import Replay

MOST_ON_THE_WRONG_SIDE = 0.05
LARGEST_JUMP = 3.0  # |t|
TRIED_CUTOFFS = sorted(base << doubling for base in (512, 768) for doubling in range(15))


def jump_statistic(ids: np.ndarray, values: np.ndarray, cutoff: int) -> float | None:
    """The t statistic of the jump at the cutoff, or None where the data cannot give one."""
    jump = common_slope_jump(ids, values, cutoff, half_width=cutoff)
    if jump.estimate is None or jump.stderr is None:
        return None
    if jump.stderr < 1e-10:  # a perfect fit
        return 0.0 if abs(jump.estimate) < 1e-9 else None
    return jump.estimate / jump.stderr


def _rounded(t: float | None) -> float | None:
    return None if t is None else round(t, 2) + 0.0  # adding turns -0.0 into 0.0


def verdict(window: Window) -> WindowVerdict:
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
    if (misplaced := np.isin(window.dropped, [IN_MODEL, NOT_IN_MODEL]).mean()) > MOST_ON_THE_WRONG_SIDE:
        reasons.append(
            f"the model and the counterfactual disagree on {misplaced:.0%} of its tokens "
            f"(the limit is {MOST_ON_THE_WRONG_SIDE:.0%})"
        )
    if never > MOST_NEVER_OCCURRING:
        reasons.append(f"{never:.0%} of its tokens never occur (the limit is {MOST_NEVER_OCCURRING:.0%})")
    if median < LEAST_MEDIAN_OCCURRENCES:
        reasons.append(f"the median token occurs {median} times (it takes {LEAST_MEDIAN_OCCURRENCES})")
    for name, t in jumps.items():
        if t is None:
            reasons.append(f"the balance of {name} at the cutoff cannot be tested")
        elif abs(t) > LARGEST_JUMP:
            reasons.append(f"there is a jump in {name} at the cutoff (t = {t:.1f})")
    return WindowVerdict(
        valid=not reasons,
        reasons=reasons,
        never_occur=round(never, 4),
        median_occurrences=median,
        length_jump_t=_rounded(jumps["length"]),
        occurrences_jump_t=_rounded(jumps["occurrences"]),
    )


def _other_windows(
    window: Window, counterfactual: Tokenizer, heldout: WordCounts, impossible: np.ndarray | None
) -> Iterator[Window]:
    """The windows at the cutoffs that are tried, with the same ratio of half-width to cutoff."""
    # One pass over the merges serves every cutoff, but is exact only for a vocabulary that was trained here.
    replay = Replay(heldout, counterfactual) if impossible is None else None
    for cutoff in TRIED_CUTOFFS:
        width = max(cutoff * (len(window.ids) // 2) // window.cutoff, 1)
        fits = first_merged(counterfactual) <= cutoff - width and cutoff + width < len(counterfactual)
        if cutoff == window.cutoff or not fits:
            continue
        if replay is None:
            yield window_at(counterfactual, heldout, cutoff, width, impossible)
        else:
            yield replayed_window(replay, cutoff, width)


def judge_window(
    window: Window, counterfactual: Tokenizer, heldout: WordCounts | None, impossible: np.ndarray | None = None
) -> VerdictWithCutoffs:
    """The window's verdict, with the cutoffs that pass. Only an imported counterfactual has `impossible` ids.

    Without `heldout` text none passes, since every token occurs in the text that it was learned from.
    """
    judged, supported = verdict(window), []
    if heldout is None:
        judged.valid = False
        judged.reasons.insert(0, NOT_HELD_OUT)
    else:
        windows = [window, *_other_windows(window, counterfactual, heldout, impossible)]
        supported = sorted(each.cutoff for each in windows if verdict(each).valid)
    return VerdictWithCutoffs(
        **dict(judged), largest_supported_cutoff=max(supported, default=None), supported_cutoffs=supported
    )
