"""Where the second stage cuts text: at numbers, runs of punctuation, line ends and extra spaces."""

from mergelab.counting.patterns import LETTERS_AND_MARKS
from mergelab.counting.pre_tokenizer import PreTokenizer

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


def clause_pre_tokenizer(first_stage: PreTokenizer) -> PreTokenizer:
    """It cuts numbers as the first stage does, so that the tokens learned for them there stay in use."""
    parts = len(first_stage.split(SAMPLE_NUMBER)) - 1
    return PreTokenizer.from_pattern(f"{WORDS_OR_NUMBER.get(parts, WORDS_OR_NUMBER[3])}|{THE_REST}")
