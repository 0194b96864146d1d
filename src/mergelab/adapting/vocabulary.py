"""Which of a model's rows each token of another tokenizer starts from.

A token that the model's own tokenizer has takes that token's rows. Any other takes the mean of the rows of its parts.
Tokens are compared by the bytes that they stand for, so the two tokenizers need not be of one kind.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import gcd

from mergelab.tokenizer.encoders import ABSENT, BYTE, SPECIAL, TEXT, UNKNOWN
from mergelab.tokenizer.tokenizer import Tokenizer

LARGEST_PADDING = 128  # GPUs gain nothing from a multiple of more


@dataclass(frozen=True)
class RowMap:
    old_size: int
    sources: Sequence[Sequence[int]]  # for each new row, padding too: the old rows whose mean it starts as
    new_ids: Sequence[int]  # the tokens that the model lacked, in order
    moved: Mapping[int, int]  # the new id of each old token that is kept
    removed: int  # how many old tokens are not


def _roles(tokenizer: Tokenizer) -> dict[str, int | None]:
    unknown = tokenizer.ids_of_kind[UNKNOWN].tolist()
    return {
        "eos": tokenizer.eos_id,
        "bos": tokenizer.bos_id,
        "pad": tokenizer.pad_id,
        "unk": min(unknown, default=None),
    }


def _same_tokens(old: Tokenizer, old_ids: Sequence[int], new: Tokenizer) -> dict[int, int]:
    """By new id, the old id of the same token. An old token can have several, where the new tokenizer repeats it."""
    by_spelling = {(old.tokens[number], old.surfaces[number]): number for number in old_ids}
    # Of a piece and a fallback byte for the same character, the model has met only the piece.
    by_preference = sorted(old_ids, key=lambda number: old.surfaces[number].kind != BYTE)
    by_surface = {old.surfaces[number].surface: number for number in by_preference if old.surfaces[number].surface}
    same = {}
    for number, token in enumerate(new.surfaces):
        found = by_spelling.get((new.tokens[number], token))
        if found is None and token.kind != ABSENT:
            found = by_surface.get(token.surface)
        if found is not None:
            same[number] = found
    return same


class _Splitter:
    """Cuts a new token into old ones."""

    def __init__(self, old: Tokenizer, old_ids: Sequence[int]) -> None:
        self.old, self.old_ids = old, set(old_ids)
        in_text = [number for number in old_ids if old.surfaces[number].kind in (TEXT, BYTE)]
        self.by_surface = {old.surfaces[number].surface: number for number in in_text}
        self.longest = max(map(len, self.by_surface))
        self.last_resort = old.ids_of_kind[UNKNOWN].tolist() or in_text[: 1 << 8]

    def parts(self, surface: bytes) -> list[int]:
        return self._as_encoded(surface) or self._longest_first(surface) or self.last_resort

    def _as_encoded(self, surface: bytes) -> list[int]:
        """What the model has seen for these bytes, unless they are no whole characters or its tokenizer alters them."""
        text = surface.decode(errors="replace")
        ids = self.old.encode(text.removeprefix(" ") if self.old.adds_space else text).tolist()
        is_exact = b"".join(self.old.surfaces[number].surface for number in ids) == surface
        return ids if is_exact and self.old_ids.issuperset(ids) else []

    def _longest_first(self, surface: bytes) -> list[int]:
        """Bytes that begin no old token are passed over."""
        ids, start = [], 0
        while start < len(surface):
            ends = range(min(len(surface), start + self.longest), start, -1)
            end = next((end for end in ends if surface[start:end] in self.by_surface), None)
            if end:
                ids.append(self.by_surface[surface[start:end]])
            start = end or start + 1
        return ids


def map_rows(old: Tokenizer, old_size: int, new: Tokenizer) -> RowMap:
    """`old_size` is the number of the model's rows. If they are padded to a round number, the new ones are too."""
    old_ids = [number for number, token in enumerate(old.surfaces[:old_size]) if token.kind != ABSENT]
    same = _same_tokens(old, old_ids, new)
    # Where two new tokens stand for the same bytes, the one that is spelled alike is the old token's successor.
    by_preference = sorted(same, key=lambda number: old.tokens[same[number]] == new.tokens[number])
    moved = {same[number]: number for number in by_preference}
    for old_id, new_id in zip(_roles(old).values(), _roles(new).values(), strict=True):
        if old_id is not None and new_id is not None and old_id < old_size:
            same.setdefault(new_id, old_id)
            moved.setdefault(old_id, new_id)

    multiple = gcd(old_size, LARGEST_PADDING) if old_size > len(old) else 1
    unused = set(range(old_size)).difference(old_ids)
    # A row without a token must not draw probability. The model has learned that of its own unused rows.
    filler = [max(unused)] if unused else old_ids
    splitter, sources, new_ids = _Splitter(old, old_ids), [], []
    for number in range(-(-len(new) // multiple) * multiple):
        if number in same:
            sources.append([same[number]])
        elif number >= len(new) or new.surfaces[number].kind == ABSENT:
            sources.append([number] if number in unused else filler)
        else:
            surface, kind = new.surfaces[number]
            sources.append(old_ids if kind in (SPECIAL, UNKNOWN) else splitter.parts(surface))
            new_ids.append(number)
    return RowMap(old_size, sources, new_ids, moved, len(old_ids) - len(moved))
