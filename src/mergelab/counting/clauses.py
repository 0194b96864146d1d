"""The pre-tokens of `superword`. A clause ends at a number, a run of punctuation, a line end or an extra space.

The encoder relies on one fact of these patterns. Where a space follows a visible character, the text on each side has
the pre-tokens that it has alone, except that a clause of words may go on from the one side into the other.
"""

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


def clause_pre_tokenizer(first_stage: PreTokenizer) -> PreTokenizer:
    """It cuts numbers as the first stage does, so that the tokens learned for them there stay in use."""
    parts = len(first_stage.split(SAMPLE_NUMBER)) - 1
    return PreTokenizer.from_pattern(f"{WORDS_OR_NUMBER.get(parts, WORDS_OR_NUMBER[3])}|{THE_REST}")


def _whitespace() -> np.ndarray:
    return np.flatnonzero(character_classes() == SPACE)


def cuts_within_clauses(pre_tokenizer: PreTokenizer) -> SafeCuts:
    """The safe cuts, and those between a visible character and a space."""
    safe = pre_tokenizer.safe_cuts(normalizes=False)
    is_visible = np.ones(len(safe.between), bool)
    is_visible[safe.classes[_whitespace()]] = False
    between, after_ascii = safe.between.copy(), safe.after_ascii.copy()
    between[:, safe.classes[BLANK]] = is_visible
    after_ascii[:, BLANK] = is_visible[safe.classes[:0x80]]
    return safe._replace(between=between, after_ascii=after_ascii)


def first_stage_merges(merges: np.ndarray, spans: Spans, ids: np.ndarray, tokens: int) -> int:
    """How many merges come before the first that may cross one of those cuts. `spans` are the bytes of `ids`."""
    starts_with_space, ends_with_whitespace = np.zeros((2, tokens), bool)
    starts_with_space[ids] = spans.text[spans.starts] == BLANK
    for ending in (chr(code).encode() for code in _whitespace()):
        found = np.flatnonzero(spans.ends - spans.starts >= len(ending))
        for back, byte in enumerate(reversed(ending), 1):
            found = found[spans.text[spans.ends[found] - back] == byte]
        ends_with_whitespace[ids[found]] = True
    crosses = ~ends_with_whitespace[merges[:, 0]] & starts_with_space[merges[:, 1]]
    return int(np.append(crosses, True).argmax())
