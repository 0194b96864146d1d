"""Going on merging from an existing model, whose tokens are the symbols.

A merge can spell an old token only if no merging reached that token before, so that it occurs in no pair. The loop
therefore makes it as if it were new, and stops. Here it is given its old id, and any old merges that use it are made at
once, as an encoder would make them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np

from mergelab.counting.pretokens import METASPACE
from mergelab.counting.spelling import unspell
from mergelab.errors import InputError
from mergelab.limits import MAX_TOKEN_BYTES, MAX_VOCAB_SIZE
from mergelab.tokenizer.models import BPE, NO_PART, id_table, merge_array
from mergelab.tokenizer.spellings import sorted_hashes
from mergelab.tokenizer.word_encoding import EncodedWords, own_parts
from mergelab.trainers.bpe.alphabet import forbidden_spellings
from mergelab.trainers.bpe.layout import lay_out_encoded
from mergelab.trainers.bpe.loop import BARRED, WORDS, MergeLoop, Rules
from mergelab.trainers.bpe.state import NONE
from mergelab.trainers.options import whole_number


class _GrowingModel:
    """The model so far, in step with the loop's tokens."""

    def __init__(self, base: BPE, unreached: Collection[int]) -> None:
        self.base, self.tokens, self.ids = base, list(base.tokens), id_table(base.tokens)
        self.model_ids = list(range(len(base.tokens)))  # by the loop's token
        self.new_merges: list[tuple[int, int, int]] = []
        is_waiting = np.isin(base.merges[:, :2], list(unreached)).any(axis=1)
        # The merges that are made as soon as their parts meet, with their order.
        self.waiting = {(left, right): n for n, (left, right, _) in enumerate(base.merges[is_waiting].tolist())}
        # tiktoken and SentencePiece join any neighbours that spell a token, so a new token can complete an old one.
        self.completions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        if base.ignore_merges or base.listed_merges is None:
            for token in (base.tokens[number] for number in unreached):
                for cut in range(1, len(token)):
                    for half in {token[:cut], token[cut:]}.difference(self.ids):
                        self.completions[half].append((token[:cut], token[cut:]))
        self.watched = {*(base.tokens[number] for number in unreached), *self.completions}

    def _add_merge(self, left: int, right: int) -> int:
        token = self.tokens[left] + self.tokens[right]
        if token not in self.ids:
            self.ids[token] = len(self.tokens)
            self.tokens.append(token)
        if (left, right) not in self.waiting:
            self.new_merges.append((left, right, self.ids[token]))
        return self.ids[token]

    def catch_up(self, loop: MergeLoop) -> None:
        """Take in the tokens that the loop has made since the last call."""
        for left, right in loop.state.tokens.parts[len(self.model_ids) : loop.tokens].tolist():
            made = self._add_merge(self.model_ids[left], self.model_ids[right])
            self.model_ids.append(made)
            for head, tail in self.completions.pop(self.tokens[made], []):
                if head in self.ids and tail in self.ids:
                    self._add_merge(self.ids[head], self.ids[tail])
                    self.waiting[self.ids[head], self.ids[tail]] = len(self.base.merges) + len(self.new_merges)

    def first_waiting_pair(self, loop: MergeLoop, first_token: int) -> int:
        """The pair that a waiting merge joins first, among those that hold a token from `first_token` on, or NONE."""
        state = loop.state
        pairs = state.pairs[: state.counters[0]["pairs"]]
        is_recent = np.maximum(pairs["left"], pairs["right"]) >= first_token
        orders = {}
        for pair in np.flatnonzero(is_recent & (state.weights[: len(pairs)] > 0)).tolist():
            parts = self.model_ids[pairs[pair]["left"]], self.model_ids[pairs[pair]["right"]]
            if parts in self.waiting:
                orders[pair] = self.waiting[parts]
        return min(orders, key=orders.__getitem__, default=NONE)

    def model(self) -> BPE:
        merges = np.concatenate([self.base.merges, merge_array(self.new_merges)], dtype=np.int32)
        return BPE(self.tokens, self.base.alphabet, merges, self.base.ignore_merges)


