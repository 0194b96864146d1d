"""Making an edit, and measuring what it gains or loses on text that it did not learn from."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from mergelab.corpus.blocks import TextStream, blocks_of, whole_documents
from mergelab.counting.pretokens import padded
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.threads import thread_count
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers.editing.base import count_for, editable_parts
from mergelab.trainers.editing.edited import HeldoutTokens

# Beside this many repeated words, those that occur once take most of a twin's time and memory, and barely change it.
MANY_WORDS = 100_000

Edit = Callable[[WordCounts], Tokenizer]


def _tokens(tokenizer: Tokenizer, text: Sequence[TextStream], threads: int | None) -> int:
    """Where word counts tell it exactly, they spare building the library's encoder."""
    model, pre_tokenizer = editable_parts(tokenizer)
    if model.alphabet == "bytes" and len(tokenizer.added_tokens) == len(tokenizer.special_tokens):
        words = encode_words(model, count_for(tokenizer, text, pre_tokenizer, threads))
        return int(np.diff(words.offsets) @ words.counts)
    blocks = blocks_of(whole_documents(text))
    return sum(len(tokenizer.encode_each(map(bytes.decode, block.texts())).ids) for block in blocks)


def _compared(
    base: Tokenizer, edited: Tokenizer, text: Sequence[TextStream], is_sampled: bool, threads: int | None
) -> HeldoutTokens | None:
    if not (before := _tokens(base, text, threads)):
        return None
    size = sum(len(block.data) for stream in text for block in stream())
    return HeldoutTokens(size, before, _tokens(edited, text, threads), is_sampled)


def _without(counts: WordCounts, sample: WordCounts) -> WordCounts:
    """A passage can start inside a pre-token, and so a few of the sample's words are not among the counts."""
    table, numbers = CountTable(len(counts)), np.empty(len(sample), np.int32)
    table.add(counts.data, counts.offsets)
    table.add(sample.data, sample.offsets, numbers=numbers)
    is_counted, remaining = numbers < len(counts), counts.counts.copy()
    remaining[numbers[is_counted]] -= sample.counts[is_counted]
    return replace(counts, counts=np.maximum(remaining, 0))


def _without_single_words(counts: WordCounts) -> WordCounts:
    is_kept, lengths = counts.counts > 1, np.diff(counts.offsets)
    data = counts.data[: counts.offsets[-1]][np.repeat(is_kept, lengths)]
    offsets = np.concatenate([[0], np.cumsum(lengths[is_kept])])
    return replace(counts, data=padded(data.tobytes()), offsets=offsets, counts=counts.counts[is_kept])


def _measure_twin(base: Tokenizer, edit: Edit, counts: WordCounts, sample: list[bytes]) -> HeldoutTokens | None:
    text = [lambda: blocks_of(sample)]
    remaining = _without(counts, count_for(base, text, counts.pre_tokenizer, threads=1))
    if np.count_nonzero(remaining.counts > 1) > MANY_WORDS:
        remaining = _without_single_words(remaining)
    return _compared(base, edit(remaining), text, is_sampled=True, threads=1)


def edit_and_measure(
    base: Tokenizer,
    edit: Edit,
    counts: WordCounts,
    sample: list[bytes],
    heldout: Sequence[TextStream] | None,
    threads: int | None,
) -> tuple[Tokenizer, HeldoutTokens | None]:
    """The edit always learns from all of `counts`.

    Without `heldout`, a twin of the edit learns from all but the `sample` of that text, and is measured on the sample.
    """
    if heldout is None:
        with ThreadPoolExecutor(min(thread_count(threads), 2)) as pool:
            measured, edited = pool.submit(_measure_twin, base, edit, counts, sample), pool.submit(edit, counts)
            return edited.result(), measured.result()
    tokenizer = edit(counts)
    if tokens := _compared(base, tokenizer, heldout, is_sampled=False, threads=threads):
        return tokenizer, tokens
    raise InputError("the held-out text is empty. Give other files, or none.")
