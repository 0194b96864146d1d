"""Where a study's corpora, splits and word counts lie. All of it follows from the config and the list of its files.

A corpus is stored as shards. A piece is what one job of a later pass takes: a shard, or a share of a large one.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from mergelab.corpus.settings import Download
from mergelab.corpus.shards import Shard, plan_shards
from mergelab.counting.patterns import DESIGNS
from mergelab.fingerprint import digest_of
from mergelab.pipeline.config import Config
from mergelab.settings import SplitSettings
from mergelab.studies.study import Context, Counting, Joining, SplitCorpus

PIECE_BYTES = 1 << 30
DOWNLOAD_MB = 100  # a download's size is not known before it is fetched
PARTS = ("train", "validation", "test")


class Piece(NamedTuple):
    """A job reads it as `Corpus(shard, split, part, languages, share)`."""

    shard: str  # its file
    share: tuple[int, int]
    size_mb: float


def split_name(split: SplitSettings | None) -> str:
    """Studies with the same split share what follows from it."""
    if not split:
        return "whole"
    return f"{'hash-' if split.by == 'hash' else ''}seed{split.seed}-train{split.train}-validation{split.validation}"


def _counting_name(counting: Counting) -> str:
    name = f"{counting.part}-{counting.design or 'pattern'}"
    details = counting.languages and list(counting.languages), counting.pattern, counting.normalization
    return f"{name}-{digest_of(details)}" if any(details) else name


def _joining_name(joining: Joining) -> str:
    return f"{joining.part}-{digest_of(list(joining.languages))}" if joining.languages else joining.part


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
    def _texts(self) -> list[SplitCorpus]:
        studies = self.config.studies.values()
        texts = [text for study in studies for text in study.texts_read()]
        for study in studies:
            texts += [SplitCorpus(counting.corpus, counting.split) for counting in study.counts_needed()]
            texts += [SplitCorpus(joining.corpus, joining.split) for joining in study.texts_joined()]
        return texts

    @cached_property
    def splits(self) -> dict[str, SplitSettings | None]:
        """Every split that a section reads, by the name of its folder."""
        return {split_name(text.split): text.split for text in self._texts}

    @cached_property
    def countings(self) -> dict[tuple[str, str, str], Counting]:
        """By corpus, split and name: those that sections need, and the plain one of every part in every design."""
        plain = (Counting(*text, part, design=design) for text in self._texts for part in PARTS for design in DESIGNS)
        needed = (counting for study in self.config.studies.values() for counting in study.counts_needed())
        return {(one.corpus, split_name(one.split), _counting_name(one)): one for one in (*plain, *needed)}

    @cached_property
    def joinings(self) -> dict[tuple[str, str, str], Joining]:
        """By corpus, split and name."""
        needed = (joining for study in self.config.studies.values() for joining in study.texts_joined())
        return {(one.corpus, split_name(one.split), _joining_name(one)): one for one in needed}

    @cached_property
    def shards(self) -> dict[str, dict[str, Shard]]:
        """By corpus and name, in corpus order."""
        return {name: plan_shards(sources) for name, sources in self.context.corpora.items()}

    @cached_property
    def pieces(self) -> dict[str, dict[str, Piece]]:
        """By corpus and name, in corpus order. No document is in two."""
        return {corpus: self._pieces_of(corpus) for corpus in self.shards}

    def _pieces_of(self, corpus: str) -> dict[str, Piece]:
        pieces = {}
        for name, shard in self.shards[corpus].items():
            shares = 1 + shard.size // PIECE_BYTES
            if self.config.shards:
                shares = math.ceil(self.config.shards / len(self.shards[corpus]))
            for share in range(shares):
                size_mb = self.shard_mb(corpus, name) / shares
                pieces[f"{name}-{share + 1}of{shares}"] = Piece(self.shard(corpus, name), (share, shares), size_mb)
        return pieces

    def shard_mb(self, corpus: str, name: str) -> float:
        shard = self.shards[corpus][name]
        return shard.size / 2**20 + DOWNLOAD_MB * len(shard.downloads)

    def text_mb(self, corpus: str) -> float:
        """For `resources`: about how much text a corpus holds. Its own file is only a list of shards."""
        return sum(self.shard_mb(corpus, name) for name in self.shards[corpus])

    def download(self, download: Download) -> str:
        """The file that the `download` rule fetches."""
        return self.path(f"downloads/{download.sha256}")

    def shard(self, corpus: str, name: str) -> str:
        return self.path(f"corpora/{corpus}/shards/{name}.json")

    def corpus(self, name: str) -> str:
        """The file that `Corpus` opens."""
        return self.path(f"corpora/{name}/corpus.json")

    def corpus_summary(self, name: str) -> str:
        return self.path(f"corpora/{name}/summary.json")

    def _split_folder(self, corpus: str, split: SplitSettings | None) -> str:
        return self.path(f"corpora/{corpus}/{split_name(split)}")

    def split(self, corpus: str, split: SplitSettings | None) -> str:
        return f"{self._split_folder(corpus, split)}/split.parquet"

    def split_if_any(self, corpus: str, split: SplitSettings | None) -> list[str]:
        """For a job on a piece. Under `split: none` it needs no file, and so does not depend on the other pieces."""
        return [self.split(corpus, split)] if split else []

    def is_in_pieces(self, corpus: str) -> bool:
        return len(self.pieces[corpus]) > 1

    def heldout(self, corpus: str, split: SplitSettings | None) -> str:
        """In place of `corpus`, for a job that reads only validation or test text: the quickest file that has it."""
        if split and self.is_in_pieces(corpus):
            return f"{self._split_folder(corpus, split)}/heldout.json"
        return self.corpus(corpus)

    def line_hashes(self, corpus: str, split: SplitSettings | None) -> list[str]:
        """The files that `overlap.in_training_text` opens. There are none where nothing is held out."""
        return self.training_hashes(corpus, split) if split else []

    def training_hashes(self, corpus: str, split: SplitSettings | None) -> list[str]:
        """The same for any split, to set another corpus's held-out text against."""
        return [f"{self._split_folder(corpus, split)}/lines/{piece}.json" for piece in self.pieces[corpus]]

    def overlap(self, corpus: str, split: SplitSettings | None) -> str:
        """JSON: how much held-out text the training text repeats."""
        return f"{self._split_folder(corpus, split)}/overlap.json"

    def word_counts(self, counting: Counting) -> str:
        """The file that `load_word_counts` opens. A section lists `counting` in its `counts_needed`."""
        return f"{self._split_folder(counting.corpus, counting.split)}/counts/{_counting_name(counting)}/languages.json"

    def pooled_word_counts(self, counting: Counting) -> str:
        """The same for all its languages together, which `WordCounts.load` opens."""
        return f"{self._split_folder(counting.corpus, counting.split)}/counts/{_counting_name(counting)}/pooled.npz"

    def joined_text(self, joining: Joining) -> str:
        """JSON that names each language's file. A section lists `joining` in its `texts_joined`."""
        return f"{self._split_folder(joining.corpus, joining.split)}/joined/{_joining_name(joining)}/index.json"

    def dictionary(self, corpus: str, split: SplitSettings | None, part: str, design: str) -> str:
        """The pooled word counts of a whole part, which need no `counts_needed`."""
        return self.pooled_word_counts(Counting(corpus, split, part, design=design))

    def units(self, corpus: str, split: SplitSettings | None, part: str) -> list[str]:
        """JSON for each piece: how many units it has in one part of a split."""
        return [f"{self._split_folder(corpus, split)}/units/{part}/{piece}.json" for piece in self.pieces[corpus]]
