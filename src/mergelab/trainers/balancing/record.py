"""What is kept of the search for a balanced tokenizer."""

from typing import Literal

from mergelab.errors import listing
from mergelab.records import Record

CostKind = Literal["tokens_per_line", "overhead"]
CostChoice = Literal["auto", "tokens_per_line", "overhead"]
COST_NAMES = {"tokens_per_line": "tokens a line", "overhead": "overhead"}
COST_UNITS = {"tokens_per_line": "tokens a line", "overhead": "times the tokens of a tokenizer of its own"}


class ComparedFit(Record):
    """One of the tokenizers that were compared."""

    name: str
    weights: dict[str, float]
    """How many times each language's text counts."""
    finishing_share: float = 0.0
    """The share of the vocabulary, at its end, in which each merge went to the language that was then worst off."""
    costs: dict[str, float]
    """Each language's cost on the text that fits were compared on."""

    @property
    def worst(self) -> float:
        return max(self.costs.values())

    @property
    def mean(self) -> float:
        return sum(self.costs.values()) / len(self.costs)


class CostUsed(Record):
    """How the languages' costs are defined, and why."""

    cost: CostKind
    """Tokens a line; or overhead, which is a language's tokens over those under a tokenizer of its own."""
    cost_because: str | None = None
    short_references: dict[str, int] = {}
    """Under overhead, the languages whose own tokenizer fell short of the size, with the tokens that it has."""

    @property
    def cost_notes(self) -> list[str]:
        """The sentences that go with any figure of this cost."""
        notes = [f"The cost is {COST_NAMES[self.cost]}, because {self.cost_because}."] if self.cost_because else []
        if self.short_references:
            short = listing((f"{lang} ({size:,} tokens)" for lang, size in self.short_references.items()), 6)
            notes.append(
                f"These have too little text to fill a vocabulary alone, so their overhead is understated: {short}. "
                "Add text, choose a smaller size, or set 'cost: tokens_per_line'."
            )
        return notes


class BalancedFit(CostUsed):
    """How the balanced tokenizer was chosen."""

    chosen_on: Literal["validation", "train"]
    lines: dict[str, int]
    """How many lines of each language the fits were compared on."""
    chosen: ComparedFit
    fits: list[ComparedFit]
    """All that were compared. The first is the plain one, in which every text counts once."""

    @property
    def summary(self) -> str:
        """A sentence on what balancing gained."""
        unit = COST_UNITS[self.cost]
        worst_off = max(self.chosen.costs, key=self.chosen.costs.__getitem__)
        gain = (
            f"On the {self.chosen_on} text that it was chosen on, its dearest language ({worst_off}) takes "
            f"{self.chosen.worst:.2f} {unit}. Without weights, the dearest takes {self.fits[0].worst:.2f}."
        )
        return " ".join([gain, *self.cost_notes])
