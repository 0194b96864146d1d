"""Checks of what users pass in. Kernels test no index, so nothing unchecked may reach one."""

import codecs
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES, TextStream, blocks_of
from mergelab.counting.patterns import NORMALIZATIONS
from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError, listing
from mergelab.limits import MAX_PRETOKEN_BYTES, MAX_TYPES, MAX_WEIGHTED_SYMBOLS


def shown(value: object) -> str:
    """A short description of a wrong value."""
    return "None" if value is None else f"the {type(value).__name__} {reprlib.repr(value)}"


def is_positive_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def check_normalization(normalization: object) -> None:
    if normalization is not None and not (isinstance(normalization, str) and normalization in NORMALIZATIONS):
        raise InputError(
            f"normalization is {normalization!r}. Leave it out, or choose from: {listing(NORMALIZATIONS)}."
        )


def streams_of_texts(texts: Any) -> list[TextStream]:
    """One string, or an iterable of strings, as documents. Each is checked as it is read."""
    if isinstance(texts, str):
        texts = [texts]
    if isinstance(texts, Mapping):
        raise InputError(
            "the texts are a mapping, of which only the keys would be read. Pass its values, or give counts to "
            "WordCounts.from_counts."
        )
    if hasattr(texts, "columns"):
        raise InputError("the texts are a table. Pass the strings of its text column.")
    try:
        each = iter(texts)
    except TypeError:
        each = None
    if each is None or isinstance(texts, bytes | bytearray):
        raise InputError(f"the texts are {shown(texts)}. Pass a string, or an iterable of strings.")
    return [partial(blocks_of, _encoded(each))]


def _encoded(texts: Iterable[object]) -> Iterator[bytes]:
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f"texts[{number}] is {shown(text)}, and must be a string. Flatten any batches, take the text out of "
                "any records, and leave out what is missing."
            )
        try:
            encoded = text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"texts[{number}] holds the lone surrogate {text[error.start]!a} at character {error.start}, which is "
                "no Unicode text. Replace it, as text.encode(errors='replace').decode() does."
            ) from None
        yield encoded


def check_counts(counts: Any, marks_spaces: bool) -> None:
    """`counts` must map bytes that are not empty to positive whole numbers."""
    if not isinstance(counts, Mapping):
        raise InputError(f"the counts are {shown(counts)}. Pass a mapping from bytes to whole numbers.")
    for raw, count in counts.items():
        if not isinstance(raw, bytes) or not raw:
            raise InputError(f"a type is {shown(raw)}. Give each as bytes that are not empty, such as word.encode().")
        if not ((type(count) is int or is_positive_whole(count)) and 0 < count < MAX_WEIGHTED_SYMBOLS):
            raise InputError(
                f"the count of {reprlib.repr(raw)} is {shown(count)}. Give a positive whole number, below "
                f"{MAX_WEIGHTED_SYMBOLS:.3g}."
            )
        if marks_spaces and METASPACE.encode() in raw:
            raise InputError(f"the type {raw.decode(errors='replace')[:40]!r} holds {METASPACE}. Put a space for it.")


def check_arrays(data: Any, offsets: Any, counts: Any) -> None:
    """The three arrays of word counts must agree with one another."""
    remedy = "Make word counts with count_texts, count_files or WordCounts.from_counts."
    for name, array, dtype in (("data", data, np.uint8), ("offsets", offsets, np.int64), ("counts", counts, np.int64)):
        if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype == dtype):
            raise InputError(f"{name} must be a one-dimensional array of {np.dtype(dtype)}. {remedy}")
    if len(offsets) != len(counts) + 1 or offsets[0] != 0 or offsets[-1] > len(data):
        raise InputError(f"offsets must start at 0, end within data, and be one longer than counts. {remedy}")
    if (offsets[1:] <= offsets[:-1]).any():
        raise InputError(f"offsets must rise, so that no type is empty. {remedy}")
    if counts.min(initial=0) < 0:
        raise InputError(f"a count is negative. {remedy}")
    check_pretoken_lengths(data, offsets)


def check_utf8(data: np.ndarray, offsets: np.ndarray) -> None:
    """Each `data[offsets[i]:offsets[i + 1]]` must be valid UTF-8."""
    faults = offsets[:-1][data[offsets[:-1]] & 0xC0 == 0x80].tolist()  # starts inside a character
    position, end = 0, int(offsets[-1])
    try:
        while position < end:
            stop = min(position + BLOCK_BYTES, end)
            position += codecs.utf_8_decode(data[position:stop].data, "strict", stop == end)[1]
    except UnicodeDecodeError as error:
        faults.append(position + error.start)
    if faults:
        number = np.searchsorted(offsets, min(faults), "right") - 1
        raise InputError(
            f"the type {reprlib.repr(data[offsets[number] : offsets[number + 1]].tobytes())} is not UTF-8, which an "
            "alphabet of characters needs. Leave it out, or use a design with the alphabet of bytes."
        )


def check_pretoken_lengths(text: np.ndarray, offsets: np.ndarray) -> None:
    if offsets[-1] - offsets[0] > MAX_PRETOKEN_BYTES and (lengths := np.diff(offsets)).max() > MAX_PRETOKEN_BYTES:
        start = text[offsets[lengths.argmax()] :][:30].tobytes().decode(errors="ignore")
        raise InputError(
            f"the pre-token that starts {start!r} is longer than the limit of {MAX_PRETOKEN_BYTES >> 20} MiB. "
            "Make each line a document, or break the text with spaces."
        )


def check_type_count(types: int) -> None:
    if types > MAX_TYPES:
        raise InputError(f"the text has over {MAX_TYPES:,} distinct pre-tokens. Train on a sample of it.")


def check_weighted_size(size: float) -> None:
    if size >= MAX_WEIGHTED_SYMBOLS:
        raise InputError(
            f"the weighted text amounts to more than the limit of {MAX_WEIGHTED_SYMBOLS:.3g} bytes. "
            "Divide the weights or the counts by a common factor."
        )
