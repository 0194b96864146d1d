"""The efficiency study's findings."""

from mergelab.metrics.efficiency import EfficiencyTable
from mergelab.records import HeldoutOverlap, Record
from mergelab.settings import SplitSettings
from mergelab.studies.shared.origins import Origin


class MeasuredTable(Origin, EfficiencyTable):
    on_training_text: bool


class Findings(Record):
    corpus: str
    split: SplitSettings | None
    part: str
    languages: list[str]
    sample: int | None
    seed: int
    tokenizers: dict[str, MeasuredTable]
    heldout_overlap: HeldoutOverlap | None = None
