"""Models turn one pre-token into ids. Each has an id table, `tokens`, in which an unused id is the empty string.

Tokens are spelled as tokenizer.json spells them: over bytes in GPT-2's spelling, and over characters as plain text,
with `▁` for a space under metaspace.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mergelab.counting.patterns import Alphabet
from mergelab.counting.pretokens import METASPACE
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, UNKNOWN_TOKEN

NO_PART = -1


def id_table(tokens: Sequence[str]) -> dict[str, int]:
    ids = dict(zip(tokens, range(len(tokens)), strict=True))
    ids.pop("", None)
    return ids


def merge_array(merges: Sequence[Sequence[int]]) -> np.ndarray:
    return np.array(merges, np.int32).reshape(-1, 3)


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
        tokens = self.tokens
        return [(tokens[left], tokens[right]) for left, right in zip(*self.merges[:, :2].T.tolist(), strict=True)]

    def without(self, dropped: Collection[int]) -> Self:
        """The model without some ids, and without the merges that use or make them. The other ids close up."""
        is_kept = np.ones(len(self.tokens), bool)
        is_kept[list(dropped)] = False
        new_ids = np.cumsum(is_kept, dtype=np.int32) - 1
        merges = self.merges[is_kept[self.merges].all(axis=1)]
        tokens = [self.tokens[number] for number in np.flatnonzero(is_kept).tolist()]
        return type(self)(tokens, self.alphabet, new_ids[merges], self.ignore_merges)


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


@dataclass(frozen=True, eq=False)
class OtherModel:
    """A loaded model of another kind, such as WordPiece. It encodes and is saved, but cannot be changed."""

    tokens: list[str]


Model = BPE | Unigram | OtherModel
