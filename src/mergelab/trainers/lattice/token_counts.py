"""How many tokens words take under a Unigram model, without encoding the text that they were counted in."""

from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.classes import character_at
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.threads import thread_count
from mergelab.tokenizer.models import Unigram
from mergelab.trainers.shares import in_shares

# An open-addressing table is the trie: a node is its slot, and its key is its parent's slot and its last character.
NODE = np.dtype([("key", "i8"), ("score", "f8")])
FREE = 0
ROOT = -1
NO_PIECE = -np.inf  # the score of a node that is only a prefix
UNKNOWN_PENALTY = 10  # the libraries score an unknown character this far below the lowest score


class BestPaths(NamedTuple):
    """One thread's scratch, by byte of the word in hand: the best path that ends there."""

    scores: np.ndarray
    tokens: np.ndarray


@inline
def _child(trie: np.ndarray, node: int, code: int) -> tuple[Any, int]:
    """The slot that the child has, or else would take, and its key."""
    key = (node + 2) << 21 | code
    slot = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & (len(trie) - 1)
    while (trie[np.uint64(slot)].key != key) & (trie[np.uint64(slot)].key != FREE):
        slot = (slot + 1) & (len(trie) - 1)
    return slot, key


@kernel
def _insert(trie: np.ndarray, codes: np.ndarray, offsets: np.ndarray, scores: np.ndarray) -> None:
    for piece in range(len(scores)):
        node = ROOT
        for code in codes[offsets[piece] : offsets[piece + 1]]:
            node, key = _child(trie, node, code)
            trie[node].key = key
        if node != ROOT:
            trie[node].score = scores[piece]


@inline
def _offer(best: BestPaths, start: int, end: int, score: float, tokens: int) -> None:
    """Of equal paths the first offered stays, as in the libraries."""
    total = best.scores[np.uint64(start)] + score
    if total > best.scores[np.uint64(end)]:
        best.scores[np.uint64(end)], best.tokens[np.uint64(end)] = total, best.tokens[np.uint64(start)] + tokens


@kernel
def _count_tokens(
    trie: np.ndarray, lowest: np.ndarray, data: np.ndarray, offsets: np.ndarray, counts: np.ndarray, best: BestPaths
) -> int:
    total = 0
    for word in range(len(counts)):
        text = data[offsets[word] : offsets[word + 1]]
        for end in range(len(text)):
            best.scores[end + 1] = NO_PIECE
        start = 0
        while start < len(text):
            first_size = character_at(text, start)[1]
            node, end, is_known = ROOT, start, False
            while end < len(text):
                code, size = character_at(text, end)
                node = _child(trie, node, code)[0]
                if trie[np.uint64(node)].key == FREE:
                    break
                is_known |= (end == start) & (trie[np.uint64(node)].score > NO_PIECE)
                end += size
                _offer(best, start, end, trie[np.uint64(node)].score, 1)
            if not is_known:
                _offer(best, start, start + first_size, lowest[0] - UNKNOWN_PENALTY, first_size)
            start += first_size
        total += best.tokens[len(text)] * counts[word]
    return total


def count_unigram_tokens(model: Unigram, counts: WordCounts, threads: int | None = None) -> int:
    """The tokens of all the words together. A character that is no piece takes a byte token for each of its bytes."""
    counts.check_utf8()
    pieces, scores = model.tokens[: len(model.scores)], np.array(model.scores, float)
    if counts.pre_tokenizer.marks_spaces:
        pieces = [piece.replace(METASPACE, " ") for piece in pieces]
    codes = np.frombuffer("".join(pieces).encode("utf-32-le"), np.int32)
    trie = np.zeros(2 << len(codes).bit_length(), NODE)
    trie["score"] = NO_PIECE
    _insert(trie, codes, np.cumsum([0, *map(len, pieces)]), scores)

    def count(first: int, stop: int) -> int:
        offsets = counts.offsets[first : stop + 1]
        ends = np.diff(offsets).max(initial=0) + 1
        best = BestPaths(np.zeros(ends), np.zeros(ends, np.int64))
        return _count_tokens(trie, scores.min(keepdims=True), counts.data, offsets, counts.counts[first:stop], best)

    return sum(in_shares(count, counts.offsets, thread_count(threads)))
