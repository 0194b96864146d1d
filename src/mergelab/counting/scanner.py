"""Running a compiled pattern over UTF-8 text, by backtracking, as Oniguruma and fancy-regex do."""

from typing import Any

import numpy as np

from mergelab.counting.classes import character_at, previous_character
from mergelab.counting.matching.program import (
    BACK,
    BRANCH,
    FAIL,
    FIRST_STEP,
    HOLD,
    MATCH,
    OPEN,
    REWIND,
    RUN,
    Program,
)
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel

# A way that is yet to be tried: go to `step` at `position`, and after that at each character back to `lowest`.
WAY = np.dtype([("step", "i8"), ("position", "i8"), ("lowest", "i8")])
GROUP_START = -1  # as `lowest`, it marks the way that an OPEN step saved
NO_MATCH, STACK_FULL, TOO_SLOW = -1, -2, -3
FIRST_WAYS, MOST_WAYS = 1 << 8, 1 << 24
# Work is counted in steps and bytes looked at. A pattern that needs more than this backtracks without end.
WORK_ALLOWED, WORK_ALLOWED_BY_BYTE = 100_000_000, 500


@inline
def _class_at(program: Program, text: np.ndarray, position: int, end: int) -> tuple[Any, int]:
    """The class of the character at `position`, and its length in bytes."""
    if position >= end:
        return np.uint64(program.accepts.shape[1] - 1), 0
    code, size = character_at(text, position)
    return np.uint64(program.classes[np.uint64(code)]), size


@inline
def _run_end(program: Program, step: Any, text: np.ndarray, position: int, end: int) -> tuple[int, int]:
    """Where a run of the step's set ends, and where it has its least length, which is -1 if it is too short."""
    least, most = program.steps[step].least, program.steps[step].most
    taken = 0
    lowest = position
    while taken < most and position < end:
        code, size = character_at(text, position)
        if not program.accepts[step, program.classes[np.uint64(code)]]:
            break
        position += size
        taken += 1
        if taken <= least:
            lowest = position
    return position, lowest if taken >= least else -1


@inline
def _last_open_position(program: Program, step: Any, text: np.ndarray, lowest: int, position: int) -> int:
    """Give back a run's characters, from `position` down to `lowest`, for as long as `step` would fail at once."""
    while position > lowest:
        if program.leads_to[step, program.classes[np.uint64(character_at(text, position)[0])]] != FAIL:
            break
        position = previous_character(text, position)
    return position


@inline
def _save(stack: np.ndarray, depth: int, step: Any, position: int, lowest: int) -> int:
    way = stack[np.uint64(depth)]
    way.step, way.position, way.lowest = step, position, lowest
    return depth + 1


@inline
def _match(
    program: Program, text: np.ndarray, first: int, position: int, end: int, stack: np.ndarray, work_left: int
) -> tuple[int, int]:
    """Where the match at `position` of the document `text[first:end]` ends, and the work that is then left."""
    step, depth = np.uint64(FIRST_STEP), 0
    while depth < len(stack):
        next_class, _ = _class_at(program, text, position, end)
        step = np.uint64(program.leads_to[step, next_class])
        action = program.steps[step].action
        following = step + np.uint64(1)
        work_left -= 1
        if action == MATCH:
            return position, work_left
        if action == RUN or action == HOLD:  # noqa: SIM109
            start = position
            position, lowest = _run_end(program, step, text, position, end)
            work_left -= position - start
            if lowest < 0:
                following = np.uint64(FAIL)
            elif action == RUN and position > lowest:
                depth = _save(stack, depth, following, previous_character(text, position), lowest)
        elif action == BRANCH:
            depth = _save(stack, depth, program.steps[step].target, position, position)
        elif action == FAIL:
            if work_left < 0 or depth == 0:
                return NO_MATCH, work_left
            way = stack[np.uint64(depth - 1)]
            following, position = np.uint64(way.step), way.position
            if GROUP_START < way.lowest < position:
                position = _last_open_position(program, following, text, way.lowest, position)
            if GROUP_START < way.lowest < position:
                way.position = previous_character(text, position)
            else:
                depth -= 1
        elif action == OPEN:
            depth = _save(stack, depth, program.steps[step].target, position, GROUP_START)
        elif action == BACK:
            for _ in range(program.steps[step].least):
                if position == first:
                    following = np.uint64(FAIL)
                    break
                position = previous_character(text, position)
        else:  # CLOSE or REWIND. No JUMP or PEEK is ever reached, since `leads_to` goes past them
            depth -= 1
            while stack[depth].lowest != GROUP_START:
                depth -= 1
            if action == REWIND:
                position = stack[depth].position
        step = following
    return STACK_FULL, work_left


@inline
def scan_documents(
    program: Program, text: np.ndarray, offsets: np.ndarray, stack: np.ndarray, cuts: np.ndarray, documents: np.ndarray
) -> tuple[int, int]:
    """Returns the number of pre-tokens, and 0 or the reason for stopping early."""
    count = 0
    cuts[0] = offsets[0]
    work_left = WORK_ALLOWED + WORK_ALLOWED_BY_BYTE * (offsets[-1] - offsets[0])
    for document in range(len(offsets) - 1):
        first, end = offsets[document], offsets[document + 1]
        position, last_cut = first, first
        while position < end:
            match_end, work_left = _match(program, text, first, position, end, stack, work_left)
            if match_end == STACK_FULL or work_left < 0:
                return count, TOO_SLOW if work_left < 0 else STACK_FULL
            if match_end != NO_MATCH and position > last_cut:  # unmatched text ends here, even at an empty match
                count, last_cut = _cut(cuts, documents, count, position, document), position
            if match_end > position:
                count, last_cut = _cut(cuts, documents, count, match_end, document), match_end
                position = match_end
            else:
                position += character_at(text, position)[1]
        if last_cut < end:
            count = _cut(cuts, documents, count, end, document)
    return count, 0


@inline
def _cut(cuts: np.ndarray, documents: np.ndarray, count: int, position: int, document: int) -> int:
    cuts[np.uint64(count + 1)] = position
    documents[np.uint64(count)] = document
    return count + 1


_scan = kernel(scan_documents)


def scan(program: Program, text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split the documents `text[offsets[i]:offsets[i + 1]]` of valid UTF-8, each by itself.

    Returns the offset of each pre-token and then the end of the last, and the number of each one's document.
    """
    most = offsets[-1] - offsets[0]
    cuts, documents = np.empty(most + 1, np.int64), np.empty(most, np.int64)
    ways = FIRST_WAYS
    while ways <= MOST_WAYS:
        count, stopped = _scan(program, text, offsets, np.empty(ways, WAY), cuts, documents)
        if not stopped:
            return cuts[: count + 1], documents[:count]
        if stopped == TOO_SLOW:
            break
        ways <<= 4
    raise backtracks_too_much(text[cuts[count] : offsets[-1]])


def backtracks_too_much(text: np.ndarray) -> InputError:
    near = text[:40].tobytes().decode(errors="ignore")
    return InputError(
        f"the pattern backtracks too much on the text that starts {near!r}, and libraries would stall there too. "
        "Bound its repeats, or leave it only one way to match a text."
    )
