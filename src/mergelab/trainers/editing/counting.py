"""The pre-tokens of a text as any base cuts them, and what its model makes of them.

Our scanner counts them where it mirrors the base's steps. Otherwise it counts chunks, such as a word with the space
before it, and the library's own normaliser and pre-tokenizer run once over each distinct chunk.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextStream, block_of
from mergelab.counting.counter import count_words
from mergelab.counting.patterns import GPT2
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE, padded
from mergelab.counting.spelling import BYTE_CHARACTERS, spell, unspell
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.threads import map_in_order, thread_count
from mergelab.tokenizer.formats.tokenizer_config import PLAIN_MATCHING
from mergelab.tokenizer.formats.tokenizer_json import (
    GPT2_WITH_SINGLE_DIGITS,
    flattened,
    is_byte_level,
    meaning_of,
    mirrored_steps,
)
from mergelab.tokenizer.json_encoder import Library
from mergelab.tokenizer.models import BPE, AffixedBPE, Unigram, WordPiece
from mergelab.tokenizer.parts import Json
from mergelab.tokenizer.staged_encoder import CUTTING_TOKENS, cutting_library
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import EncodedWords, encode_words
from mergelab.trainers.editing.edited import editable_model

EASILY_CHANGED = "A ﬁne e\u0301,  too"  # by a normaliser
# The ways to cut text into chunks, from the smallest: before whitespace, the same but after line ends, before spaces.
# The first that changes no pre-token of the probe is taken. If each does, the library gets whole documents.
CHUNK_PATTERNS = (r"\s*\S+|\s+", r"[^\S\r\n]*\S+(?:\s*[\r\n])?|\s*[\r\n]|\s+", " [^ ]*|[^ ]+")
WHOLE_DOCUMENTS = r"[\s\S]+"
PROBE_PARTS = ("a", "B", "1", ".", "/", "'s", " ", "\n", "\r", "\t", "\xa0", "कि", "日", "\u0301")
PROBE_TRIPLES = ["".join(parts).encode() for parts in product(PROBE_PARTS, repeat=3)]
PROBE = [*PROBE_TRIPLES, b"".join(PROBE_TRIPLES), b"a.  \n\n  b\n \n1 \n"]  # documents
SEPARATOR = (
    "\ufdef\ufdd0"  # noncharacters. As an added token, it makes the library take each chunk as a text of its own
)
BATCH_BYTES = 1 << 18
CUT_BEFORE_WORDS = {"type": "Split", "pattern": {"Regex": "▁*[^▁]+|▁+"}, "behavior": "Isolated", "invert": False}
USUAL_METASPACE = (METASPACE, "always", True)
FIRST_CODE = 0x10000  # from here on no code point is a space, a control character or a surrogate
SPELLED_SIZES = np.array([len(character.encode()) for character in BYTE_CHARACTERS])


class _Counted(NamedTuple):
    """Text `i` is `data[offsets[i]:offsets[i + 1]]`."""

    data: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray


def _separator(number: int) -> Json:
    return {"id": number, "content": SEPARATOR, **PLAIN_MATCHING, "special": False}


def _batches(texts: _Counted) -> Iterator[_Counted]:
    firsts = np.searchsorted(texts.offsets, range(0, texts.offsets[-1], BATCH_BYTES)).tolist()
    for first, stop in pairwise(sorted({*firsts, len(texts.counts)})):
        offsets = texts.offsets[first : stop + 1]
        yield _Counted(texts.data[offsets[0] : offsets[-1]], offsets - offsets[0], texts.counts[first:stop])


def _encoded_apart(library: Library, separator_id: int, texts: _Counted) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the texts, and the number of the text that each belongs to."""
    separator = np.frombuffer(SEPARATOR.encode(), np.uint8)
    places = np.repeat(texts.offsets[1:], len(separator))
    ids = library.encode(np.insert(texts.data, places, np.tile(separator, len(texts.counts))).tobytes().decode())
    is_separator = ids == separator_id
    if np.count_nonzero(is_separator) != len(texts.counts):
        raise InputError("the text holds the noncharacters U+FDEF U+FDD0, which mergelab needs here. Remove them.")
    return ids[~is_separator], np.cumsum(is_separator)[~is_separator]


