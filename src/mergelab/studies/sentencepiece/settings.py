"""The `sentencepiece` section of the config."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from mergelab.corpus.patterns import find_files
from mergelab.corpus.settings import Source
from mergelab.corpus.tables import format_of
from mergelab.settings import (
    CorpusStudy,
    Languages,
    SplitSettings,
)
from mergelab.trainers.sentencepiece.settings import TrainingSettings

if TYPE_CHECKING:
    from mergelab.pipeline.config import Config

FEWEST_TOPICS = 5  # that the default split can divide


def _are_few_plain_files(sources: list[Source]) -> bool:
    """Whether each topic is a whole text file, and some language has too few of them to hold any out."""
    files: Counter[str | None] = Counter()
    for source in sources:
        if source.download or source.topic or source.topics or source.documents == "lines":
            return False
        for match in find_files(source.path, source.languages):
            if match.topic or (source.format or format_of(Path(match.path))) != "text":
                return False
            files[source.lang or match.lang] += 1
    return min(files.values()) < FEWEST_TOPICS


def by_lines(corpus: str) -> str:
    """The name of a corpus's twin, in which each line is a topic."""
    return f"{corpus}.lines"


class SentencePieceSettings(TrainingSettings, CorpusStudy):
    """A SentencePiece model, trained on the training split and checked on the test split."""

    languages: Languages | None = None
    """The languages to train on. By default, all in the corpus."""

    def settle(self, config: "Config") -> None:
        """Hold out lines where there are no topics to hold out, unless a split of the section's own says otherwise."""
        sources = config.corpora[self.corpus]
        shares_split = config.fairness and config.fairness.corpus == self.corpus
        if not self.split or "split" in self.model_fields_set or shares_split or not _are_few_plain_files(sources):
            return
        self.corpus = by_lines(self.corpus)
        if self.corpus in config.corpora:
            raise ValueError(f"the sentencepiece study needs the name '{self.corpus}'. Rename that corpus")
        config.corpora[self.corpus] = [source.model_copy(update={"documents": "lines"}) for source in sources]
        if "split" not in config.model_fields_set:
            self.split = SplitSettings(train=0.95, validation=0)
