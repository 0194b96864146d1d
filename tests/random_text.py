"""Awkward texts and random patterns, for the tests of counting and encoding."""

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError

AWKWARD = [
    *"'strevmld aZ09./!<>_(,:=▁\n\r\t\x0b\x0c\x00\x1c\x85\xa0\u2028",
    *"\u3000\u180e\u200b\u200c\u200d\ufeffहिन्दी।१๓ำ日の𝒜😀½é\u0301\u0338´ſß\u212aǅ한\u1161ﬁ",
    *["  ", " ", " ", "\n\n", ".\n", "\r\n", "'re", "'ll", "'S", "'LL", "12345", "a" * 17, "తెలుగు", "HTMLParser"],
]
SETS = [
    *"ab s1.é日",
    *[r"\n", r"\s", r"\S", r"\d", r"\D", r"\w", r"\W", r"\p{L}", r"\P{L}", r"\p{Lu}", r"\p{N}", r"\p{M}", r"\p{Han}"],
    *["[ab]", "[^a]", r"[^\s\p{L}]", r"[\w']", "[a-c1-]", r"[\r\n]", r"[\p{L}&&[^a]]", r"[^\S\n]", r"[\s\S]"],
    *[r"\x{e9}", r"\x20", r"\u0301", r"\.", "(?i:s)", "(?i:[^k])", "(?i:'S|a)"],
]
QUANTIFIERS = ["?", "*", "+", "+", "??", "*?", "+?", "?+", "*+", "++", "{2}", "{1,3}", "{2,}", "{0,2}?"]
WELL_KNOWN = [
    r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))| ?\p{L}+|\s+",  # digits grouped from the right
    r"(?<=\p{Ll})(?=\p{Lu})|\b",  # camel case
    r"\w+\s*|[^\w\s]+\s*",  # a space ends a word
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+",
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)",  # most text is unmatched
    r"[\s\S]{1,5}",  # no cut is safe
    r"(?i)a+|\s",
    "a*",
]


def random_pattern(choose, depth=0):
    def part():
        kind = choose.random()
        if kind < 0.06:
            return choose.choice(["^", "$", r"\b", r"\B", r"\A", r"\z"])
        if kind < 0.11:
            return choose.choice(["(?<=", "(?<!"]) + choose.choice(["", "|"]).join(choose.sample(SETS, 2)) + ")"
        if kind < 0.2 and depth < 2:
            return choose.choice(["(?=", "(?!"]) + random_pattern(choose, depth + 1) + ")"
        atom = choose.choice(SETS)
        if kind < 0.35 and depth < 2:
            atom = choose.choice(["(", "(?:", "(?>"]) + random_pattern(choose, depth + 1) + ")"
        return atom + choose.choice(QUANTIFIERS) * (choose.random() < 0.55)

    options = choose.randint(1, 2 if depth else 4)
    return "|".join("".join(part() for _ in range(choose.randint(1, 3))) for _ in range(options))


def is_usable(pattern):
    try:
        return bool(PreTokenizer.from_pattern(pattern).check())
    except InputError:
        return False


def random_texts(choose, count, pieces=AWKWARD, longest=40):
    return ["".join(choose.choices(pieces, k=choose.randint(0, longest))) for _ in range(count)]
