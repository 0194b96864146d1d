"""Widening a pattern, so that it no longer cuts a script's words at every vowel sign."""

import re
from collections.abc import Iterable

from mergelab.counting.matching.character_sets import CharacterSet, script_names, unicode_property, union

JOINERS = CharacterSet.of("\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}")
EMOJI_MARKS = CharacterSet.of("\ufe0e\ufe0f\u20e3")
PATTERN_PARTS = re.compile(r"\\p\{L\}|\\.|[\[\]]", re.DOTALL)


def widen(pattern: str, characters: Iterable[str]) -> str:
    """`pattern`, with the marks of the scripts of `characters` counted wherever it says `\\p{L}`.

    Some characters belong to no one script: the joiners, and marks such as the Arabic vowels. The joiners, and such of
    those marks as are in `characters`, count only after a character of those scripts. So other text is split as before.
    """
    if r"\p{M}" in pattern:
        return pattern
    all_marks = unicode_property("M")
    word_characters = union([unicode_property("L"), all_marks])
    present = CharacterSet.of(characters).intersection(word_characters)
    scripts = (unicode_property(name) for name in script_names() if name not in ("Common", "Inherited"))
    widened = union(script for script in scripts if script.overlaps(present) and script.overlaps(all_marks))
    if not widened.edges:
        return pattern
    marks = widened.intersection(all_marks).spelled()
    shared_marks = present.intersection(unicode_property("Inherited")).intersection(EMOJI_MARKS.complement())
    joined = f"[{widened.intersection(word_characters).spelled()}][{union([JOINERS, shared_marks]).spelled()}]+"
    open_brackets = 0

    def replacement(part: re.Match[str]) -> str:
        nonlocal open_brackets
        open_brackets += {"[": 1, "]": -1}.get(part[0], 0)
        if part[0] != r"\p{L}":
            return part[0]
        return rf"\p{{L}}{marks}" if open_brackets else rf"(?:{joined}|[\p{{L}}{marks}])"

    return PATTERN_PARTS.sub(replacement, pattern)
