"""Encoding clauses with the first stage's merges.

Clauses seldom repeat, but their words do. No merge joins two bytes that lie side by side in no token, so a clause is
cut between any such two, which is at least before each word. Each distinct part is then encoded once.
"""

from itertools import pairwise

import numpy as np

from mergelab.counting.spelling import unspell
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.calling import kernel
from mergelab.kernels.memory import zeroed
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.word_encoding import EncodedWords, encode_words
from mergelab.trainers.shares import cut_evenly, in_shares

BATCH_BYTES = 1 << 18
MOST_PART_BYTES = 4 << 20  # when a thread's distinct parts hold this much, it encodes them and starts afresh


def _cuttable_bytes(model: BPE) -> np.ndarray:
    """By a byte and the byte after it: whether no token can hold both."""
    spelled = unspell if model.alphabet == "bytes" else str.encode
    may_cut = np.ones((256, 256), bool)
    for left, right in {(left[-1], right[0]) for left, right in model.merge_strings()}:
        may_cut[spelled(left)[-1], spelled(right)[0]] = False
    if model.alphabet == "characters":
        may_cut[:, 0x80:0xC0] = False  # these bytes continue a character
    return may_cut


@kernel
def _cut(data: np.ndarray, offsets: np.ndarray, may_cut: np.ndarray, cuts: np.ndarray, parts: np.ndarray) -> int:
    """Write the start of each part to `cuts`, and each clause's number of parts to `parts`. Returns their sum."""
    count = 0
    for clause in range(len(parts)):
        first = count
        cuts[count] = offsets[clause]
        count += 1
        for position in range(offsets[clause] + 1, offsets[clause + 1]):
            cuts[np.uint64(count)] = position
            count += may_cut[data[np.uint64(position - 1)], data[np.uint64(position)]]
        parts[clause] = count - first
    cuts[count] = offsets[-1]
    return count


@kernel
def _join(numbers: np.ndarray, parts: np.ndarray, encoded_parts: EncodedWords, clauses: EncodedWords) -> None:
    """Write each clause's ids, given how many parts it has and their numbers among the distinct parts."""
    read, written = 0, 0
    for clause in range(len(parts)):
        for number in numbers[read : read + parts[clause]]:
            for place in range(encoded_parts.offsets[np.uint64(number)], encoded_parts.offsets[np.uint64(number + 1)]):
                clauses.ids[np.uint64(written)] = encoded_parts.ids[np.uint64(place)]
                written += 1
        read += parts[clause]
        clauses.offsets[clause + 1] = written


def _encode_share(model: BPE, may_cut: np.ndarray, clauses: WordCounts, first: int, stop: int) -> list[EncodedWords]:
    offsets, counts = clauses.offsets[first : stop + 1], clauses.counts[first:stop]
    table = CountTable()
    encoded, waiting = [], []
    batches = sorted(set(cut_evenly(offsets, 1 + int(offsets[-1] - offsets[0]) // BATCH_BYTES)))
    for start, end in pairwise(batches):
        cuts, parts = np.empty(offsets[end] - offsets[start] + 1, np.int64), np.empty(end - start, np.int32)
        numbers = np.empty(_cut(clauses.data, offsets[start : end + 1], may_cut, cuts, parts), np.int32)
        table.add(clauses.data, cuts[: len(numbers) + 1], numbers=numbers)
        waiting.append((numbers, parts, counts[start:end]))
        if table.key_bytes < MOST_PART_BYTES and end < len(counts):
            continue
        encoded_parts = encode_words(model, WordCounts(clauses.pre_tokenizer, *table.drain()))
        lengths = np.diff(encoded_parts.offsets).astype(np.int32)
        while waiting:
            numbers, parts, batch_counts = waiting.pop()
            ids = zeroed(int(lengths.take(numbers).sum()), np.int32)
            encoded.append(EncodedWords(ids, np.zeros(len(parts) + 1, np.int64), batch_counts))
            _join(numbers, parts, encoded_parts, encoded[-1])
    return encoded


def encode_clauses(model: BPE, clauses: WordCounts, threads: int) -> list[EncodedWords]:
    """The clauses as `encode_words` would give them, but in batches and in no particular order."""
    may_cut = _cuttable_bytes(model)
    shares = in_shares(
        lambda first, stop: _encode_share(model, may_cut, clauses, first, stop), clauses.offsets, threads
    )
    return [batch for share in shares for batch in share]
