"""How kernels read the bytes of word counts as the first tokens of a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS
from mergelab.counting.patterns import Alphabet
from mergelab.counting.pretokens import BLANK, METASPACE
from mergelab.counting.spelling import BYTE_CHARACTERS

NONE = -1  # in place of an id or an index


class Symbols(NamedTuple):
    tokens: Sequence[str]  # by id. The symbols are those of one character.
    ids: np.ndarray  # by byte, or by code point; NONE for what is left out
    space_bytes: int  # how many byte tokens a space takes if it is left out: three for `▁`


def symbols_of(tokens: Sequence[str], alphabet: Alphabet, marks_spaces: bool) -> Symbols:
    by_symbol = {token: number for number, token in enumerate(tokens) if len(token) == 1}
    if alphabet == "bytes":
        return Symbols(tokens, np.array([by_symbol.get(byte, NONE) for byte in BYTE_CHARACTERS], np.int32), 1)
    ids = np.full(CODE_POINTS, NONE, np.int32)
    ids[list(map(ord, by_symbol))] = list(by_symbol.values())
    if marks_spaces:
        ids[BLANK] = ids[ord(METASPACE)]
    return Symbols(tokens, ids, len(METASPACE.encode()) if marks_spaces else 1)
