"""The tokens that mark text and are no part of it. Settings import this module, so it must stay light."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mergelab.errors import InputError

ROLES = ("bos", "eos", "pad")
UNKNOWN_TOKEN = "<unk>"
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))  # they spell the characters that an alphabet lacks
# What tokenizers decodes as a byte. It reads lower-case digits and a plus sign as hexadecimal too.
BYTE_TOKEN_SPELLING = re.compile(r"<0x[0-9a-fA-F+][0-9a-fA-F]>")


@dataclass(frozen=True)
class SpecialTokens:
    """The texts that begin, end and pad a sequence, and any others. One text may have several roles."""

    bos: str | None = None
    eos: str | None = None
    pad: str | None = None
    extra: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.extra, str) or not isinstance(self.extra, Sequence):
            raise InputError(f"the extra special tokens are {self.extra!r}. Give a list of texts.")
        object.__setattr__(self, "extra", tuple(self.extra))
        for text in (*self.by_role.values(), *self.extra):
            if not isinstance(text, str) or not text or re.search(r"[\ud800-\udfff]", text):
                raise InputError(f"{text!r} cannot be a special token. Give some text, such as '<s>'.")

    @property
    def by_role(self) -> dict[str, str]:
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    @property
    def texts(self) -> list[str]:
        """Each text once, in the order in which they take their ids."""
        return list(dict.fromkeys([*self.by_role.values(), *self.extra]))

    def __len__(self) -> int:
        return len(self.texts)


NO_SPECIAL_TOKENS = SpecialTokens()
