"""The compare study's findings."""

from typing import Literal

from mergelab.metrics.assessing import Assessment, Comparisons
from mergelab.metrics.intervals import Estimate
from mergelab.records import HeldoutOverlap, Record
from mergelab.settings import SplitSettings
from mergelab.studies.shared.findings import Example, LanguageCosts, Readiness, Recommended
from mergelab.studies.shared.origins import Origin
from mergelab.trainers.balancing.record import CostUsed
from mergelab.trainers.bound.results import Bound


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
    training_losses: list[list[tuple[int, float]]] = []
    """For each seed: steps, and the loss there in nats a token."""
    validation_losses: list[list[tuple[int, float]]] = []


class ComparedTokenizer(Origin, Assessment):
    bits_per_byte: Estimate | None = None
    """The transformers' loss over all languages. The interval covers seeds and topics."""
    transformer: Transformer | None = None
    file: str | None = None
    """From the results folder, where the config makes it."""
    example: dict[str, list[str]] = {}
    """The pieces of each language's example sentence."""
    readiness: Readiness | None = None
    heldout_overlap: HeldoutOverlap | None = None
    """With its own training text. It is null where nothing is known of that."""
    repeated_share: float | None = None
    """The share of the test text's bytes that its own training text repeats, line for line."""
    token_costs: LanguageCosts | None = None
    """Where the choice is by `worst_language`."""


class Standing(Record):
    """How one contestant fared in the choice."""

    size: int
    """The vocabulary size that the config asks for. Only contestants of one size are rivals."""
    validation: float
    """Its figure on the validation topics. Lower is better."""
    test: float | None
    lead_on_test: Estimate | None = None
    """For a rival of the recommended tokenizer: the share by which that one's test figure exceeds this one's."""


class Choice(Recommended):
    """The recommendation, and how it was made."""

    model: Literal["transformer", "bigram"] | None
    """Whose bits per byte it went by."""
    cost: CostUsed | None
    """The cost that `worst_language` went by."""
    standings: dict[str, Standing]
    """From the largest size, and within a size from the best on the validation topics."""
    barred: dict[str, str]
    """The tokenizers that the config makes but that could not contend, each with the reason."""
    no_intervals_because: str | None
    """Why no rival can be shown to be worse on the validation topics."""

    @property
    def rivals(self) -> list[str]:
        """From the best."""
        size = self.standings[self.name].size
        return [name for name, standing in self.standings.items() if standing.size == size and name != self.name]

    @property
    def best_by_size(self) -> dict[int, str]:
        return dict(sorted({standing.size: name for name, standing in reversed(self.standings.items())}.items()))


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
    """For each of a grid's kinds that is compared at several sizes, the names of its tokenizers from the smallest."""
    heldout_overlap: HeldoutOverlap
    weights: dict[str, float] | None = None
    """How much each language counts in overall figures. Null stands for its bytes."""
    example: Example | None = None
    undertrained: bool = False
    """Whether some tokenizer's transformers do no better than its bigram model. They then decide nothing."""
    choice: Choice | None = None
    no_choice_because: str | None = None
    bounds: list[Bound] = []
    """On the training split: one for each pattern and size among the tokenizers that the config makes."""

    @property
    def recommendation(self) -> Recommended | None:
        return self.choice and Recommended(**self.choice.model_dump(include=set(Recommended.model_fields)))
