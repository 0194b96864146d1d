"""Removing the tokens that a text needs least.

BPE loses them from the leaves of its merge tree inwards (after Purason et al.). A token goes only when no kept token is
made from it. So each kept token is still what its own string encodes to, and the whole alphabet stays.

Unigram and WordPiece lose the pieces that the text uses least. While only unused ones go, it is split as before.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.formats.tokenizer_json import tokens_named_by
from mergelab.tokenizer.models import BPE, NO_PART, AffixedBPE, Unigram, WordPiece
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, UNKNOWN_TOKEN
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import own_parts
from mergelab.trainers.bpe.alphabet import character_counts
from mergelab.trainers.editing.counting import PlainSpelling, counter_for, encode_counted, for_learning
from mergelab.trainers.editing.edited import EditedTokenizer, editable_model
from mergelab.trainers.editing.measuring import Edit, survey_text
from mergelab.trainers.options import whole_number

MOST_FOR_OTHER_CHARACTERS = 0.5  # the share of a vocabulary that characters which the text lacks may take from it


def _removable(base: Tokenizer) -> list[int]:
    """The ids of all tokens but the added, unknown and byte tokens, and BPE's alphabet."""
    model, definition = editable_model(base), base.origin.definition if base.origin else {}
    staying = {"", *base.added_tokens, *tokens_named_by([definition.get("post_processor"), definition.get("padding")])}
    staying.add(definition.get("model", {}).get("unk_token") or "")
    if isinstance(model, BPE):
        staying.update(model.symbols, [*BYTE_TOKENS, UNKNOWN_TOKEN] if model.alphabet == "characters" else [])
    elif isinstance(model, AffixedBPE):
        staying.update(token for token in model.tokens if len(model.symbols_in(token)) == 1)
    elif isinstance(model, Unigram):
        staying.update(BYTE_TOKENS, [] if model.unknown_id is None else [model.tokens[model.unknown_id]])
    return [number for number, token in enumerate(model.tokens) if token not in staying]


def _token_counts(base: Tokenizer, counts: WordCounts) -> np.ndarray:
    words = encode_counted(base, counts)
    is_token = words.ids != NONE
    totals = np.zeros(len(base), np.int64)
    np.add.at(totals, words.ids[is_token], np.repeat(words.counts, np.diff(words.offsets))[is_token])
    return totals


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


def _merged_tokens_in_order(model: BPE, removable: list[int], uses: np.ndarray) -> Iterator[int]:
    parts = own_parts(model)
    # Under `ignore_merges`, a pre-token still encodes to a token that no merging reaches.
    is_reached = ((parts[:, 0] != NO_PART) | model.ignore_merges).tolist()
    unreached = [token for token in reversed(removable) if not is_reached[token]]
    reached = [token for token in removable if is_reached[token]]
    return chain(unreached, _rarest_leaves(reached, parts, uses.tolist()))


def _pieces_in_order(
    model: Unigram | WordPiece, removable: list[int], uses: np.ndarray, counts: WordCounts, removed: int
) -> list[int]:
    """The least used first, and of equals the highest id. Single characters go last, because only they prevent <unk>.

    Those that the text lacks go before its used pieces in two cases: if then all of these can stay, so that it is split
    as before, and if they would crowd its pieces out, as XLM-R's 14,000 can.
    """
    prefix = model.prefix if isinstance(model, WordPiece) else ""
    texts = [model.tokens[number].removeprefix(prefix) or prefix for number in removable]
    numbers, is_single = np.array(removable), np.array([len(text) == 1 for text in texts])
    is_lacked = is_single & (character_counts([counts])[[ord(text[0]) for text in texts]] == 0)
    uses = uses[numbers]
    if removed <= np.count_nonzero(uses == 0):
        return numbers[np.lexsort((-numbers, ~is_lacked, is_single, uses))].tolist()
    if np.count_nonzero(is_lacked) > MOST_FOR_OTHER_CHARACTERS * (len(model.tokens) - removed):
        is_single &= ~is_lacked
    return numbers[np.lexsort((-numbers, ~is_lacked, uses, is_single))].tolist()


def _pruned(base: Tokenizer, removable: list[int], vocab_size: int, counts: WordCounts) -> Tokenizer:
    model, uses, removed = editable_model(base), _token_counts(base, counts), base.vocab_size - vocab_size
    if isinstance(model, BPE):
        order = _merged_tokens_in_order(model, removable, uses)
    elif isinstance(model, AffixedBPE):
        order = _merged_tokens_in_order(PlainSpelling(model).model, removable, uses)
    else:
        order = iter(_pieces_in_order(model, removable, uses, counts, removed))
    unused_ids = [number for number, token in enumerate(model.tokens) if not token]
    return replace(base, model=model.without([*unused_ids, *islice(order, removed)]))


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
    removable = _removable(base)
    vocab_size, least = whole_number("vocab_size", vocab_size, 1), base.vocab_size - len(removable)
    if not least <= vocab_size <= base.vocab_size:
        raise InputError(
            f"the size to prune to is {vocab_size:,}, but the tokenizer has {base.vocab_size:,} tokens, of which "
            f"{least:,} must stay, such as its added tokens. Choose from {least:,} to {base.vocab_size:,}."
        )
    edit = Edit(base, counter_for(for_learning(base)), partial(_pruned, base, removable, vocab_size))
    pruned, loss = edit.run(streams, survey_text(streams, threads).heldout, heldout, threads)
    return EditedTokenizer(pruned, [[base.ids[token]] for token in pruned.tokens], loss)
