"""Reading a pattern.

tokenizers 0.23 runs patterns in Oniguruma, and 1.x in fancy-regex. This reads what both take and agree on, and refuses
the rest with the cause, so that a tokenizer is never trained on other pre-tokens than it will be given.
Settings may import this module, so it must stay light.
"""

from functools import lru_cache
from itertools import pairwise

from mergelab.counting.matching.character_sets import CharacterSet
from mergelab.counting.matching.set_syntax import CASES, PatternReader, read_set
from mergelab.counting.matching.tree import (
    UNBOUNDED,
    Atomic,
    Choice,
    Look,
    Node,
    Repeat,
    Series,
    descendants,
    lengths,
    options_of,
    sets_in,
)
from mergelab.errors import InputError
from mergelab.limits import MAX_PATTERN_DEPTH, MAX_PATTERN_REPEATS, MAX_PATTERN_STEPS

ANCHORS = {
    "^": r"(?<![^\n])(?=[\s\S])",
    "$": r"(?![^\n])",
    r"\A": r"(?<![\s\S])",
    r"\z": r"(?![\s\S])",
    r"\b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    r"\B": r"(?<=\w)(?=\w)|(?<!\w)(?!\w)",
}
QUANTIFIER = r"[?*+]|\{(\d*)(,?)(\d*)\}"
SIGNS = {"?": (0, 1), "*": (0, UNBOUNDED), "+": (1, UNBOUNDED)}
# Under (?i), Oniguruma alone matches each of these pairs to one character, such as ß.
LIGATURES = [tuple(pair) for pair in ("ss", "st", "ff", "fi", "fl")]


@lru_cache(maxsize=64)
def parse(pattern: str) -> Node:
    """Raises InputError if the pattern cannot be used."""
    if not isinstance(pattern, str) or not pattern:
        raise InputError(f"the pattern is {pattern!r}. Give a regular expression, as a string.")
    if len(pattern) > 10 * MAX_PATTERN_STEPS:
        raise InputError(f"the pattern is longer than the limit of {10 * MAX_PATTERN_STEPS:,} characters. Shorten it.")
    reader = PatternReader(pattern)
    tree = _choice(reader, ignores_case=bool(reader.take(r"\(\?i\)")), depth=0)
    if reader.take(r"\)"):
        reader.refuse("this `)` closes no group. For the sign itself, write `\\)`.")
    if len(sets_in(tree)) > MAX_PATTERN_STEPS:
        raise InputError(f"the pattern has over {MAX_PATTERN_STEPS:,} characters and classes to match. Shorten it.")
    return tree


def _choice(reader: PatternReader, ignores_case: bool, depth: int) -> Node:
    options = [_series(reader, ignores_case, depth)]
    while reader.take(r"\|"):
        options.append(_series(reader, ignores_case, depth))
    return options[0] if len(options) == 1 else Choice(tuple(options))


def _series(reader: PatternReader, ignores_case: bool, depth: int) -> Node:
    parts = []
    while not reader.sees(r"[|)]|\Z"):
        parts.append(_repeated(reader, _atom(reader, ignores_case, depth)))
    series = Series(tuple(parts))
    if ignores_case:
        _refuse_ligatures(reader, series)
    return parts[0] if len(parts) == 1 else series


def _refuse_ligatures(reader: PatternReader, series: Series) -> None:
    for left, right in pairwise(series.parts):
        for first, second in LIGATURES:
            if _is_letter(sets_in(left)[-1:], first) and _is_letter(sets_in(right)[:1], second):
                spelled = f"[{first}{first.upper()}][{second}{second.upper()}]"
                reader.refuse(f"libraries differ on `{first}{second}` under `(?i)`. Write `{spelled}` outside it.")


def _is_letter(sets: list[CharacterSet], letter: str) -> bool:
    """Whether the one set in `sets` is the letter in each of its cases, and nothing more."""
    return sets == [CASES[letter]]


def _atom(reader: PatternReader, ignores_case: bool, depth: int) -> Node:
    if reader.sees(QUANTIFIER):
        reader.refuse("there is nothing here to repeat. For the sign itself, write a backslash before it.")
    if found := reader.take(r"[$^]|\\[AzbB]"):
        return parse(ANCHORS[found[0]])
    if reader.take(r"\("):
        return _group(reader, ignores_case, depth + 1)
    if reader.take(r"\{"):
        reader.refuse("this `{` starts no count. For the sign itself, write `\\{`.")
    return read_set(reader, ignores_case)


def _group(reader: PatternReader, ignores_case: bool, depth: int) -> Node:
    """What follows a `(`."""
    opening = reader.take(r"\?(?:i:|-i:|:|>|<?[=!])|(?!\?)")
    if not opening:
        reader.refuse(
            "a group must open with `(`, `(?:`, `(?i:`, `(?-i:`, `(?>`, `(?=`, `(?!`, `(?<=` or `(?<!`. The one "
            "flag is `(?i)`, at the very start. For any character at all, write `[\\s\\S]`."
        )
    if depth > MAX_PATTERN_DEPTH:
        reader.refuse(f"groups are nested over {MAX_PATTERN_DEPTH} deep.")
    kind = opening[0]
    body = _choice(reader, {"?i:": True, "?-i:": False}.get(kind, ignores_case), depth)
    if not reader.take(r"\)"):
        reader.refuse("a `)` is missing.")
    if kind == "?>":
        return Atomic(body)
    if not kind.endswith(("=", "!")):
        return body
    is_behind = kind.startswith("?<")
    if is_behind and not all(map(_has_fixed_length, options_of(body))):
        reader.refuse("each option of a look-behind must be a fixed number of characters, with no assertion in it.")
    return Look(body, is_behind, is_negative=kind.endswith("!"))


def _has_fixed_length(node: Node) -> bool:
    fewest, most = lengths(node)
    is_plain = not any(isinstance(part, Look | Atomic) for part in descendants(node))
    return is_plain and 0 < fewest == most <= MAX_PATTERN_REPEATS


def _repeated(reader: PatternReader, body: Node) -> Node:
    """`body` with the quantifier that follows it, if one does."""
    quantifier = reader.take(QUANTIFIER)
    if not quantifier:
        return body
    if lengths(body)[0] == 0:
        reader.refuse("libraries differ on repeating what can match no text. Make it match at least one character.")
    if quantifier[0] in SIGNS:
        least, most = SIGNS[quantifier[0]]
    else:
        least, most = _counts(reader, *quantifier.groups())
    if reader.take(r"\+"):
        return Atomic(Repeat(body, least, most))
    return Repeat(body, least, most, is_lazy=bool(reader.take(r"\?")))


def _counts(reader: PatternReader, low: str, comma: str, high: str) -> tuple[int, int]:
    """The bounds in `{low,high}`."""
    if not low or max(len(low), len(high)) > 9:
        reader.refuse("write a count as in `{3}`, `{3,}` or `{0,3}`.")
    least = int(low)
    most = int(high or UNBOUNDED) if comma else least
    if most < max(least, 1) or max(least, int(high or 0)) > MAX_PATTERN_REPEATS:
        reader.refuse(f"a count must run upward, to a number from 1 to {MAX_PATTERN_REPEATS:,}.")
    if reader.sees(r"\+"):
        reader.refuse("tokenizers reads a `+` after a count as a second repeat, and tiktoken does not. Leave it out.")
    if not comma and reader.sees(r"\?"):
        reader.refuse("libraries differ on a `?` after an exact count. Put the repeat in a group, as in `(?:a{2})?`.")
    return least, most