def _words_of(base: BPE, most_tokens: int) -> np.ndarray:
    words = np.zeros(most_tokens, WORDS)
    for number, token in enumerate(base.tokens):
        with suppress(UnicodeEncodeError):  # an added token may be plain text
            text = unspell(token) if base.alphabet == "bytes" else token.encode()
            words[number] = len(text.split()), not text[:1].isspace(), not text[-1:].isspace()
    return words


def _checked(words: EncodedWords, tokens: int) -> EncodedWords:
    ids, offsets, counts = words
    is_divided = len(offsets) == len(counts) + 1 and offsets[0] == 0 and offsets[-1] == len(ids)
    if not is_divided or (np.diff(offsets) < 0).any() or counts.min(initial=0) < 0:
        raise InputError("the words need offsets that rise from 0 to the number of ids, and a count of 0 or more each.")
    if ids.min(initial=0) < NONE or ids.max(initial=NONE) >= tokens:
        raise InputError(f"the words hold ids outside the model's {tokens:,}. Encode them with this model.")
    return EncodedWords(ids.astype(np.int32, copy=False), offsets.astype(np.int64), counts.astype(np.int64))


def _weight_sure_to_last(words: EncodedWords, base: BPE, merges: int) -> int:
    """A weight that some pair keeps through that many merges, since each makes at most one word a single token."""
    lengths = np.diff(words.offsets)
    longest_token = 4 * max(map(len, base.tokens))  # in bytes, at most
    could_be_one_token = (lengths > 1) & (lengths * longest_token <= MAX_TOKEN_BYTES)
    counts = words.counts[could_be_one_token]
    if len(counts) <= merges or words.ids.min() == NONE:
        return 0
    return int(np.partition(counts, -merges - 1)[-merges - 1])


def continue_bpe(
    base: BPE,
    words: EncodedWords,
    add: int,
    min_frequency: int = 1,
    forbidden: Iterable[str] = (),
    max_words: int | None = None,
) -> BPE:
    """The model with `add` more tokens, or fewer if the pairs run out. New ids and new merges come last.

    `words` are encoded with `base`, and are distinct unless there is a `max_words`. No merge spells a byte token or one
    of the `forbidden` texts, or makes a token of more than `max_words` words.
    """
    words = _checked(words, len(base.tokens))
    add = min(whole_number("add", add, 0, MAX_VOCAB_SIZE), len(words.ids))
    barred = forbidden_spellings(forbidden, base.alphabet, marks_spaces=METASPACE in base.symbols)
    if base.listed_merges is None:
        barred |= set(base.tokens).difference(base.tokens[number] for number in base.ranked_ids)
    without_parts = np.flatnonzero(own_parts(base)[:, 0] == NO_PART).tolist()
    unreached = [n for n in without_parts if len(base.tokens[n]) > 1 and base.tokens[n] not in barred]
    growing = _GrowingModel(base, unreached)
    most_tokens = len(base.tokens) + add + len(unreached)
    rules = Rules(sorted_hashes(barred), sorted_hashes(growing.watched))
    if max_words is not None:
        rules = rules._replace(words=_words_of(base, most_tokens), max_words=whole_number("max_words", max_words, 1))
    loop = MergeLoop(lay_out_encoded(words, base.tokens, most_tokens), rules)
    least_weight, wanted = whole_number("min_frequency", min_frequency, 0), len(base.tokens) + add
    if not growing.watched and max_words is None:
        least_weight = max(least_weight, _weight_sure_to_last(words, base, add + len(barred)))
        loop.state.counters["needed"] = min(least_weight, BARRED)
    while loop.run(min(loop.tokens + wanted - len(growing.tokens), most_tokens), least_weight):
        watched_token = loop.tokens - 1
        growing.catch_up(loop)
        while loop.tokens < most_tokens and (pair := growing.first_waiting_pair(loop, watched_token)) != NONE:
            loop.run(loop.tokens + 1, least_weight, forced=pair)
            growing.catch_up(loop)
    growing.catch_up(loop)
    return growing.model()
