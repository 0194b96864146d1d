"""A trained BPE vocabulary, and the files in which it is saved."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from mergelab.files import PathLike, write_text

WORD_CHARACTERS = r"\p{L}\p{M}\x{200C}\x{200D}"
MARKS_PATTERN = (
    rf"'s|'t|'re|'ve|'m|'ll|'d| ?[{WORD_CHARACTERS}]+| ?\p{{N}}+| ?[^\s{WORD_CHARACTERS}\p{{N}}]+|\s+(?!\S)|\s+"
)
MERGES_HEADER = "#version: 0.2"


def fallback_tokens(design: str) -> list[str]:
    """The tokens that follow the merges, for characters outside the alphabet."""
    return [f"<0x{byte:02X}>" for byte in range(256)] if design == "metaspace" else []


def _pipeline(design: str) -> dict[str, Any]:
    """A design's pre-tokeniser and decoder in tokenizer.json."""
    if design == "metaspace":
        decoders = [
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        ]
        return {
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
            "decoder": {"type": "Sequence", "decoders": decoders},
        }
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": design == "gpt2"}
    split = {"type": "Split", "pattern": {"Regex": MARKS_PATTERN}, "behavior": "Isolated", "invert": False}
    pre_tokenizer = byte_level if design == "gpt2" else {"type": "Sequence", "pretokenizers": [split, byte_level]}
    return {"pre_tokenizer": pre_tokenizer, "decoder": byte_level}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Ids run through the alphabet, then the merges in order, then any byte-fallback tokens."""

    design: str
    alphabet: list[str]
    merges: np.ndarray  # the left and right id of each
    normalization: str | None = None
    # Imported vocabularies only: tokens past the alphabet that no merge makes, by id. Their merge is (-1, -1).
    unmerged: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.alphabet) + len(self.merges) + len(fallback_tokens(self.design))

    @cached_property
    def parts(self) -> np.ndarray:
        """The left and right id of each token up to the last merge, or -1 where it has none."""
        return np.concatenate([np.full((len(self.alphabet), 2), -1, np.int32), self.merges], dtype=np.int32)

    @cached_property
    def tokens(self) -> list[str]:
        """Each token as the files spell it, by id."""
        tokens = list(self.alphabet)
        for left, right in zip(*self.merges.T.tolist(), strict=True):
            tokens.append(tokens[left] + tokens[right] if left >= 0 else self.unmerged[len(tokens)])
        return tokens + fallback_tokens(self.design)

    def merge_strings(self) -> list[tuple[str, str]]:
        tokens = self.tokens
        return [(tokens[left], tokens[right]) for left, right in zip(*self.merges.T.tolist(), strict=True) if left >= 0]

    def truncated(self, size: int) -> Self:
        """The vocabulary that training to `size` would have given."""
        return replace(self, merges=self.merges[: max(len(self.merges) - (len(self) - size), 0)])

    def _ids(self) -> dict[str, int]:
        return dict(zip(self.tokens, range(len(self)), strict=True))

    def to_json(self) -> str:
        """tokenizer.json, in the format of tokenizers 0.23, which 1.x reads too."""
        model = {
            "type": "BPE",
            **dict.fromkeys(["dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"]),
            "fuse_unk": False,
            "byte_fallback": self.design == "metaspace",
            "ignore_merges": False,
            "vocab": self._ids(),
            "merges": self.merge_strings(),
        }
        tokenizer = {
            "version": "1.0",
            **dict.fromkeys(["truncation", "padding", "post_processor"]),
            "added_tokens": [],
            "normalizer": self.normalization and {"type": self.normalization},
            **_pipeline(self.design),
            "model": model,
        }
        return json.dumps(tokenizer, ensure_ascii=False, check_circular=False) + "\n"

    def save(self, folder: PathLike) -> None:
        """Write tokenizer.json."""
        write_text(Path(folder, "tokenizer.json"), self.to_json())

    def save_all(self, folder: PathLike) -> None:
        """Write vocab.json and merges.txt too. For byte-level designs, whose tokens hold no whitespace."""
        self.save(folder)
        write_text(Path(folder, "vocab.json"), json.dumps(self._ids(), ensure_ascii=False) + "\n")
        write_text(Path(folder, "merges.txt"), "\n".join([MERGES_HEADER, *map(" ".join, self.merge_strings()), ""]))
