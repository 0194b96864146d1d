"""A pre-tokenizer cuts text into pre-tokens, which no token crosses. It is all that other code knows of a design."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mergelab.counting.patterns import ALPHABETS, DESIGNS, GPT2, Alphabet
from mergelab.counting.pretokens import METASPACE, as_metaspace, pretoken_offsets
from mergelab.errors import InputError, suggestion

Step = dict[str, Any]  # a step of tokenizer.json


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
        """Each match is a pre-token, and so is each stretch of text between two matches."""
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

    def widened(self, characters: str) -> "PreTokenizer":
        """The same, but with `characters` counted as letters."""
        if self.pattern is None or not characters:
            return self
        extra = "".join(f"\\x{{{ord(character):X}}}" for character in sorted(set(characters)))
        return self.from_pattern(self.pattern.replace(r"\p{L}+", r"[\p{L}]+").replace(r"\p{L}", r"\p{L}" + extra))

    def prepare(self, text: bytes) -> bytes:
        """A document as word counts hold it. Under metaspace it has a space in front, and a space for each `▁`."""
        return as_metaspace(text) if self.marks_spaces else text

    def split(self, text: bytes) -> np.ndarray:
        """The byte offset of each pre-token of a prepared document, and then its end."""
        if self.name in ("gpt2", "marks", "metaspace"):
            return pretoken_offsets(text, self.name)
        import regex

        decoded = text.decode()
        pattern = regex.sub(r"\\x\{(\w+)\}", lambda found: chr(int(found[1], 16)), str(self.pattern))
        cuts = sorted({0, len(decoded), *(end for match in regex.finditer(pattern, decoded) for end in match.span())})
        return np.cumsum([0, *(len(decoded[a:b].encode()) for a, b in zip(cuts, cuts[1:], strict=False))])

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
