"""The fairness study's block of findings.json."""

from typing import Literal

from pydantic import Field

from mergelab.metrics.catalogue import Measures
from mergelab.metrics.intervals import Estimate
from mergelab.records import HeldoutOverlap, Record
from mergelab.studies.fairness.names import BALANCED, PLAIN
from mergelab.studies.shared.findings import Example, LanguageCosts, Readiness, Recommended
from mergelab.trainers.balancing.record import BalancedFit


class FertilitySummary(Record):
    fertility: dict[str, float]
    spread: float
    score: float | None
    mean: float
    worst: float


class Gap(Record):
    """The test topics less the target pages, over the languages that both have."""

    fertility: dict[str, float]
    mean: float | None
    spread: float


class Curve(Record):
    """Each language's fertility at several sizes of the vocabulary."""

    on: str
    """The block whose text is measured."""
    vocab: list[int]
    fertility: dict[str, list[float]]
    refitted: bool = False
    """Whether each size is a fit of its own. If not, it is the one fit cut short, which a fit to that size can beat."""


class Training(Record):
    """How one of the study's tokenizers was trained."""

    vocab: int
    trained_languages: list[str] | None = None
    weights: list[int | float] | None = None
    finishing_merges: int | None = None
    cost: Literal["fertility", "tokens"] | None = None
    """What `parity_aware` evens out."""


class SweepEntry(Training, extra="allow"):
    """One vector of weights. Each further key is a text that it is measured on."""

    __pydantic_extra__: dict[str, FertilitySummary] = Field(init=False)
    folder: str | None = None
    """Its folder under `fairness/sweep/`."""

    @property
    def blocks(self) -> dict[str, FertilitySummary]:
        return self.__pydantic_extra__


class TokenCosts(LanguageCosts):
    """What a tokenizer costs the trained languages on the test topics. `balance.cost` says how cost is defined."""

    against_plain: dict[str, Estimate]
    """The share by which each language takes more tokens than under `plain_bpe`."""
    total_against_plain: Estimate
    """The same, for all languages together."""
    worst_against_plain: Estimate | None = None
    """The share by which its worst cost exceeds the worst cost of `plain_bpe`, paired on the same topics."""


class Entry(Training, extra="allow"):
    """One tokenizer. Each further key is one of the study's `blocks`."""

    __pydantic_extra__: dict[str, Measures] = Field(init=False)
    kind: Literal["generalist", "specialist", "baseline"]
    credit: str | None = None
    """Where a baseline comes from."""
    chosen_on: str | None = None
    """The text that steered its training."""
    optimistic: list[str]
    """The blocks whose text it was trained or chosen on."""
    ranked: bool
    """Whether it gives back enough of every text to be compared."""
    example: dict[str, list[str]]
    """The pieces of each language's example sentence."""
    gap: Gap | None = None
    curve: Curve | None = None
    validation: FertilitySummary | None = None
    token_costs: TokenCosts | None = None

    @property
    def blocks(self) -> dict[str, Measures]:
        return self.__pydantic_extra__


class Balance(BalancedFit):
    """How `balanced` was chosen, and what kind of tokenizer it and `plain_bpe` are."""

    pattern: str | None
    """The pre-tokenizer's pattern, or null under metaspace."""
    alphabet: str
    limit_alphabet: int | None
    readiness: Readiness | None = None
    tied_with_plain: bool | None = None
    """Whether the validation topics fail to show that the worst cost of `plain_bpe` is higher."""
    no_difference_because: str | None = None
    """Why the test topics can show no difference between tokenizers."""


class Findings(Record, extra="allow"):
    """Each further key is one of `tokenizers`."""

    __pydantic_extra__: dict[str, Entry] = Field(init=False)
    corpus: str | None = None
    languages: list[str]
    untrained_languages: list[str]
    """Those that are measured but have no training text."""
    design: str
    """That of the fertility tokenizers."""
    target: str | None
    blocks: list[str]
    """The texts that every tokenizer is measured on."""
    tokenizers: list[str]
    recommended: str | None
    """The fairest of this study's own tokenizers. The top-level `recommended` weighs those in `compare` too."""
    ranking: list[str]
    """The ranked tokenizers by rising spread of fertility on the first block. It describes, and recommends nothing."""
    heldout_topics_train: list[str]
    heldout_topics_validation: list[str]
    heldout_topics_test: list[str]
    heldout_overlap: HeldoutOverlap | None
    sweep: list[SweepEntry]
    balance: Balance | None = None
    example: Example | None = None
    tokenizer_files: dict[str, str] = {}
    """Of those that the config makes, from the results folder."""

    @property
    def entries(self) -> dict[str, Entry]:
        return {name: self.__pydantic_extra__[name] for name in self.tokenizers}

    def measures(self, block: str) -> dict[str, Measures]:
        """One block, by tokenizer."""
        return {name: entry.blocks[block] for name, entry in self.entries.items()}

    @property
    def token_costs(self) -> dict[str, TokenCosts]:
        return {name: entry.token_costs for name, entry in self.entries.items() if entry.token_costs}

    @property
    def recommendation(self) -> Recommended | None:
        if not self.balance:
            return None
        tied_with = [PLAIN] if self.balance.tied_with_plain else []
        return Recommended(name=BALANCED, folder=f"fairness/{BALANCED}", by="worst_language", tied_with=tied_with)
