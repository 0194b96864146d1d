"""Removing tokens from a BPE tokenizer, from the leaves of its merge tree inwards (after Purason et al.).

A token goes only when no kept token is made from it. So each kept token is still what its own string encodes to, and
because the alphabet stays, any text still comes back exactly.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, UNKNOWN_TOKEN
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import encode_words, own_parts
from mergelab.trainers.editing.base import count_for, editable_parts, with_parts
from mergelab.trainers.editing.edited import EditedTokenizer
from mergelab.trainers.editing.measuring import edit_and_measure
from mergelab.trainers.editing.survey import survey_text
from mergelab.trainers.options import whole_number


def _removable(base: Tokenizer, model: BPE) -> list[int]:
    """The ids of all tokens but the alphabet, the byte tokens and the added tokens."""
    staying = set(base.added_tokens)
    if model.alphabet == "characters":
        staying |= {*BYTE_TOKENS, UNKNOWN_TOKEN}
    return [number for number, token in enumerate(model.tokens) if len(token) > 1 and token not in staying]


def _token_counts(model: BPE, counts: WordCounts) -> list[int]:
    words = encode_words(model, counts)
    is_token = words.ids != NONE
    totals = np.zeros(len(model.tokens), np.int64)
    np.add.at(totals, words.ids[is_token], np.repeat(words.counts, np.diff(words.offsets))[is_token])
    return totals.tolist()


def _rarest_leaves(candidates: list[int], parts: np.ndarray, counts: list[int]) -> Iterator[int]:
    """The order of removal. Of equally rare tokens, the one with the highest id goes first."""
    users = np.bincount(parts[parts != NO_PART], minlength=len(parts)).tolist()  # the kept tokens made from each
    may_go, parts_of = set(candidates), parts.tolist()
    leaves = [(counts[token], -token) for token in candidates if not users[token]]
    heapq.heapify(leaves)
    while leaves:
        token = -heapq.heappop(leaves)[1]
        yield token
        for part in parts_of[token]:
            if part in may_go:
                counts[part] += counts[token]
                users[part] -= 1
                if not users[part]:
                    heapq.heappush(leaves, (counts[part], -part))


def _pruned(base: Tokenizer, vocab_size: int, counts: WordCounts) -> Tokenizer:
    model, _ = editable_parts(base)
    parts, removable = own_parts(model), _removable(base, model)
    # Under `ignore_merges`, a pre-token still encodes to a token that no merging reaches.
    is_reached = ((parts[:, 0] != NO_PART) | model.ignore_merges).tolist()
    unreached = [token for token in reversed(removable) if not is_reached[token]]
    reached = [token for token in removable if is_reached[token]]
    order = chain(unreached, _rarest_leaves(reached, parts, _token_counts(model, counts)))
    unused_ids = [number for number, token in enumerate(model.tokens) if not token]
    dropped = [*unused_ids, *islice(order, base.vocab_size - vocab_size)]
    return with_parts(base, model.without(dropped), counts.pre_tokenizer)


def prune(
    base: Tokenizer,
    streams: Sequence[TextStream],
    vocab_size: int,
    threads: int | None = None,
    heldout: Sequence[TextStream] | None = None,
) -> EditedTokenizer:
    """`base` with the `vocab_size` tokens that the text in `streams` needs most.

    They keep their order, and their ids close up. The loss is measured on `heldout`, or else on a sample of the text.
    All streams are read more than once.
    """
    model, pre_tokenizer = editable_parts(base)
    vocab_size, least = whole_number("vocab_size", vocab_size, 1), base.vocab_size - len(_removable(base, model))
    if not least <= vocab_size <= base.vocab_size:
        raise InputError(
            f"the size to prune to is {vocab_size:,}, but the tokenizer has {base.vocab_size:,} tokens, of which its "
            f"alphabet and added tokens take {least:,}. Choose from {least:,} to {base.vocab_size:,}."
        )
    sample = survey_text(streams, threads).heldout
    counts = count_for(base, streams, pre_tokenizer, threads)
    pruned, loss = edit_and_measure(base, partial(_pruned, base, vocab_size), counts, sample, heldout, threads)
    return EditedTokenizer(pruned, [[base.ids[token]] for token in pruned.tokens], loss)
