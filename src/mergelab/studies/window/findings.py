"""The window study's block of findings.json."""

from typing import Literal

from mergelab.records import HeldoutOverlap, Record
from mergelab.studies.shared.window.findings import VerdictWithCutoffs


class Frequencies(Record):
    n_tokens: int
    n_zero: int
    median_freq: int
    q25_freq: int
    q75_freq: int
    mean_freq: float


class BoundaryScores(Record):
    """Token boundaries against the morpheme boundaries of the gold words."""

    precision: float | None
    recall: float | None
    f1: float | None


class WindowMeasures(Record):
    """What follows from one pair of tokenizers."""

    counterfactual_vocab: int
    frequencies: dict[str, Frequencies]
    """Of all the window's tokens, of the observed ones and of the oov ones."""
    dropped: dict[str, int]
    """How many ids are left out of the window, by reason."""
    verdict: VerdictWithCutoffs
    tokens: int
    """Of the text that the window is judged on, under the model tokenizer."""
    tokens_per_pretoken: float
    boundaries: BoundaryScores | None


class WindowEntry(WindowMeasures):
    alignment: int
    inverted: bool
    fertility: float | None
    overlap_with_m000: float | None
    """The share of the plain model tokenizer's tokens that this one has too."""


class Segmentation(Record):
    segmenter: Literal["morfessor", "lexicon"]
    lexicon_words: int | None = None
    lexicon_rows_skipped: int | None = None
    share_of_types: float
    share_of_running_words: float


class GoldSummary(Record):
    words: int
    rows_skipped: int
    """Their morphemes do not spell their word."""
    words_left_out: int
    """The segmenter's lexicon has them."""


class Findings(Record):
    corpus: str | None = None
    """Null where a dictionary takes its place."""
    cutoff: int
    half_width: int
    count_on: str
    judged_on: str
    is_imported: bool = False
    """Whether the tokenizers are the user's own."""
    valid_windows: int
    largest_supported_cutoff: int | None
    """The largest cutoff, of those tried, at which every tokenizer's window is valid."""
    segmentation: Segmentation | None
    gold: GoldSummary | None
    heldout_overlap: HeldoutOverlap | None
    tokenizers: dict[str, WindowEntry]