def _cut_batch(library: Library, texts: _Counted) -> _Counted:
    ids, numbers = _encoded_apart(library, len(CUTTING_TOKENS), texts)
    is_byte = ids < len(CUTTING_TOKENS)  # and no added token
    ids, numbers = ids[is_byte], numbers[is_byte]
    ends = np.flatnonzero(ids >= len(BYTE_CHARACTERS))
    return _Counted(padded(ids.astype(np.uint8)), np.append(0, ends + 1), texts.counts[numbers[ends]])


def _cut(library: Library, texts: _Counted, threads: int) -> _Counted:
    table = CountTable(len(texts.counts))
    with ThreadPoolExecutor(threads) as pool:
        for pieces in map_in_order(pool, partial(_cut_batch, library), _batches(texts), 2 * threads):
            table.add(*pieces)
    return _Counted(*table.take())


def _spelled(texts: _Counted, threads: int) -> _Counted:
    """In GPT-2's spelling, which is what the steps after `ByteLevel` see."""
    raw = texts.data[: texts.offsets[-1]]
    offsets = np.append(0, np.cumsum(SPELLED_SIZES[raw]))[texts.offsets]
    return _Counted(padded(spell(raw.tobytes()).encode()), offsets, texts.counts)


def _unspelled(texts: _Counted, threads: int) -> _Counted:
    spelled = texts.data[: texts.offsets[-1]]
    offsets = np.append(0, np.cumsum(spelled >> 6 != 0b10))[texts.offsets]
    return _Counted(padded(unspell(spelled.tobytes().decode())), offsets, texts.counts)


def _is_only_first(step: Json) -> bool:
    return step.get("prepend_scheme") == "first"


def _runs_of(steps: Sequence[Json]) -> list[list[Json]]:
    """The steps in runs that tokenizers 1.x takes: only the first may add a space, and only the last spell bytes."""
    runs: list[list[Json]] = [[]]
    for step in steps:
        if _is_only_first(step):  # which of the library's texts is the first means nothing here
            step = {**step, "prepend_scheme": "never" if any(runs) else "always"}
        adds_space = step["type"] == "Metaspace" or step.get("add_prefix_space")
        if runs[-1] and (adds_space or runs[-1][-1]["type"] == "ByteLevel"):
            runs.append([])
        runs[-1].append(step)
    return runs


