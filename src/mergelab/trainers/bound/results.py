"""A bound, as `mergelab bound --json` and the findings give it."""

from mergelab.records import Record


class Gap(Record):
    """One tokenizer on the text of a bound."""

    tokens: int
    gap: float | None
    """Its tokens over the bound, less one. None where the bound does not hold for it."""
    reason: str | None
    """Why it has no gap."""


class Bound(Record):
    """On this text, under this pattern and size, no vocabulary that holds the 256 bytes takes fewer tokens."""

    bound: int
    """In tokens."""
    vocab_size: int
    design: str
    normalization: str | None
    pre_tokens: int
    """What a vocabulary without a limit would take."""
    by_character: bool
    """Whether the proof took the shortcut for large texts, which lowers the bound."""
    tokenizers: dict[str, Gap]

    @property
    def claim(self) -> str:
        pattern = "this pattern" if self.design == "custom" else f"the {self.design} pattern"
        subject = f"On this text, under {pattern}, no vocabulary of {self.vocab_size:,}"
        return f"{subject} takes fewer than {self.bound:,} tokens."
