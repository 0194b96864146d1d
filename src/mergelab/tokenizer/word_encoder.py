"""The encoder of every tokenizer whose steps our scanner can mirror: all that mergelab trains, and most public ones.

It gives the ids of the tokenizer's library, which is its reference in the tests. `word_table` does the work.
"""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock, block_of
from mergelab.counting.clauses import CLAUSE_PATTERNS, first_stage_of
from mergelab.counting.cutting import NO_CUT, find_cut
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.errors import InputError
from mergelab.tokenizer import exporting
from mergelab.tokenizer.clause_merging import LaterMerges, later_merges
from mergelab.tokenizer.encoders import Encoder, Encodings, TokenTable
from mergelab.tokenizer.formats import rank_file
from mergelab.tokenizer.formats.tokenizer_json import CUT_AT_MARKS, MARK_SPACES, flattened
from mergelab.tokenizer.models import BPE, Unigram
from mergelab.tokenizer.pair_table import merge_table
from mergelab.tokenizer.parts import Json, TokenizerParts
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.word_encoding import (
    WholeCharacters,
    WordModel,
    checked_merges,
    in_order_of_use,
    rank_file_model,
    token_spans,
    with_whole_characters,
    word_model,
)
from mergelab.tokenizer.word_table import SHORT_BYTES, BlockEncoder, Steps, WordTable

if TYPE_CHECKING:
    from mergelab.counting.normalizing import Normalizer

WORDS_AFTER_SPACES = PreTokenizer(" +[^ ]*|[^ ]+")


class Cutting(NamedTuple):
    """What a tokenizer does between normalising a text and giving its words to the model."""

    pre_tokenizer: PreTokenizer
    marks_spaces: bool = False
    always_adds_space: bool = False  # Metaspace adds none before a space


def _has_known_model(tokenizer: TokenizerParts, definition: Json) -> bool:
    """Whether the model is plain BPE or Unigram, and never gives an unknown token."""
    model, entry = tokenizer.model, definition["model"]
    step_types = [step["type"] for step in flattened(definition.get("pre_tokenizer"))]
    if isinstance(model, BPE) and model.alphabet == "bytes":
        drops_missing_bytes = not entry.get("unk_token") and not entry.get("byte_fallback")
        return step_types[-1:] == ["ByteLevel"] and (drops_missing_bytes or set(BYTE_CHARACTERS) <= {*model.symbols})
    if not entry.get("byte_fallback") or not tokenizer.ids.keys() >= set(BYTE_TOKENS):
        return False
    if isinstance(model, Unigram) and model.unknown_id is not None:
        is_never_read = model.unknown_id in tokenizer.special_ids or model.scores[model.unknown_id] == min(model.scores)
        return is_never_read and "ByteLevel" not in step_types
    return isinstance(model, BPE)


def _metaspace_cutting(tokenizer: TokenizerParts, definition: Json) -> Cutting | None:
    model, steps = tokenizer.model, flattened(definition.get("pre_tokenizer"))
    always_adds_space = flattened(definition.get("normalizer"))[-2:] == MARK_SPACES
    if always_adds_space:
        is_cut = steps == [CUT_AT_MARKS]
    elif steps[0].get("prepend_scheme", "always") in ("always", "first") and "add_prefix_space" not in steps[0]:
        is_cut = steps[0].get("split", True)
    else:
        return None
    if METASPACE not in tokenizer.ids:
        return None
    if is_cut:
        return Cutting(PreTokenizer.named("metaspace"), True, always_adds_space)
    # Llama 2's model gets the text whole. But if no token goes on from a word into a space, no merge does.
    spans_words = any(METASPACE in token.lstrip(METASPACE) for token in model.tokens)
    if spans_words or not isinstance(model, BPE) or model.ignore_merges:
        return None
    return Cutting(WORDS_AFTER_SPACES, True, always_adds_space)


def mirrored_cutting(tokenizer: TokenizerParts) -> Cutting | None:
    """How to cut text for this tokenizer's model, or None if only its library can encode for it."""
    pre_tokenizer = tokenizer.pre_tokenizer
    if not isinstance(pre_tokenizer, PreTokenizer) or tokenizer.kind == "sentencepiece":
        return None
    try:
        pre_tokenizer.check()
    except InputError:
        return None
    if tokenizer.kind == "tiktoken":
        is_alike = pre_tokenizer.pattern and rank_file.is_read_alike(pre_tokenizer.pattern)
        return Cutting(pre_tokenizer) if is_alike else None
    definition = exporting.definition_of(tokenizer)
    finds_added_tokens = any(not token["special"] for token in definition["added_tokens"])
    if finds_added_tokens or definition.get("version") == "2.0" or not _has_known_model(tokenizer, definition):
        return None
    return _metaspace_cutting(tokenizer, definition) if pre_tokenizer.marks_spaces else Cutting(pre_tokenizer)


def _model_of(tokenizer: TokenizerParts, marks_spaces: bool) -> WordModel:
    model = tokenizer.model
    assert isinstance(model, BPE | Unigram)
    if tokenizer.kind == "tiktoken" and isinstance(model, BPE):
        return rank_file_model(model, tokenizer.special_ids)
    plain = word_model(model, marks_spaces, tokenizer.special_ids)
    if isinstance(model, BPE) and model.alphabet == "bytes":
        return with_whole_characters(plain._replace(byte_ids=plain.symbol_ids), model, checked_merges(model))
    return plain._replace(byte_ids=np.array([tokenizer.ids[token] for token in BYTE_TOKENS], np.int32))


