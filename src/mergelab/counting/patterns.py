"""The named designs. To add one, add a line to `DESIGNS`: its scanner and its safe cuts follow from its pattern.

Settings import this module, so it must stay light.
"""

from typing import Literal, NamedTuple, get_args

Alphabet = Literal["bytes", "characters"]
Normalization = Literal["NFC", "NFD", "NFKC", "NFKD"]
ALPHABETS: tuple[Alphabet, ...] = get_args(Alphabet)
NORMALIZATIONS: tuple[Normalization, ...] = get_args(Normalization)

CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
LETTERS_AND_MARKS = r"\p{L}\p{M}\x{200C}\x{200D}"

GPT2 = rf"{CONTRACTIONS}| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|\s+(?!\S)|\s+"
MARKS = rf"{CONTRACTIONS}| ?[{LETTERS_AND_MARKS}]+| ?\p{{N}}+| ?[^\s{LETTERS_AND_MARKS}\p{{N}}]+|\s+(?!\S)|\s+"
LLAMA3 = "|".join(
    [
        f"(?i:{CONTRACTIONS})",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",
        r"\s*[\r\n]+|\s+(?!\S)|\s+",
    ]
)
QWEN = LLAMA3.replace("{1,3}", "")
QWEN35 = QWEN.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")
MULTILINGUAL = LLAMA3.replace(r"\p{L}+", r"[\p{L}]+").replace(r"\p{L}", LETTERS_AND_MARKS)
O200K = "|".join(
    [
        rf"[^\r\n\p{{L}}\p{{N}}]?[\p{{Lu}}\p{{Lt}}\p{{Lm}}\p{{Lo}}\p{{M}}]*[\p{{Ll}}\p{{Lm}}\p{{Lo}}\p{{M}}]+(?i:{CONTRACTIONS})?",
        rf"[^\r\n\p{{L}}\p{{N}}]?[\p{{Lu}}\p{{Lt}}\p{{Lm}}\p{{Lo}}\p{{M}}]+[\p{{Ll}}\p{{Lm}}\p{{Lo}}\p{{M}}]*(?i:{CONTRACTIONS})?",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
        r"\s*[\r\n]+|\s+(?!\S)|\s+",
    ]
)


class Design(NamedTuple):
    pattern: str | None  # None stands for the library's Metaspace step, which is more than a pattern
    default_alphabet: Alphabet = "bytes"


DESIGNS = {
    "qwen35": Design(QWEN35),
    "multilingual": Design(MULTILINGUAL),
    "gpt2": Design(GPT2),
    "marks": Design(MARKS),
    "llama3": Design(LLAMA3),
    "o200k": Design(O200K),
    "qwen": Design(QWEN),
    "metaspace": Design(None, "characters"),
}
DEFAULT_DESIGN = "qwen35"
