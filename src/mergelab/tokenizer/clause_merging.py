"""The second stage of `superword`: the later merges, over the ids that the first stage gave the words of a clause.

Few neighbours are ever joined. So only the runs of tokens that some later token could span are merged at all.
"""

from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import inline
from mergelab.kernels.instructions import load_eight, signed, store_eight
from mergelab.tokenizer.pair_table import NO_RANK, Pairs, finish_look_up, holds, merge_table, start_look_up
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.word_encoding import ALL_MERGES, Words, Workspace, merge_words

MOST_RUNS = 512  # that are merged together


class LaterMerges(NamedTuple):
    pairs: Pairs
    joinable: Pairs  # the first-stage tokens that meet where a later merge joins its two parts


def later_merges(merges: np.ndarray, tokens: int) -> LaterMerges:
    """Each token must be made once, and before any merge uses it."""
    first_parts, last_parts = list(range(tokens)), list(range(tokens))
    meeting = []
    for left, right, made in merges.tolist():
        first_parts[made], last_parts[made] = first_parts[left], last_parts[right]
        meeting.append((last_parts[left], first_parts[right], made))
    return LaterMerges(merge_table(merges), merge_table(np.array(meeting, np.int32).reshape(-1, 3)))


@inline
def _merge_runs(later: LaterMerges, space: Workspace, runs: Words, count: int) -> None:
    """The places that a run no longer needs become NONE. Its first size is noted after the sizes of all."""
    for run in range(count):
        start, runs.sizes[MOST_RUNS + run] = runs.starts[run], runs.sizes[run]
        if runs.sizes[run] == 2:  # as most are
            key, slot = start_look_up(later.pairs, runs.ids[start], runs.ids[start + 1])
            rank, made = finish_look_up(later.pairs, key, slot)
            if rank != NO_RANK:
                runs.ids[start], runs.ids[start + 1] = made, NONE
            runs.sizes[run] = runs.sizes[MOST_RUNS + run] = 0
    merge_words(later.pairs, space, runs, count, ALL_MERGES)
    for run in range(count):
        for place in range(runs.starts[run] + runs.sizes[run], runs.starts[run] + runs.sizes[MOST_RUNS + run]):
            runs.ids[np.uint64(place)] = NONE


@inline
def merge_clauses(
    later: LaterMerges, space: Workspace, runs: Words, ids: np.ndarray, ends: np.ndarray, id_bytes: int
) -> int:
    """Merge the documents that have these `ends` in the bytes `ids`, in place. Returns the bytes that are left.

    The highest id that fits is a barrier between two clauses, and is dropped.
    """
    barrier = (1 << 8 * id_bytes) - 1
    document = position = size = run_start = 0
    previous = barrier
    while document < len(ends):
        count = 0
        while document < len(ends) and count < MOST_RUNS:
            ends_document = position == ends[np.uint64(document)]
            token = barrier if ends_document else signed(load_eight(ids, position)) & barrier
            joins = holds(later.joinable, previous, token) & (previous != barrier) & (token != barrier)
            runs.starts[np.uint64(count)], runs.sizes[np.uint64(count)] = run_start, size - run_start
            count += (1 - joins) & (size - run_start > 1)
            run_start += (size - run_start) * (1 - joins)
            runs.ids[np.uint64(size)], previous = token, token
            size += token != barrier
            if ends_document:
                ends[document], document = size, document + 1
            else:
                position += id_bytes
        _merge_runs(later, space, runs, count)
    start = written = 0
    for document in range(len(ends)):
        for token in runs.ids[start : ends[document]]:
            store_eight(ids, written, np.uint64(token))
            written += id_bytes * (token != NONE)
        start, ends[document] = ends[document], written
    return written
