"""The `sentencepiece` block of the findings."""

from mergelab.records import HeldoutOverlap, Record
from mergelab.settings import SplitSettings
from mergelab.studies.shared.findings import TrainingSummary


class RoundTrip(Record):
    """What becomes of held-out lines that are encoded and decoded."""

    lines: int
    exact: int
    """The lines that come back unchanged from every format."""
    exact_share: float
    inexact_by_cause: dict[str, int]
    same_ids_in_both_formats: int | None
    """The lines to which tokenizer.model and tokenizer.json give the same ids, or null without a tokenizer.json."""
    tokens: int
    unknown_tokens: int


class Findings(TrainingSummary):
    corpus: str
    split: SplitSettings | None
    languages: list[str] | None
    round_trip: RoundTrip | None = None
    """Null where nothing is held out."""
    heldout_overlap: HeldoutOverlap | None = None
