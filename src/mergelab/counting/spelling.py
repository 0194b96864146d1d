"""GPT-2's spelling of bytes as visible characters, and `dict.txt`, which uses it."""

import codecs
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from mergelab.corpus.readers.text import read_lines
from mergelab.errors import InputError
from mergelab.files import PathLike, write_text
from mergelab.limits import MAX_WEIGHTED_SYMBOLS


def _byte_characters() -> str:
    """Visible Latin-1 characters stand for themselves. The other bytes take U+0100 onwards, in order."""
    hidden = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    return "".join(chr(0x100 + hidden.index(byte) if byte in hidden else byte) for byte in range(256))


BYTE_CHARACTERS = _byte_characters()
_BYTES = {ord(character): byte for byte, character in enumerate(BYTE_CHARACTERS)}


def spell(raw: bytes) -> str:
    return codecs.charmap_decode(raw, "strict", BYTE_CHARACTERS)[0]


def unspell(spelled: str) -> bytes:
    """The bytes that `spelled` stands for. Raises UnicodeEncodeError if it is not in GPT-2's spelling."""
    return codecs.charmap_encode(spelled, "strict", _BYTES)[0]


def readable(spelled: str) -> str:
    """A token's text, with `\\xNN` for the bytes of a partial character."""
    try:
        return unspell(spelled).decode(errors="backslashreplace")
    except UnicodeEncodeError:  # an imported special token may be plain text
        return spelled


def write_dict_txt(counts: Mapping[bytes, int], path: PathLike) -> None:
    rows = sorted((-count, spell(raw)) for raw, count in counts.items())
    write_text(path, "".join(f"{spelled} {-count}\n" for count, spelled in rows))


def read_dict_txt(path: PathLike) -> dict[bytes, int]:
    """The counts in a `dict.txt`. Those of a repeated type are added up."""
    counts: Counter[bytes] = Counter()
    for number, line in enumerate(read_lines(Path(path)), 1):
        if line.strip():
            try:
                spelled, count = line.split()
                raw = unspell(spelled)
                counts[raw] += int(count)
                if int(count) <= 0 or counts[raw] >= MAX_WEIGHTED_SYMBOLS:
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: {line[:60]!r} is not a type in GPT-2's byte spelling, a space and a "
                    "positive whole count, as in 'Ġcat 12'."
                ) from None
    if not counts:
        raise InputError(f"{path} holds no types. Fill it.")
    return counts