class _LibraryCutter:
    """A tokenizer's normaliser and pre-tokenizer, for counted texts."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        definition = tokenizer.origin.definition if tokenizer.origin else {}
        steps = flattened(definition.get("pre_tokenizer"))
        spells_bytes = any(step["type"] == "ByteLevel" for step in steps)
        is_cut_at_marks = any(step["type"] == "Metaspace" and step.get("split", True) for step in steps)
        if METASPACE in tokenizer.ids and not spells_bytes and not is_cut_at_marks:
            steps.append(CUT_BEFORE_WORDS)  # SentencePiece's pieces stay within words, though nothing cuts there
        added = [token for token in definition["added_tokens"] if not token["special"]]
        self._stages: list[Callable[[_Counted, int], _Counted]] = []
        runs = _runs_of(steps)
        self._ends_in_metaspace = (
            isinstance(tokenizer.model, Unigram) and [*map(meaning_of, runs[-1])] == [USUAL_METASPACE] and len(runs) > 1
        )
        for run in runs[:-1] if self._ends_in_metaspace else runs:
            first = (definition.get("normalizer"), [_separator(0), *added])
            library = cutting_library(run, *(first if not self._stages else (None, [_separator(0)])))
            self._stages.append(partial(_cut, library))
            if run and run[-1]["type"] == "ByteLevel":
                self._stages.append(_spelled)
        if spells_bytes and isinstance(tokenizer.model, BPE):  # which reads bytes, where other models read spelling
            self._stages = self._stages[:-1] if self._stages[-1] is _spelled else [*self._stages, _unspelled]

    def count(self, streams: Sequence[TextStream], chunk_pattern: str, threads: int) -> WordCounts:
        chunks = count_words(streams, PreTokenizer(chunk_pattern), None, threads)
        texts = _Counted(chunks.data, chunks.offsets, chunks.counts)
        for stage in self._stages:
            texts = stage(texts, threads)
        if not self._ends_in_metaspace:
            return WordCounts(chunks.pre_tokenizer, *texts)
        metaspace, table = PreTokenizer.named("metaspace"), CountTable(len(texts.counts))  # the scanner is quicker
        data, offsets, numbers = metaspace.split_each(texts.data, texts.offsets)
        table.add(data, offsets, texts.counts[numbers])
        return WordCounts(metaspace, *table.take())

    def chunk_pattern(self) -> str:
        probe = partial(self.count, [lambda: iter([block_of(PROBE)])], threads=1)
        whole = probe(WHOLE_DOCUMENTS).to_counts()
        return next((pattern for pattern in CHUNK_PATTERNS if probe(pattern).to_counts() == whole), WHOLE_DOCUMENTS)


def _normalised_by(serialized: bytes, counts: WordCounts) -> WordCounts:
    """The counts after a SentencePiece model's own normalisation, if it has one."""
    from sentencepiece import SentencePieceProcessor

    from mergelab.tokenizer.sentencepiece_export import ModelProto

    proto = ModelProto.FromString(serialized)
    if not proto.normalizer_spec.precompiled_charsmap:
        return counts
    proto.normalizer_spec.add_dummy_prefix = False
    proto.normalizer_spec.remove_extra_whitespaces = False
    processor = SentencePieceProcessor(model_proto=proto.SerializeToString())
    normalised: Counter[bytes] = Counter()
    for word, count in counts.to_counts().items():
        first, *rest = processor.Normalize(word.decode()).split(METASPACE)  # a tab, say, can become a space
        for part in filter(None, [first, *(f" {text}" for text in rest)]):
            normalised[part.encode()] += count
    return WordCounts.from_counts(normalised, counts.pre_tokenizer)


def _only_marks_spaces(tokenizer: Tokenizer) -> bool:
    """Whether this is BPE in a tokenizer.json that does no more to text than a SentencePiece model without rules."""
    model = tokenizer.model
    if not isinstance(model, BPE) or model.alphabet != "characters" or model.ignore_merges:
        return False
    return METASPACE in tokenizer.ids and tokenizer.decode(tokenizer.encode(EASILY_CHANGED)) == EASILY_CHANGED


def _reads_spelling(tokenizer: Tokenizer) -> bool:
    """Whether the model needs its pre-tokens as the library spells them. Only plain BPE takes raw bytes."""
    definition = tokenizer.origin.definition if tokenizer.origin else {}
    if not definition or isinstance(tokenizer.model, BPE):
        return False
    return isinstance(tokenizer.model, AffixedBPE) or is_byte_level(definition)


def is_cut_into_words(tokenizer: Tokenizer) -> bool:
    """Whether the library's steps alone cut its text, and drop the whitespace, as T5's and BERT's do."""
    steps = flattened(tokenizer.origin.definition.get("pre_tokenizer")) if tokenizer.origin else []
    return (
        bool(steps)
        and steps[0]["type"] in ("WhitespaceSplit", "BertPreTokenizer")
        and not any(map(_is_only_first, steps))
    )


Count = Callable[[Sequence[TextStream], int | None], WordCounts]  # of some text, on so many threads


