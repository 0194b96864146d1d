"""The most frequent substrings of the words, found one length at a time.

The positions at which a substring starts lie together in `order`, as in a suffix array. Sorting that group by the next
character gives the groups of the substrings that are one longer. A rare substring has no frequent extension, so its
group is left alone.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch
from mergelab.kernels.memory import zeroed
from mergelab.trainers.lattice.words import STOP, Words
from mergelab.trainers.shares import in_shares

MAX_PIECE_LENGTH = 32  # characters
LOOK_AHEAD = 16  # positions
# `prefix` is the number of the substring less its last character, `code`. Its group is `order[start:end]`, and
# `example` is one of those positions.
SUBSTRING = np.dtype(
    [("count", "i8"), *((name, "i4") for name in ("prefix", "code", "length", "start", "end", "example"))]
)


class Substrings(NamedTuple):
    """Numbered by length, and then by code points. Number 0 is the empty string."""

    rows: np.ndarray  # of SUBSTRING
    longest: np.ndarray  # by position: the longest substring that starts there


class Suffixes(NamedTuple):
    codes: np.ndarray  # by position
    counts: np.ndarray  # by position: its word's count
    longest: np.ndarray
    order: np.ndarray
    spare: np.ndarray  # scratch beside `order`: a position, and the code that follows the substring there
    highest_code: int


class NextCharacters(NamedTuple):
    """One thread's scratch, for the group in hand."""

    seen: np.ndarray  # the codes that follow the substring
    counts: np.ndarray  # by code
    cursors: np.ndarray  # by code: how many positions it has, and then where the next of them goes


@inline
def _count_next_characters(suffixes: Suffixes, start: int, end: int, length: int, following: NextCharacters) -> int:
    distinct = 0
    for place in range(start, end):
        ahead = suffixes.order[np.uint64(place + LOOK_AHEAD)]
        prefetch(suffixes.codes, ahead + length)
        prefetch(suffixes.counts, ahead)
        position = suffixes.order[np.uint64(place)]
        code = suffixes.codes[np.uint64(position + length)]
        suffixes.spare[np.uint64(place), 0], suffixes.spare[np.uint64(place), 1] = position, code
        following.seen[np.uint64(distinct)] = code
        distinct += following.cursors[np.uint64(code)] == 0
        following.cursors[np.uint64(code)] += 1
        following.counts[np.uint64(code)] += suffixes.counts[np.uint64(position)]
    return distinct


@kernel
def _extend(
    suffixes: Suffixes, rows: np.ndarray, first: int, least: int, following: NextCharacters, longer: np.ndarray
) -> int:
    """Write to `longer` the extensions of `rows` that occur at least `least` times, and return how many they are."""
    made = 0
    for index in range(len(rows)):
        row = rows[index]
        distinct = _count_next_characters(suffixes, row.start, row.end, row.length, following)
        row.example = suffixes.order[row.start]
        cursor = row.start
        for code in following.seen[:distinct]:
            size = following.cursors[code]
            following.cursors[code] = -1
            if code != STOP and following.counts[code] >= least:
                new = longer[made]
                new.count, new.prefix, new.code = following.counts[code], first + index, code
                new.length, new.start, new.end = row.length + 1, cursor, cursor + size
                following.cursors[code] = cursor
                cursor += size
                made += 1
        for place in range(row.start, row.end):
            position, code = suffixes.spare[np.uint64(place), 0], suffixes.spare[np.uint64(place), 1]
            target = following.cursors[np.uint64(code)]
            if target < 0:
                suffixes.longest[np.uint64(position)] = first + index
            else:
                suffixes.order[np.uint64(target)] = position
                following.cursors[np.uint64(code)] = target + 1
        for code in following.seen[:distinct]:
            following.counts[code], following.cursors[code] = 0, 0
    return made


def _extend_share(suffixes: Suffixes, rows: np.ndarray, number: int, least: int, first: int, stop: int) -> np.ndarray:
    """The extensions of `rows[first:stop]`, in order. `number` is that of `rows[0]`."""
    share = rows[first:stop]
    codes = suffixes.highest_code + 1
    following = NextCharacters(np.zeros(codes + 1, np.int32), np.zeros(codes, np.int64), np.zeros(codes, np.int32))
    longer = zeroed(int((share["end"] - share["start"]).sum()), SUBSTRING)
    longer = longer[: _extend(suffixes, share, number + first, least, following, longer)]
    return longer.take(np.argsort(longer["prefix"].astype(np.int64) * CODE_POINTS + longer["code"], kind="stable"))


def unsorted_suffixes(codes: np.ndarray, offsets: np.ndarray, word_counts: np.ndarray) -> tuple[Suffixes, np.ndarray]:
    """The positions of words that each end in a STOP, and the row of the empty string, whose group holds them all."""
    size = len(codes)
    order = np.zeros(size + LOOK_AHEAD, np.int32)
    order[:size] = np.arange(size, dtype=np.int32)
    counts = np.repeat(word_counts, np.diff(offsets))
    longest, spare = zeroed(size, np.int32), zeroed((size, 2), np.int32)
    rows = np.zeros(1, SUBSTRING)
    rows["end"] = size
    return Suffixes(codes, counts, longest, order, spare, int(codes.max(initial=STOP))), rows


def extensions(suffixes: Suffixes, rows: np.ndarray, number: int, least: int, threads: int) -> np.ndarray:
    """The substrings one longer than `rows` that occur at least `least` times. `number` is that of `rows[0]`."""
    offsets = np.append(0, np.cumsum(rows["end"] - rows["start"]))
    return np.concatenate(in_shares(partial(_extend_share, suffixes, rows, number, least), offsets, threads))


def frequent_substrings(words: Words, most: int, least: int, threads: int) -> Substrings:
    """Every character, and at least the `most` commonest longer substrings of those that occur `least` times or more.

    Of equally common ones, those with lower numbers count as commoner. Some rarer ones may come with them.
    """
    suffixes, rows = unsorted_suffixes(words.codes, words.offsets, words.counts)
    found: list[np.ndarray] = []  # the rows of each length
    number, highest_counts = 0, np.empty(0, np.int64)
    while len(rows):
        length = len(found)
        found.append(rows)
        if length > 1:
            both = np.concatenate([highest_counts, np.sort(rows["count"])])
            highest_counts = np.sort(both, kind="stable")[-most:]  # which merges the two sorted runs
        if len(highest_counts) == most:
            least = int(highest_counts[0]) + 1
        if length == MAX_PIECE_LENGTH:
            least = np.iinfo(np.int64).max
        rows = extensions(suffixes, rows, number, least if length else 1, threads)
        number += len(found[-1])
    return Substrings(np.concatenate(found), suffixes.longest)