def _in_two_stages(steps: Steps, model: BPE, pre_tokenizer: PreTokenizer) -> Steps:
    """The same steps, but with clauses that start from the ids of their words."""
    merges = checked_merges(model)
    if not in_order_of_use(merges, len(model.tokens)):
        return steps
    first_stage, chunk_cuts = first_stage_of(pre_tokenizer, merges, *token_spans(model, marks_spaces=False))
    for_words = steps.model._replace(pairs=merge_table(merges[:first_stage]), characters=WholeCharacters())
    if model.alphabet == "bytes":
        for_words = with_whole_characters(for_words, model, merges[:first_stage])
    later = later_merges(merges[first_stage:], len(model.tokens))
    return steps._replace(chunk_cuts=chunk_cuts, model=for_words, has_clauses=1, later_merges=later)


def _steps_of(tokenizer: TokenizerParts, cutting: Cutting) -> Steps:
    pre_tokenizer, model = cutting.pre_tokenizer, tokenizer.model
    for_words = _model_of(tokenizer, cutting.marks_spaces)
    steps = Steps(
        marks_spaces=int(cutting.marks_spaces),
        always_adds_space=int(cutting.always_adds_space),
        chunk_cuts=pre_tokenizer.safe_cuts(normalizes=False),
        program=pre_tokenizer.program,
        model=for_words,
        has_clauses=0,
        later_merges=LaterMerges(for_words.pairs, for_words.pairs),
        id_bytes=2 if len(tokenizer) < 1 << 16 else 4,
    )
    if pre_tokenizer.pattern in CLAUSE_PATTERNS and isinstance(model, BPE) and not model.ignore_merges:
        return _in_two_stages(steps, model, pre_tokenizer)
    return steps


def _not_unicode(error: UnicodeEncodeError) -> InputError:
    return InputError(
        f"a tokenizer cannot encode this text, whose character {error.start:,} is the lone surrogate "
        f"{error.object[error.start]!a}. Replace it, as text.encode(errors='replace').decode() does."
    )


def _normalizer(form: str | None) -> "Normalizer | None":
    if form is None:
        return None
    from mergelab.counting.normalizing import Normalizer

    return Normalizer(form)


class _Worker(NamedTuple):
    encoder: BlockEncoder
    normalizer: "Normalizer | None"


class WordEncoder(Encoder):
    """Any number of threads may use it at once. Each takes buffers of its own, and leaves them for the next."""

    def __init__(self, tokenizer: TokenizerParts, cutting: Cutting, library: Callable[[], Encoder]) -> None:
        self._tokenizer, self._cutting, self._library = tokenizer, cutting, library
        self._normalization: Any = tokenizer.normalization
        self._lock = Lock()
        self._table = WordTable()
        self._idle: list[_Worker] = []

    @cached_property
    def _steps(self) -> Steps:
        return _steps_of(self._tokenizer, self._cutting)

    def _take_worker(self) -> _Worker:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        with self._lock:
            return _Worker(BlockEncoder(self._steps, self._table), _normalizer(self._normalization))

    def encode(self, text: str) -> np.ndarray:
        try:
            encoded = text.encode()
        except UnicodeEncodeError as error:
            raise _not_unicode(error) from None
        if self._normalization and not text.isascii():
            # Arrow is slow to start on a sentence. Python agrees with it, on the characters that its Unicode has.
            encoded = unicodedata.normalize(self._normalization, text).encode() if text.isprintable() else b""
        if not 0 < len(encoded) <= SHORT_BYTES:
            return self.encode_each([text]).ids
        worker = self._take_worker()
        ids = worker.encoder.encode_short(encoded).astype(np.int64)
        self._idle.append(worker)
        return ids

    def encode_each(self, texts: list[str]) -> Encodings:
        if not any(texts):
            return Encodings(np.empty(0, np.int64), np.zeros(len(texts) + 1, np.int64))
        try:
            encoded = list(map(str.encode, texts))
        except UnicodeEncodeError as error:
            raise _not_unicode(error) from None
        return self.encode_block(block_of(encoded))

    def encode_block(self, block: TextBlock, dtype: type | np.dtype = np.int64) -> Encodings:
        encoder, normalizer = worker = self._take_worker()
        text, offsets = normalizer.normalized(block.data, block.offsets) if normalizer else block[:2]
        ids, ends = encoder.encode(text, offsets)
        encodings = Encodings(ids.astype(dtype), np.append(0, ends))
        self._idle.append(worker)
        return encodings

    def last_cut(self, text: np.ndarray) -> tuple[int, int] | None:
        """The pattern says where it is safe. The overlap is one character, which takes any space that is added."""
        safe = self._cutting.pre_tokenizer.safe_cuts(normalizes=bool(self._normalization))
        end = len(text)
        while (cut := find_cut(safe, text, 0, end, True)) != NO_CUT:
            before = text[max(cut - 4, 0) : cut].tobytes().decode(errors="ignore")[-1]
            if before != METASPACE:  # it stands for a space, which the pattern may not let be cut off
                return cut - len(before.encode()), cut
            end = cut
        return None

    def table(self) -> TokenTable:
        try:
            return self._library().table()
        except ValueError as error:
            raise InputError(f"the tokenizer's library cannot decode for it: {error}. Check its file.") from None
