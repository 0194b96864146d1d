"""Models turn one pre-token into ids. Each has an id table, `tokens`, in which an unused id is the empty string, and
knows its own entry in tokenizer.json and the steps that go with it there.

Tokens are spelled as tokenizer.json spells them: over bytes in GPT-2's spelling, and over characters as plain text,
with `▁` for a space under metaspace.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add
from typing import Any, NamedTuple, Self

import numpy as np

from mergelab.counting.patterns import Alphabet
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, UNKNOWN_TOKEN

Json = Mapping[str, Any]  # an object in a file whose format is another library's

NO_PART = -1
# Metaspace adds no `▁` to a text that starts with a space, and so loses that space. These steps do as SentencePiece.
MARK_SPACES = [
    {"type": "Prepend", "prepend": METASPACE},
    {"type": "Replace", "pattern": {"String": " "}, "content": METASPACE},
]
CUT_AT_MARKS = {"type": "Split", "pattern": {"String": METASPACE}, "behavior": "MergedWithNext", "invert": False}


class Steps(NamedTuple):
    """What tokenizer.json does to text before the model, and to its tokens after."""

    normalizer: Json | None
    pre_tokenizer: Json | None
    decoder: Json | None
    post_processor: Json | None = None


def id_table(tokens: Sequence[str]) -> dict[str, int]:
    ids = dict(zip(tokens, range(len(tokens)), strict=True))
    ids.pop("", None)
    return ids


def tokens_by_id(ids: Mapping[str, int]) -> list[str]:
    if not 0 <= min(ids.values()) <= max(ids.values()) < MAX_VOCAB_SIZE:
        raise ValueError(f"its ids do not lie between 0 and {MAX_VOCAB_SIZE:,}")
    tokens = [""] * (max(ids.values()) + 1)
    for token, number in ids.items():
        tokens[number] = token
    return tokens


def _kept(tokens: Sequence[str], dropped: Collection[int]) -> np.ndarray:
    is_kept = np.ones(len(tokens), bool)
    is_kept[list(dropped)] = False
    return is_kept


def merge_array(merges: Sequence[Sequence[int]]) -> np.ndarray:
    return np.array(merges, np.int32).reshape(-1, 3)


def _merges_in(entry: Json, prefix: str = "") -> np.ndarray:
    """The merges of a tokenizer.json, as ids. The right part loses any `prefix`."""
    ids = entry["vocab"]
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in entry["merges"]]
    lefts, rights = [left for left, _ in pairs], [right for _, right in pairs]
    made = map(add, lefts, [right[len(prefix) :] for right in rights] if prefix else rights)
    try:
        return np.column_stack([np.fromiter(map(ids.__getitem__, each), np.int32) for each in (lefts, rights, made)])
    except KeyError as error:
        raise ValueError(f"a merge needs the token {error}, which is not in its vocab") from None


@dataclass(frozen=True, eq=False)
class BPE:
    """Byte-pair encoding. Over characters, one that is not among the tokens falls back to byte tokens.

    Rank files and SentencePiece models list no merges. There any two tokens that spell a third are merged, and
    `ranked_ids` gives the tokens that take part, in the order in which they are made.
    """

    tokens: list[str]
    alphabet: Alphabet
    listed_merges: np.ndarray | None
    ignore_merges: bool = False  # whether a pre-token that is itself a token skips the merges
    ranked_ids: Sequence[int] = ()

    @classmethod
    def from_pairs(cls, symbols: Sequence[str], alphabet: Alphabet, pairs: np.ndarray) -> Self:
        """Ids run through the symbols, then a token for each pair of ids, then any byte tokens."""
        tokens = list(symbols)
        for left, right in zip(*pairs.T.tolist(), strict=True):
            tokens.append(tokens[left] + tokens[right])
        merges = np.column_stack([pairs, np.arange(len(symbols), len(tokens))]).astype(np.int32)
        if alphabet == "characters":
            tokens += BYTE_TOKENS
        return cls(tokens, alphabet, merges)

    @classmethod
    def from_entry(cls, entry: Json, alphabet: Alphabet) -> Self:
        return cls(tokens_by_id(entry["vocab"]), alphabet, _merges_in(entry), bool(entry.get("ignore_merges")))

    def entry(self, left_out: int = 0) -> Json:
        """The `model` of tokenizer.json, without the last `left_out` tokens."""
        return {
            "type": "BPE",
            **dict.fromkeys(["dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"]),
            "fuse_unk": False,
            "byte_fallback": self.alphabet == "characters",
            "ignore_merges": self.ignore_merges,
            "vocab": id_table(self.tokens[: len(self.tokens) - left_out]),
            "merges": self.merge_strings(),
        }

    def steps(self, normalizer: Json | None, pre_tokenizer: PreTokenizer) -> Steps:
        alphabet = self.alphabet
        return Steps(normalizer, pre_tokenizer.pre_tokenizer_step(alphabet), pre_tokenizer.decoder_step(alphabet))

    @cached_property
    def merges(self) -> np.ndarray:
        """The left id, the right id and the id made, for each merge in order. Several merges may make one token."""
        if self.listed_merges is not None:
            return self.listed_merges
        ids = {self.tokens[number]: number for number in self.ranked_ids}
        merges = []
        for token, made in ids.items():
            cuts = [cut for cut in range(1, len(token)) if token[:cut] in ids and token[cut:] in ids]
            ways = [(ids[token[:cut]], ids[token[cut:]], made) for cut in cuts]
            # SentencePiece joins the leftmost pair, which is the one with the longest left part.
            merges += ways[::-1] if self.alphabet == "characters" else sorted(ways)
        return merge_array(merges)

    @cached_property
    def parts(self) -> np.ndarray:
        """By id: the left and right id of the first merge that makes the token, or NO_PART twice."""
        parts = np.full((len(self.tokens), 2), NO_PART, np.int32)
        made, first = np.unique(self.merges[:, 2], return_index=True)
        parts[made] = self.merges[first, :2]
        return parts

    @cached_property
    def symbols(self) -> list[str]:
        """The bytes or characters from which merging starts."""
        return [token for token in self.tokens if len(token) == 1]

    def merge_strings(self) -> list[tuple[str, str]]:
        lefts, rights = np.array(self.tokens, object)[self.merges[:, :2].T].tolist()
        return list(zip(lefts, rights, strict=True))

    def without(self, dropped: Collection[int]) -> Self:
        """The model without some ids, and without the merges that use or make them. The other ids close up."""
        is_kept = _kept(self.tokens, dropped)
        new_ids = np.cumsum(is_kept, dtype=np.int32) - 1
        merges = self.merges[is_kept[self.merges].all(axis=1)]
        tokens = [self.tokens[number] for number in np.flatnonzero(is_kept).tolist()]
        return type(self)(tokens, self.alphabet, new_ids[merges], self.ignore_merges)


@dataclass(frozen=True, eq=False)
class AffixedBPE:
    """BPE whose tokens mark their place in a pre-token. CLIP's last one ends in `</w>`.

    It is edited as the plain BPE in which each character with its marks is a symbol of its own.
    """

    tokens: list[str]
    merges: np.ndarray
    prefix: str  # of every token but the first
    suffix: str  # of the last token

    @classmethod
    def from_entry(cls, entry: Json) -> Self:
        prefix, suffix = entry.get("continuing_subword_prefix") or "", entry.get("end_of_word_suffix") or ""
        return cls(tokens_by_id(entry["vocab"]), _merges_in(entry, prefix), prefix, suffix)

    @cached_property
    def _unmarked(self) -> BPE:
        """For what depends only on ids."""
        return BPE(self.tokens, "characters", self.merges)

    @property
    def parts(self) -> np.ndarray:
        return self._unmarked.parts

    def entry(self, left_out: int = 0) -> Json:
        marks = {"continuing_subword_prefix": self.prefix or None, "end_of_word_suffix": self.suffix or None}
        return {**self._unmarked.entry(left_out), **marks, "byte_fallback": False}

    def steps(self, normalizer: Json | None, pre_tokenizer: PreTokenizer) -> Steps:
        return self._unmarked.steps(normalizer, pre_tokenizer)

    def without(self, dropped: Collection[int]) -> Self:
        kept = self._unmarked.without(dropped)
        return replace(self, tokens=kept.tokens, merges=kept.merges)

    def marked(self, text: str, is_first: bool = True, is_last: bool = True) -> list[str]:
        """The symbols of a pre-token, or of a part of one."""
        symbols = [text[0] if is_first else self.prefix + text[0], *(self.prefix + each for each in text[1:])]
        return [*symbols[:-1], symbols[-1] + self.suffix * is_last]

    def symbols_in(self, token: str) -> list[str]:
        text = token.removeprefix(self.prefix) or token
        bare = text.removesuffix(self.suffix) or text
        return self.marked(bare, is_first=text == token, is_last=bare != text) if token else []

    def joined(self, symbols: Sequence[str]) -> str:
        return "".join([*symbols[:1], *(symbol.removeprefix(self.prefix) for symbol in symbols[1:])])


@dataclass(frozen=True, eq=False)
class Unigram:
    """A pre-token is encoded as the tokens whose scores have the highest sum."""

    tokens: list[str]
    scores: Sequence[float]  # by id. A loaded model has none for the added tokens that follow its own.
    unknown_id: int | None

    @classmethod
    def from_pieces(cls, pieces: Sequence[str], scores: Sequence[float], marks_spaces: bool = False) -> Self:
        """Ids run through the pieces, which have plain spaces, then the 256 byte tokens, then `<unk>`.

        The libraries would find those last 257 in text, like any piece. So they score below any other way to spell
        them, and their characters must be among the pieces.
        """
        tokens = [piece.replace(" ", METASPACE) for piece in pieces] if marks_spaces else list(pieces)
        reserved = [*BYTE_TOKENS, UNKNOWN_TOKEN]
        never_chosen = float(np.floor(len(BYTE_TOKENS[0]) * min(*scores, 0) - 1))
        return cls(
            tokens + reserved, [*map(float, scores), *[never_chosen] * len(reserved)], len(tokens) + len(BYTE_TOKENS)
        )

    @classmethod
    def from_entry(cls, entry: Json) -> Self:
        return cls([token for token, _ in entry["vocab"]], [score for _, score in entry["vocab"]], entry.get("unk_id"))

    def entry(self, left_out: int = 0) -> Json:
        """The `model` of tokenizer.json. It holds the tokens that have scores."""
        vocab = list(zip(self.tokens, self.scores, strict=False))
        return {"type": "Unigram", "unk_id": self.unknown_id, "vocab": vocab, "byte_fallback": True}

    def steps(self, normalizer: Json | None, pre_tokenizer: PreTokenizer) -> Steps:
        decoder = pre_tokenizer.decoder_step("characters")
        if not pre_tokenizer.marks_spaces:
            return Steps(normalizer, pre_tokenizer.pre_tokenizer_step("characters"), decoder)
        normalizers = [normalizer, *MARK_SPACES] if normalizer else MARK_SPACES
        return Steps({"type": "Sequence", "normalizers": normalizers}, CUT_AT_MARKS, decoder)

    def without(self, dropped: Collection[int]) -> Self:
        """The model without some ids. The others close up, and keep their scores."""
        kept = np.flatnonzero(_kept(self.tokens, dropped)).tolist()
        scores = [self.scores[number] for number in kept if number < len(self.scores)]
        unknown_id = None if self.unknown_id is None else kept.index(self.unknown_id)
        return type(self)([self.tokens[number] for number in kept], scores, unknown_id)


@dataclass(frozen=True, eq=False)
class WordPiece:
    """A pre-token is encoded as its longest prefix that is a token, and so on. Later tokens start with `prefix`."""

    tokens: list[str]
    prefix: str = "##"
    unknown: str = "[UNK]"  # stands for a whole pre-token that cannot be spelled
    longest_word: int = 100  # in characters. A longer pre-token is unknown

    @classmethod
    def from_entry(cls, entry: Json) -> Self:
        options = entry["continuing_subword_prefix"], entry["unk_token"], entry["max_input_chars_per_word"]
        return cls(tokens_by_id(entry["vocab"]), *options)

    def entry(self, left_out: int = 0) -> Json:
        return {
            "type": "WordPiece",
            "unk_token": self.unknown,
            "continuing_subword_prefix": self.prefix,
            "max_input_chars_per_word": self.longest_word,
            "vocab": id_table(self.tokens[: len(self.tokens) - left_out]),
        }

    def steps(self, normalizer: Json | None, pre_tokenizer: PreTokenizer) -> Steps:
        decoder = {"type": "WordPiece", "prefix": self.prefix, "cleanup": True}
        return Steps(normalizer, pre_tokenizer.pre_tokenizer_step("characters"), decoder)

    def without(self, dropped: Collection[int]) -> Self:
        return replace(self, tokens=[self.tokens[number] for number in np.flatnonzero(_kept(self.tokens, dropped))])


@dataclass(frozen=True, eq=False)
class OtherModel:
    """A loaded model of another kind, such as one of whole words. It encodes and is saved, but cannot be changed."""

    tokens: list[str]

    def entry(self, left_out: int = 0) -> Json:
        raise InputError("a model of this kind cannot be written anew. Save this tokenizer with its own model.")

    def steps(self, normalizer: Json | None, pre_tokenizer: PreTokenizer) -> Steps:
        alphabet: Alphabet = "characters"
        return Steps(normalizer, pre_tokenizer.pre_tokenizer_step(alphabet), pre_tokenizer.decoder_step(alphabet))


Model = BPE | AffixedBPE | Unigram | WordPiece | OtherModel


def model_of(entry: Json, alphabet: Alphabet) -> Model:
    """The model of a tokenizer.json. Older files do not name its type."""
    if isinstance(entry["vocab"], list):
        return Unigram.from_entry(entry)
    if "max_input_chars_per_word" in entry:
        return WordPiece.from_entry(entry)
    if entry.get("continuing_subword_prefix") or entry.get("end_of_word_suffix"):
        return AffixedBPE.from_entry(entry)
    if "merges" in entry:
        return BPE.from_entry(entry, alphabet)
    return OtherModel(tokens_by_id(entry["vocab"]))
