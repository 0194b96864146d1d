"""Checks on the config alone that no tokenizer is measured on its own training text."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mergelab.corpus.patterns import find_files
from mergelab.settings import SplitSettings
from mergelab.tokenizer.specs import OWN_MODEL

if TYPE_CHECKING:
    from mergelab.pipeline.config import Config


class SplitCorpus(NamedTuple):
    corpus: str
    split: SplitSettings | None


def _files(config: "Config", corpus: str) -> set[object]:
    files: set[object] = set()
    for source in config.corpora[corpus]:
        if source.download:
            files.add((source.download.sha256, source.path))
        else:
            files.update(Path(match.path).resolve() for match in find_files(source.path, source.languages))
    return files


def share_text(config: "Config", one: str, other: str) -> bool:
    return one == other or bool(_files(config, one) & _files(config, other))


def holds_out(config: "Config", trained: SplitCorpus, measured: SplitCorpus) -> bool:
    """Whether the training split of `trained` is sure to lack the topics that `measured` holds out."""
    if trained.corpus == measured.corpus and trained.split and measured.split:
        return (trained.split.seed, trained.split.train) == (measured.split.seed, measured.split.train)
    return not share_text(config, trained.corpus, measured.corpus)


def check_baselines(config: "Config", baselines: list[str], corpus: str, split: SplitSettings | None) -> None:
    """Refuse a `sentencepiece` baseline that would train on the topics that the fairness study holds out."""
    if OWN_MODEL not in baselines:
        return
    if not (own := config.sentencepiece):
        raise ValueError(f"fairness.baselines lists '{OWN_MODEL}', so add a section '{OWN_MODEL}' to train it")
    if split and not holds_out(config, SplitCorpus(own.corpus, own.split), SplitCorpus(corpus, split)):
        raise ValueError(
            f"the baseline '{OWN_MODEL}' would train on topics that the fairness study holds out. Give both sections "
            f"the corpus '{corpus}' and the same split, or train it on other files"
        )
