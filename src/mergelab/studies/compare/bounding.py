"""The job that proves how few tokens the training split can take."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.studies.compare.settings import Contestant
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bound.gaps import bound_text, why_unbounded


def _spans_words(pre_tokenizer: PreTokenizer) -> bool:
    """As a `superword` pattern does. Its lattices would hold nearly the whole text."""
    return len(pre_tokenizer.split(pre_tokenizer.prepare(b"two words"))) == 2


def bound_contestants(
    tokenizers: list[Path],
    corpus: Path,
    split: Path,
    contestants: dict[str, Contestant],
    languages: list[str] | None,
    threads: int,
) -> list[dict[str, object]]:
    """Tokenizers of one size, pattern and normalisation share a bound. `tokenizers` go with `contestants`."""
    groups: dict[tuple[int, PreTokenizer, str | None], dict[str, Tokenizer]] = {}
    for (name, contestant), tokenizer in zip(contestants.items(), map(load_tokenizer, tokenizers), strict=True):
        if tokenizer.pre_tokenizer and not why_unbounded(tokenizer) and not _spans_words(tokenizer.pre_tokenizer):
            size = contestant.vocab_size or tokenizer.vocab_size
            groups.setdefault((size, tokenizer.pre_tokenizer, tokenizer.normalization), {})[name] = tokenizer
    streams = Corpus(corpus, split, "train", languages).streams()
    return [bound_text(streams, *key, group, threads).model_dump() for key, group in groups.items()]
