"""The compare study's findings."""

from mergelab.metrics.assessing import Assessment, Comparisons
from mergelab.metrics.intervals import Estimate
from mergelab.records import HeldoutOverlap, Record
from mergelab.settings import SplitSettings
from mergelab.studies.shared.origins import Origin


class Transformer(Record):
    """What a tokenizer's models are, and what each cost to train."""

    parameters: int
    non_embedding_parameters: int
    context: int
    """In tokens."""
    steps: int
    epochs: float
    tokens_seen: int
    flops: float
    """The floating-point operations of training."""
    hardware: list[str]
    bits_per_byte_by_seed: list[float]


class ComparedTokenizer(Origin, Assessment):
    bits_per_byte: Estimate | None = None
    """The transformers' loss over all languages. The interval covers seeds and topics."""
    transformer: Transformer | None = None


class Findings(Record):
    corpus: str
    split: SplitSettings
    languages: list[str]
    test_topics: int
    test_bytes: dict[str, int]
    """By language."""
    tokenizers: dict[str, ComparedTokenizer]
    comparisons: Comparisons
    curves: dict[str, list[str]]
    """For each recipe that is compared at several sizes, the names of its tokenizers from the smallest."""
    heldout_overlap: HeldoutOverlap
