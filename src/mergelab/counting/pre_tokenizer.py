"""A pre-tokenizer cuts text into pre-tokens, which no token crosses. It is all that other code knows of a design."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from mergelab.counting.checks import shown
from mergelab.counting.cutting import SafeCuts, safe_cuts, telling_sets
from mergelab.counting.matching.program import CharacterClasses, Program, compile_program
from mergelab.counting.matching.safe_cuts import PatternAnalysis
from mergelab.counting.matching.syntax import parse
from mergelab.counting.matching.tree import sets_in
from mergelab.counting.patterns import ALPHABETS, DESIGNS, GPT2, Alphabet
from mergelab.counting.pretokens import METASPACE, mark_spaces, padded
from mergelab.counting.scanner import scan
from mergelab.counting.widening import widen
from mergelab.errors import InputError, suggestion

METASPACE_PATTERN = " [^ ]*|[^ ]+"  # for text that `prepare` has been applied to
Step = dict[str, Any]  # a step of tokenizer.json


class _CompiledPattern(NamedTuple):
    program: Program
    cuts_as_written: SafeCuts
    cuts_before_normalizing: SafeCuts
    matches_all_text: bool


@lru_cache(maxsize=16)
def _compile(pattern: str) -> _CompiledPattern:
    tree = parse(pattern)
    classes = CharacterClasses([*sets_in(tree), *telling_sets()])
    program = compile_program(tree, classes)
    analysis = PatternAnalysis(tree, classes)
    between = analysis.safe_cuts()
    return _CompiledPattern(
        program,
        safe_cuts(between, classes, normalizes=False),
        safe_cuts(between, classes, normalizes=True),
        matches_all_text=bool(analysis.sure_to_take[:-1].all()),
    )


@dataclass(frozen=True)
class PreTokenizer:
    """Make one with `named` or `from_pattern`. Two are equal if their patterns are."""

    pattern: str | None  # None under metaspace

    @classmethod
    def named(cls, design: str) -> Self:
        if not isinstance(design, str) or design not in DESIGNS:
            raise InputError(f"there is no design {design!r}. {suggestion(str(design), DESIGNS)}")
        return cls(DESIGNS[design].pattern)

    @classmethod
    def from_pattern(cls, pattern: str) -> Self:
        """Each match is a pre-token, and so is each stretch of text between two matches.

        The pattern is read when it is first used, or by `check`, so a tokenizer loads whatever its pattern.
        """
        if not isinstance(pattern, str):
            raise InputError(f"the pattern is {shown(pattern)}. Give a regular expression, as a string.")
        return cls(pattern)

    @classmethod
    def of(cls, design: "str | PreTokenizer") -> "PreTokenizer":
        return design if isinstance(design, PreTokenizer) else cls.named(design)

    @property
    def name(self) -> str:
        """The design's name, or `custom`. It is for people to read."""
        return next((name for name, design in DESIGNS.items() if design.pattern == self.pattern), "custom")

    @property
    def marks_spaces(self) -> bool:
        """Whether tokens spell a space as `▁`, and text gains one in front, so that not all text comes back exactly."""
        return self.pattern is None

    @property
    def default_alphabet(self) -> Alphabet:
        return DESIGNS[self.name].default_alphabet if self.name in DESIGNS else "bytes"

    def alphabet(self, wanted: str | None = None) -> Alphabet:
        """The alphabet to train with: `wanted`, if it goes with this pre-tokenizer, or the default for None."""
        if wanted is None:
            return self.default_alphabet
        if wanted not in ALPHABETS:
            raise InputError(f"there is no alphabet {wanted!r}. {suggestion(str(wanted), ALPHABETS)}")
        if self.marks_spaces and wanted == "bytes":
            raise InputError(
                f"the design {self.name} needs the alphabet 'characters'. For bytes, choose another design."
            )
        return wanted

    def check(self) -> Self:
        """Raises InputError, with the cause, if text cannot be split with this pattern."""
        self._compiled()
        return self

    @property
    def suits_tiktoken(self) -> bool:
        """Whether tiktoken surely gives the same pre-tokens. It drops unmatched text, and has its own `$` and `\\w`."""
        if self.pattern is None:
            return False
        outside_escapes = re.sub(r"\\[^wWbB]|\[\^", "", self.pattern)
        return not re.search(r"[$^]|\\[wWbB]", outside_escapes) and self._compiled().matches_all_text

    def widened(self, characters: Iterable[str]) -> "PreTokenizer":
        """The same, but with the marks and joiners of the scripts of `characters` counted as letters."""
        return self if self.pattern is None else self.from_pattern(widen(self.pattern, characters))

    def prepare(self, text: bytes) -> bytes:
        """A document as word counts hold it. Under metaspace it has a space in front, and a space for each `▁`."""
        if not self.marks_spaces:
            return text
        marked, offsets = mark_spaces(padded(text), np.array([0, len(text)]))
        return marked[: offsets[1]].tobytes()

    def split(self, text: bytes) -> np.ndarray:
        """The byte offset of each pre-token of a prepared document, and then its end."""
        try:
            str(text, "utf-8")
        except UnicodeDecodeError as error:
            raise InputError(f"byte {error.start:,} of the text is not UTF-8. Encode it as UTF-8.") from None
        return scan(self.program, np.frombuffer(text, np.uint8), np.array([0, len(text)]))[0]

    def split_each(self, text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Prepare and split padded documents of valid UTF-8.

        Returns the prepared text, the offsets of its pre-tokens, and the number of each one's document.
        """
        if self.marks_spaces:
            text, offsets = mark_spaces(text, offsets)
        return text, *scan(self.program, text, offsets)

    @property
    def program(self) -> Program:
        """What the scanner runs."""
        return self._compiled().program

    def safe_cuts(self, normalizes: bool) -> SafeCuts:
        """Where a document can be cut into two that give the same pre-tokens."""
        compiled = self._compiled()
        return compiled.cuts_before_normalizing if normalizes else compiled.cuts_as_written

    def _compiled(self) -> _CompiledPattern:
        return _compile(METASPACE_PATTERN if self.pattern is None else self.pattern)

    def pre_tokenizer_step(self, alphabet: Alphabet) -> Step:
        """The `pre_tokenizer` of tokenizer.json."""
        if self.marks_spaces:
            return {"type": "Metaspace", "replacement": METASPACE, "prepend_scheme": "always", "split": True}
        split = {"type": "Split", "pattern": {"Regex": self.pattern}, "behavior": "Isolated", "invert": False}
        if alphabet == "characters":
            return split
        if self.pattern == GPT2:
            return self._byte_level()
        return {"type": "Sequence", "pretokenizers": [split, self._byte_level()]}

    def decoder_step(self, alphabet: Alphabet) -> Step:
        """The `decoder` of tokenizer.json."""
        if alphabet == "bytes":
            return self._byte_level()
        decoders: list[Step] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
        if self.marks_spaces:
            decoders.append({"type": "Replace", "pattern": {"String": METASPACE}, "content": " "})
            decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        return {"type": "Sequence", "decoders": decoders}

    def _byte_level(self) -> Step:
        """The step that spells bytes. It has GPT-2's pattern built in."""
        return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": self.pattern == GPT2}