def counter_for(tokenizer: Tokenizer) -> Count:
    """What counts text as the tokenizer normalises and cuts it."""
    pre_tokenizer = tokenizer.pre_tokenizer
    if _reads_spelling(tokenizer) or (not pre_tokenizer and not _only_marks_spaces(tokenizer)):
        cutter = _LibraryCutter(tokenizer)
        pattern = cutter.chunk_pattern()
        return lambda streams, threads: cutter.count(streams, pattern, thread_count(threads))

    def count(streams: Sequence[TextStream], threads: int | None) -> WordCounts:
        counts = count_words(
            streams, pre_tokenizer or PreTokenizer.named("metaspace"), tokenizer.normalization, threads
        )
        return _normalised_by(tokenizer.sentencepiece_model, counts) if tokenizer.sentencepiece_model else counts

    return count


def for_learning(base: Tokenizer) -> Tokenizer:
    """The base with the cuts that an edit must respect.

    SmolLM2's file cuts numbers into digits, and so its model has seen no others. Its class in transformers does not.
    """
    origin = base.origin
    if not origin or not origin.overruled or base.pre_tokenizer != PreTokenizer(GPT2):
        return base
    in_file, _ = mirrored_steps({**origin.overruled, "model": {}})
    return replace(base, pre_tokenizer=in_file) if in_file == PreTokenizer(GPT2_WITH_SINGLE_DIGITS) else base


class PlainSpelling:
    """An affixed model as plain BPE with the same ids, in which one code point stands for each marked character."""

    def __init__(self, affixed: AffixedBPE) -> None:
        self._affixed = affixed
        self._codes: dict[str, str] = defaultdict(lambda: chr(FIRST_CODE + len(self._codes)))
        self.model = BPE(list(map(self.token, affixed.tokens)), "characters", affixed.merges)

    def token(self, token: str) -> str:
        return "".join(map(self._codes.__getitem__, self._affixed.symbols_in(token)))

    def counts(self, counts: WordCounts) -> WordCounts:
        counts = counts.sorted()  # so that new symbols get their codes in an order that threads do not change
        marked = (self._affixed.marked(word.decode()) for word in counts.types())
        words = ("".join(map(self._codes.__getitem__, symbols)).encode() for symbols in marked)
        return WordCounts(counts.pre_tokenizer, *block_of(list(words))[:2], counts.counts)

    def affixed(self, extended: BPE) -> AffixedBPE:
        """The model with the new tokens and merges of its plain twin."""
        old, symbols = self._affixed, list(self._codes)
        spelled = ([symbols[ord(code) - FIRST_CODE] for code in token] for token in extended.tokens[len(old.tokens) :])
        return replace(old, tokens=[*old.tokens, *map(old.joined, spelled)], merges=extended.merges)


def _word_pieces(model: WordPiece, counts: WordCounts) -> EncodedWords:
    entry = model.entry()
    separator_id = len(entry["vocab"])
    library = Library({"version": "1.0", "added_tokens": [_separator(separator_id)], "model": entry})
    ids, lengths = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    for batch in _batches(_Counted(counts.data, counts.offsets, counts.counts)):
        batch_ids, numbers = _encoded_apart(library, separator_id, batch)
        ids.append(batch_ids.astype(np.int32))
        lengths.append(np.bincount(numbers, minlength=len(batch.counts)))
    return EncodedWords(np.concatenate(ids), np.cumsum(np.concatenate(lengths)), counts.counts)


def encode_counted(tokenizer: Tokenizer, counts: WordCounts) -> EncodedWords:
    """Each pre-token's ids. BPE and Unigram give NONE for each character that they lack."""
    model = editable_model(tokenizer)
    if isinstance(model, WordPiece):
        return _word_pieces(model, counts)
    if isinstance(model, AffixedBPE):
        plain = PlainSpelling(model)
        return encode_words(plain.model, plain.counts(counts))
    if isinstance(model, Unigram):  # it would take the text of a special token for that token
        special = set(tokenizer.special_tokens.texts)
        model = replace(model, tokens=["" if token in special else token for token in model.tokens])
    return encode_words(model, counts)
