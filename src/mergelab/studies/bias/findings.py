"""The bias study's block of findings.json. Log probabilities are natural, so effects are in nats."""

from typing import Any, Literal

from mergelab.records import HeldoutOverlap, Record
from mergelab.studies.shared.window.findings import Interval, Jump, WindowVerdict


class Effect(Interval):
    """An estimate from so many tokens. Its bounds are null where they are too few for an interval to be trusted."""

    tokens: int


class NarrowerEffect(Effect):
    half_width: int


class Placebo(NarrowerEffect):
    """The jump at a false cutoff in the middle of one side of the window, where there should be none."""

    cutoff: int


class Bin(Record):
    """The mean id and outcome of the tokens in a range of ids."""

    id: float
    value: float
    tokens: int


class OutcomeFindings(Jump):
    """The jump in one outcome at the last step, from two lines with a common slope."""

    valid: bool
    too_rare: int
    """The tokens that are left out because they occur too seldom."""
    local_linear: Jump
    by_half_width: list[NarrowerEffect]
    placebos: list[Placebo]
    bins: list[Bin]
    by_seed: list[float | None] = []
    """The estimate from each model alone."""


class AtStep(Record):
    step: int
    loss: float | None
    """On the scored text, in nats a token."""
    mean: Effect
    median: Effect
    std: Effect
    iqr: Effect


class DirectEffects(Record):
    """How an outcome changes from the model to one that knows the whole window."""

    at_cutoff: Effect
    """The effect itself: what the tokens above the cutoff gain, extended in a line to the cutoff."""
    oov: Effect
    """Their mean gain."""
    observed: Effect
    """The mean gain of the tokens that both models know, which shows what else differs."""


class DirectCheck(Record):
    loss: float | None
    occurrences: int
    mean: DirectEffects
    median: DirectEffects
    std: DirectEffects
    iqr: DirectEffects


class Training(Record):
    """How long the models trained."""

    parameters: int
    epochs: float
    hardware: str
    levelled_off: bool | None
    """Whether the validation loss levelled off before `max_steps`. Null if it was not watched."""
    validation_losses: list[tuple[int, float]]
    """Each step at which it was checked, and the loss there."""


Trend = Literal["settled", "falling", "unsettled", "unknown"]


class TokenizerBias(Record):
    valid: bool
    verdict: WindowVerdict
    left_out: dict[str, int]
    """How many of the window's tokens cannot be used, by the reason."""
    step: int
    loss: float | None
    mean: OutcomeFindings
    median: OutcomeFindings
    std: OutcomeFindings
    iqr: OutcomeFindings
    by_step: list[AtStep]
    balance: dict[str, Effect]
    """The jumps in tokens' length and occurrences, where there should be none."""
    direct: DirectCheck | None
    training: Training | None = None
    """Null for supplied log probabilities."""
    last_change: Effect | None = None
    """How the estimate for `mean` changed between the last two steps of `by_step`, token for token."""
    trend: Trend = "unknown"
    """Whether that estimate has settled."""


class Findings(Record, extra="allow"):
    """Besides these keys, each of `tokenizers` has one of its own."""

    __pydantic_extra__: dict[str, TokenizerBias]

    tokenizers: list[str]
    corpus: str | None = None
    """Null for supplied log probabilities."""
    cutoff: int
    half_width: int
    min_occurrences: int
    model: dict[str, Any] | None
    """The model's settings. Null for supplied log probabilities."""
    seeds: int = 1
    heldout_overlap: HeldoutOverlap | None

    @property
    def by_tokenizer(self) -> dict[str, TokenizerBias]:
        return {name: self.__pydantic_extra__[name] for name in self.tokenizers}
