"""The common case of JSON lines, in one pass: each line is a valid object that has a string under the wanted key.

Anything else, down to a blank line or a lone surrogate, is left to the readers in `json_tables`, which word the errors.
"""

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import below_mask, load_eight, lowest_bit, match_mask, signed, store_eight

FAULT = -1
QUOTE, BACKSLASH, COLON, COMMA, NEWLINE, RETURN, TAB, SPACE = b'"\\:,\n\r\t '
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
MINUS, PLUS, POINT, ZERO, SMALL_E, SMALL_U = b"-+.0eu"
MOST_DEPTH = 60
WORDS = np.frombuffer(b"true\0\0false\0null\0\0", np.uint8).reshape(3, 6)
ESCAPED = np.zeros(256, np.uint8)  # what the byte after a backslash stands for
ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
HEXADECIMAL = np.full(256, -1 << 16, np.int64)  # any other byte makes a code negative
HEXADECIMAL[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@inline
def _byte_at(data: np.ndarray, at: int) -> int:
    """A line ends where the data does."""
    return signed(data[np.uint64(at)]) if at < len(data) else NEWLINE


@inline
def _after_spaces(data: np.ndarray, at: int) -> int:
    while _byte_at(data, at) == SPACE or _byte_at(data, at) == TAB:
        at += 1
    return at


@inline
def _escaped_code(data: np.ndarray, at: int) -> int:
    """The number in an escape such as `\\u00e9`, or a negative one if there is none."""
    if at + 6 > len(data) or data[at] != BACKSLASH or data[at + 1] != SMALL_U:
        return FAULT
    code = 0
    for digit in range(at + 2, at + 6):
        code = code << 4 | HEXADECIMAL[data[np.uint64(digit)]]
    return code


@inline
def _write_character(out: np.ndarray, size: int, code: int) -> int:
    following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[np.uint64(size)] = (0xFF00 >> following + 1 if following else 0) | code >> 6 * following
    for number in range(1, following + 1):
        out[np.uint64(size + number)] = 0x80 | code >> 6 * (following - number) & 0x3F
    return size + following + 1


@inline
def _read_string(data: np.ndarray, at: int, out: np.ndarray, size: int) -> tuple[int, int]:
    """Append the string that starts at `at` to `out[:size]`. Returns where it ends or FAULT, and the new size."""
    at += 1
    while True:
        while at + 64 <= len(data):
            for done in range(0, 64, 8):
                store_eight(out, size + done, load_eight(data, at + done))
            stops = match_mask(data, at, QUOTE) | match_mask(data, at, BACKSLASH) | below_mask(data, at, SPACE)
            if stops:
                at, size = at + lowest_bit(stops), size + lowest_bit(stops)
                break
            at, size = at + 64, size + 64
        byte = _byte_at(data, at)
        if byte == QUOTE or byte < SPACE:
            return at + 1 if byte == QUOTE else FAULT, size
        if byte != BACKSLASH or ESCAPED[_byte_at(data, at + 1)]:
            out[np.uint64(size)] = byte if byte != BACKSLASH else ESCAPED[_byte_at(data, at + 1)]
            at, size = at + 1 + (byte == BACKSLASH), size + 1
            continue
        code, at = _escaped_code(data, at), at + 6
        if 0xD800 <= code < 0xDC00 and 0xDC00 <= _escaped_code(data, at) < 0xE000:
            code, at = 0x10000 + (code - 0xD800 << 10) + _escaped_code(data, at) - 0xDC00, at + 6
        if code < 0 or 0xD800 <= code < 0xE000:
            return FAULT, size
        size = _write_character(out, size, code)


@inline
def _after_digits(data: np.ndarray, at: int) -> int:
    """There must be one at least."""
    start = at
    while 0 <= _byte_at(data, at) - ZERO <= 9:
        at += 1
    return at if at > start else FAULT


@inline
def _after_number_or_word(data: np.ndarray, at: int) -> int:
    for word in WORDS:
        length = 0
        while word[length] and _byte_at(data, at + length) == word[length]:
            length += 1
        if not word[length]:
            return at + length
    at += _byte_at(data, at) == MINUS
    at = at + 1 if _byte_at(data, at) == ZERO else _after_digits(data, at)
    if at != FAULT and _byte_at(data, at) == POINT:
        at = _after_digits(data, at + 1)
    if at != FAULT and _byte_at(data, at) | 0x20 == SMALL_E:
        at = _after_digits(data, at + 1 + (_byte_at(data, at + 1) == PLUS or _byte_at(data, at + 1) == MINUS))
    return at


@inline
def _is_key(out: np.ndarray, start: int, end: int, key: np.ndarray) -> bool:
    same = 0
    while end - start == len(key) and same < len(key) and out[start + same] == key[same]:
        same += 1
    return same == len(key) == end - start


@inline
def _read_record(data: np.ndarray, at: int, key: np.ndarray, out: np.ndarray, size: int) -> tuple[int, int]:
    """Append the text of the object at `at` to `out[:size]`. Returns where it ends or FAULT, and the new size.

    Its other strings are read to there as well, and then overwritten.
    """
    if _byte_at(data, at) != OPEN_OBJECT:
        return FAULT, size
    depth = in_objects = found = 0  # `in_objects` has a bit for each open bracket, and the lowest is the innermost
    while True:
        is_wanted = False
        if in_objects & 1:
            at, end = _read_string(data, at, out, size) if _byte_at(data, at) == QUOTE else (FAULT, size)
            if at == FAULT or _byte_at(data, _after_spaces(data, at)) != COLON:
                return FAULT, size
            at, is_wanted = (
                _after_spaces(data, _after_spaces(data, at) + 1),
                depth == 1 and _is_key(out, size, end, key),
            )
        byte = _byte_at(data, at)
        if byte == QUOTE:
            at, end = _read_string(data, at, out, size)
            size, found = end if is_wanted else size, found + is_wanted
        elif is_wanted or depth == MOST_DEPTH:
            at = FAULT
        elif byte == OPEN_OBJECT or byte == OPEN_ARRAY:  # noqa: SIM109
            depth, in_objects, at = depth + 1, in_objects << 1 | (byte == OPEN_OBJECT), _after_spaces(data, at + 1)
            if _byte_at(data, at) != (CLOSE_OBJECT if in_objects & 1 else CLOSE_ARRAY):
                continue
        else:
            at = _after_number_or_word(data, at)
        if at == FAULT:
            return FAULT, size
        at = _after_spaces(data, at)
        while depth and _byte_at(data, at) == (CLOSE_OBJECT if in_objects & 1 else CLOSE_ARRAY):
            depth, in_objects, at = depth - 1, in_objects >> 1, _after_spaces(data, at + 1)
        if not depth or _byte_at(data, at) != COMMA:
            return at if not depth and found == 1 else FAULT, size
        at = _after_spaces(data, at + 1)


@kernel
def _read_lines(data: np.ndarray, key: np.ndarray, out: np.ndarray, offsets: np.ndarray) -> int:
    """Returns the number of lines, or FAULT."""
    at = lines = offsets[0] = 0
    while at < len(data):
        at, size = _read_record(data, _after_spaces(data, at), key, out, offsets[lines])
        if at == FAULT or _byte_at(data, at + (_byte_at(data, at) == RETURN)) != NEWLINE:
            return FAULT
        at, lines = at + 1 + (_byte_at(data, at) == RETURN), lines + 1
        offsets[lines] = size
    return lines


def text_column(chunk: bytes, key: str) -> TextBlock | None:
    """Each line's string under `key`, not yet checked to be UTF-8. None if some line is not the common case."""
    data, wanted = np.frombuffer(chunk, np.uint8), np.frombuffer(key.encode(errors="surrogateescape"), np.uint8)
    out, offsets = np.empty(len(data), np.uint8), np.empty(len(data) // len('{"":""}') + 1, np.int64)
    lines = _read_lines(data, wanted, out, offsets)
    return TextBlock(out[: offsets[lines]], offsets[: lines + 1].copy()) if lines > 0 else None
