"""The `ime` block of the findings."""

from collections.abc import Sequence

from pydantic import JsonValue

from mergelab.records import HeldoutOverlap, Record
from mergelab.studies.shared.findings import TrainingSummary


class TextLoss(Record):
    """A model's loss on whole sentences, each with its end token."""

    bits_per_character: float
    bits_per_byte: float
    loss: float
    """In nats a token."""
    sentences: int
    windows: int
    characters: int
    bytes: int
    tokens: int


class OrderMetrics(Record):
    """How good one order of candidates is on one group of cases. Shares are null where the group is empty."""

    cases: int
    top1: float | None = None
    """The share of cases whose first candidate is right."""
    top1_lower: float | None = None
    """The lower end of the exact 95% interval of `top1`."""
    top1_upper: float | None = None
    top5: float | None = None
    """The share with a right candidate among the first five."""
    pool_recall: float | None = None
    """The share with a right candidate anywhere, which no order can exceed."""
    mrr: float | None = None
    """The mean reciprocal rank of the first right candidate."""
    min_cer: float | None = None
    """The first candidate's least character error rate over the answers."""
    corrected: int = 0
    """The cases that this order gets right and the converter gets wrong."""
    made_worse: int = 0
    """The cases that the converter gets right and this order gets wrong."""
    fallbacks: int = 0
    """The cases that could not be scored, and keep the converter's order."""
    p_against_converter: float | None = None
    """McNemar's exact test of `corrected` against `made_worse`, two-sided."""
    p_against_fewest_tokens: float | None = None
    """The same test against the order `fewest_tokens`."""

    @property
    def top1_interval(self) -> tuple[float, float] | None:
        return None if self.top1_lower is None or self.top1_upper is None else (self.top1_lower, self.top1_upper)


BenchmarkMetrics = dict[str, dict[str, OrderMetrics]]  # by order, and then by group of cases


class EpochFindings(Record):
    epoch: int
    step: int
    training_loss: float
    """The mean over the epoch's steps, in nats a token."""
    validation: TextLoss
    benchmarks: dict[str, BenchmarkMetrics]
    fallbacks: dict[str, dict[str, int]] = {}
    """By benchmark, how many cases keep the converter's order for each reason."""
    rank_weight: float | None = None
    """The weight of the converter's rank in the order `mixed`."""


def best_of(epochs: Sequence[EpochFindings]) -> EpochFindings:
    """The best epoch is chosen on validation text, and never on a benchmark."""
    return min(epochs, key=lambda epoch: epoch.validation.bits_per_character)


class Findings(Record):
    best_epoch: int
    """The epoch of fewest bits per character on validation text."""
    tokenizer: TrainingSummary
    benchmarks: dict[str, dict[str, JsonValue]]
    """Each frozen benchmark's manifest."""
    heldout_overlap: HeldoutOverlap
    epochs: list[EpochFindings]
    tuned_on: str | None = None
    """The development benchmark, on which the order `mixed` was tuned."""
    test: TextLoss | None = None
    """The loss on all of the test split, at the best epoch."""
