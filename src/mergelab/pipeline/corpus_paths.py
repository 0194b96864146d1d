"""Where a study's corpora, splits and word counts lie. All of it follows from the config alone."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from mergelab.corpus.patterns import find_files
from mergelab.corpus.settings import Download
from mergelab.pipeline.config import Config
from mergelab.settings import SplitSettings
from mergelab.studies.study import Context

SHARD_BYTES = 1 << 30


def _split_name(split: SplitSettings | None) -> str:
    """Studies with the same split share what follows from it."""
    return f"seed{split.seed}-train{split.train}-validation{split.validation}" if split else "whole"


class CorpusPaths:
    """The part of the plan that the corpus rules answer for."""

    config: Config
    context: Context
    path: Callable[[str], str]

    @cached_property
    def downloads(self) -> dict[str, Download]:
        sources = (source for sources in self.context.corpora.values() for source in sources)
        return {source.download.sha256: source.download for source in sources if source.download}

    @cached_property
    def splits(self) -> dict[str, SplitSettings | None]:
        """Every split that a section reads, by the name of its folder."""
        texts = (text for study in self.config.studies.values() for text in study.texts_read())
        return {_split_name(text.split): text.split for text in texts}

    def download(self, download: Download) -> str:
        """The file that the `download` rule fetches."""
        return self.path(f"downloads/{download.sha256}")

    def source_files(self, corpus: str) -> list[str]:
        sources = self.context.corpora[corpus]
        files = [match.path for s in sources if not s.download for match in find_files(s.path, s.languages)]
        return files + [source.topics.path for source in sources if source.topics]

    def corpus(self, name: str) -> str:
        return self.path(f"corpora/{name}/corpus.parquet")

    def corpus_summary(self, name: str) -> str:
        return self.path(f"corpora/{name}/summary.json")

    def _split_folder(self, corpus: str, split: SplitSettings | None) -> str:
        return self.path(f"corpora/{corpus}/{_split_name(split)}")

    def split(self, corpus: str, split: SplitSettings | None) -> str:
        return f"{self._split_folder(corpus, split)}/split.parquet"

    def overlap(self, corpus: str, split: SplitSettings | None) -> str:
        """JSON: how much held-out text the training text repeats."""
        return f"{self._split_folder(corpus, split)}/overlap.json"

    def dictionary(self, corpus: str, split: SplitSettings | None, part: str, design: str) -> str:
        """The word counts of one part of a split, each document pre-tokenised apart."""
        return f"{self._split_folder(corpus, split)}/{part}-{design}.npz"

    def units(self, corpus: str, split: SplitSettings | None, part: str) -> str:
        """JSON: the number of units in one part of a split."""
        return f"{self._split_folder(corpus, split)}/{part}-units.json"

    def shard_files(self, corpus: str, split: str, part: str, design: str) -> list[str]:
        """The word counts that add up to one part's."""
        size = sum(Path(file).stat().st_size for file in self.source_files(corpus))
        shards = self.config.shards or 1 + size // SHARD_BYTES
        return [self.path(f"corpora/{corpus}/{split}/{part}-{design}.shard{i}of{shards}.npz") for i in range(shards)]
