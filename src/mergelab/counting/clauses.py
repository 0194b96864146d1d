"""The pre-tokens of `superword`. A clause ends at a number, a run of punctuation, a line end or an extra space.

The encoder relies on one fact of these patterns. Where a space follows a visible character, or punctuation a letter,
the text on each side has the pre-tokens that it has alone, except that a clause may go on from one into the other.
"""

import string

import numpy as np

from mergelab.counting.classes import SPACE, character_classes
from mergelab.counting.cutting import SafeCuts
from mergelab.counting.patterns import LETTERS_AND_MARKS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import BLANK
from mergelab.counting.table import Spans

PUNCTUATION = rf"[^\s{LETTERS_AND_MARKS}\p{{N}}]"
WORDS = rf"(?:[^\S\r\n]?(?:[{LETTERS_AND_MARKS}]+|{PUNCTUATION}(?!{PUNCTUATION}|[\r\n])))+"
SPACE_BEFORE_NUMBER = r"(?: (?=\p{N}))?"
# By the number of pre-tokens that the first stage makes of SAMPLE_NUMBER.
SAMPLE_NUMBER = b" 1234"
WORDS_OR_NUMBER = {
    1: rf"{WORDS}| ?\p{{N}}+",
    2: rf"{WORDS}{SPACE_BEFORE_NUMBER}|\p{{N}}+",
    3: rf"{WORDS}{SPACE_BEFORE_NUMBER}|\p{{N}}{{1,3}}",
    5: rf"{WORDS}{SPACE_BEFORE_NUMBER}|\p{{N}}",
}
THE_REST = rf" ?{PUNCTUATION}+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
CLAUSE_PATTERNS = {f"{start}|{THE_REST}" for start in WORDS_OR_NUMBER.values()}
ASCII_LETTERS, ASCII_PUNCTUATION = list(string.ascii_letters.encode()), list(string.punctuation.encode())


def clause_pre_tokenizer(first_stage: PreTokenizer) -> PreTokenizer:
    """It cuts numbers as the first stage does, so that the tokens learned for them there stay in use."""
    parts = len(first_stage.split(SAMPLE_NUMBER)) - 1
    return PreTokenizer.from_pattern(f"{WORDS_OR_NUMBER.get(parts, WORDS_OR_NUMBER[3])}|{THE_REST}")


def _whitespace() -> np.ndarray:
    return np.flatnonzero(character_classes() == SPACE)


def _cuts_before_spaces(pre_tokenizer: PreTokenizer) -> SafeCuts:
    """The safe cuts, and those between a visible character and a space."""
    safe = pre_tokenizer.safe_cuts(normalizes=False)
    is_visible = np.ones(len(safe.between), bool)
    is_visible[safe.classes[_whitespace()]] = False
    between, after_ascii = safe.between.copy(), safe.after_ascii.copy()
    between[:, safe.classes[BLANK]] = is_visible
    after_ascii[:, BLANK] = is_visible[safe.classes[:0x80]]
    return safe._replace(between=between, after_ascii=after_ascii)


def _ends_with_whitespace(spans: Spans) -> np.ndarray:
    ends_so = np.zeros(len(spans.starts), bool)
    for ending in (chr(code).encode() for code in _whitespace()):
        found = np.flatnonzero(spans.ends - spans.starts >= len(ending))
        for back, byte in enumerate(reversed(ending), 1):
            found = found[spans.text[spans.ends[found] - back] == byte]
        ends_so[found] = True
    return ends_so


def first_stage_of(
    pre_tokenizer: PreTokenizer, merges: np.ndarray, spans: Spans, ids: np.ndarray
) -> tuple[int, SafeCuts]:
    """How many merges come before the first that joins two words, and cuts that none of those can cross.

    `spans` are the bytes of the tokens `ids`.
    """
    first_byte, last_byte, ends_with_whitespace = np.zeros((3, max(merges.max(initial=0), ids.max()) + 1), np.uint8)
    first_byte[ids], last_byte[ids] = spans.text[spans.starts], spans.text[spans.ends - 1]
    ends_with_whitespace[ids] = _ends_with_whitespace(spans)
    left, right, _ = merges.T
    count = int(np.append((first_byte[right] == BLANK) & (ends_with_whitespace[left] == 0), True).argmax())
    is_joined = np.zeros((256, 256), bool)
    is_joined[last_byte[left[:count]], first_byte[right[:count]]] = True
    cuts, letter_and_punctuation = _cuts_before_spaces(pre_tokenizer), np.ix_(ASCII_LETTERS, ASCII_PUNCTUATION)
    cuts.after_ascii[letter_and_punctuation] = ~is_joined[letter_and_punctuation]
    return count, cuts
