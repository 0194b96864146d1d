"""Reading the parts of a pattern that match one character: literals, escapes and classes in square brackets."""

import re
from functools import cache
from string import ascii_lowercase
from typing import NoReturn

from mergelab.counting.matching.character_sets import CODE_POINTS, CharacterSet, unicode_property, union
from mergelab.errors import InputError

CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}
OTHER_CASES = {"k": "\N{KELVIN SIGN}", "s": "\N{LATIN SMALL LETTER LONG S}"}
CASES = {letter: CharacterSet.of(letter + letter.upper() + OTHER_CASES.get(letter, "")) for letter in ascii_lowercase}
BEYOND_ASCII = CharacterSet((0x80, CODE_POINTS))


class PatternReader:
    """A position in a pattern."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0

    def sees(self, expression: str) -> re.Match[str] | None:
        return re.compile(expression, re.DOTALL).match(self.pattern, self.position)

    def take(self, expression: str) -> re.Match[str] | None:
        if found := self.sees(expression):
            self.position = found.end()
        return found

    def refuse(self, cause: str) -> NoReturn:
        read = self.pattern[: self.position]
        place = f"after `{read[-24:]}`" if read else "at its start"
        raise InputError(f"the pattern cannot be used, {place} (character {self.position}): {cause}")


@cache
def shorthand(letter: str, in_brackets: bool) -> CharacterSet:
    """`\\d`, `\\s` or `\\w`."""
    if letter != "w":
        return unicode_property({"d": "Nd", "s": "White_Space"}[letter])
    quirk = CharacterSet.of("" if in_brackets else "²³¹¼½¾")  # of Oniguruma's, which tokenizers 1.x keeps
    return union([*map(unicode_property, ["Alphabetic", "M", "Nd", "Pc"]), quirk])


def _named_set(reader: PatternReader, in_brackets: bool, ignores_case: bool) -> CharacterSet | None:
    if found := reader.take(r"\\([dswDSW])"):
        members = shorthand(found[1].lower(), in_brackets)
    elif found := reader.take(r"\\([pP])\{(\w+)\}"):
        try:
            members = unicode_property(found[2])
        except KeyError:
            reader.refuse("mergelab knows no such property. Name a category such as Lu, or a script such as Telugu.")
        if ignores_case and members.overlaps(unicode_property("Changes_When_Casemapped")):
            reader.refuse("libraries differ on this property under `(?i)`. Put `(?i:...)` round ASCII letters alone.")
    else:
        return None
    return members.complement() if found[1].isupper() else members


def _literal(reader: PatternReader) -> int:
    if found := reader.take(r"\\x\{([0-9a-fA-F]{1,6})\}|\\x([0-7][0-9a-fA-F])|\\u([0-9a-fA-F]{4})"):
        code = int(found[1] or found[2] or found[3], 16)
    elif found := reader.take(r"\\([nrtfvae])"):
        code = ord(CONTROLS[found[1]])
    elif found := reader.take(r"\\([ -/:-@\[-`{-~])|([^\\])"):
        code = ord(found[1] or found[2])
    elif found := reader.take(r"\\.?"):
        reader.refuse(
            f"`{found[0]}` is not an escape that mergelab reads. Write a character as in `\\x{{E9}}`, and a property "
            "as in `\\p{L}` or `\\P{L}`. There are no backreferences."
        )
    else:
        reader.refuse("a `]` is missing.")
    if code >= CODE_POINTS or 0xD800 <= code < 0xE000:
        reader.refuse("no character has that code point.")
    return code


def _in_any_case(reader: PatternReader, members: CharacterSet) -> CharacterSet:
    if members.intersection(BEYOND_ASCII).overlaps(unicode_property("Changes_When_Casemapped")):
        reader.refuse("libraries differ on the cases of letters beyond ASCII. List both cases, outside `(?i)`.")
    return union([members, *filter(members.overlaps, CASES.values())])


def _bracket_item(reader: PatternReader, ignores_case: bool) -> CharacterSet:
    if reader.sees(r"\[:|--|~~"):
        reader.refuse("libraries differ on `[:name:]`, `--` and `~~`. Use `\\p{...}`, or a backslash before each sign.")
    if reader.take(r"\["):
        if ignores_case:
            reader.refuse("libraries differ on nested brackets under `(?i)`. List both cases, outside `(?i)`.")
        return _brackets(reader, ignores_case)
    if members := _named_set(reader, True, ignores_case):
        if reader.sees(r"-[^\]]"):
            reader.refuse("a range cannot start at a class. For a hyphen, write `\\-`.")
        return members
    first = _literal(reader)
    if not reader.take(r"-(?![\]-])"):
        return CharacterSet((first, first + 1))
    if reader.sees(r"\[|&&|\\[dswpDSWP]") or (last := _literal(reader)) < first:
        reader.refuse("a range must run from a character to a later one. For a hyphen, write `\\-`.")
    return CharacterSet((first, last + 1))


def _brackets(reader: PatternReader, ignores_case: bool) -> CharacterSet:
    """What follows a `[`."""
    is_negated = reader.take(r"\^")
    members = CharacterSet((0, CODE_POINTS))
    while True:
        if reader.sees(r"\]|&&"):
            reader.refuse("a class is empty. For the sign itself, write a backslash before it.")
        items = []
        while not reader.sees(r"\]|&&"):
            items.append(_bracket_item(reader, ignores_case))
        members = members.intersection(union(items))
        if reader.take(r"\]"):
            break
        reader.take("&&")
        if ignores_case:
            reader.refuse("libraries differ on `&&` under `(?i)`. List both cases, outside `(?i)`.")
    if ignores_case:
        members = _in_any_case(reader, members)
    return members.complement() if is_negated else members


def read_set(reader: PatternReader, ignores_case: bool) -> CharacterSet:
    if reader.take(r"\."):
        return CharacterSet.of("\n").complement()
    if reader.take(r"\["):
        return _brackets(reader, ignores_case)
    if members := _named_set(reader, False, ignores_case):
        return members
    members = CharacterSet.of(chr(_literal(reader)))
    return _in_any_case(reader, members) if ignores_case else members
