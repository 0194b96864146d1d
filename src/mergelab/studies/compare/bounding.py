"""The job that proves how few tokens the training split can take."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.counting.clauses import CLAUSE_PATTERNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.studies.compare.settings import Contestant
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bound.gaps import bound_text, why_unbounded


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
        pre_tokenizer = tokenizer.pre_tokenizer
        # The lattices of `superword`'s clauses would hold nearly the whole text.
        if pre_tokenizer and pre_tokenizer.pattern not in CLAUSE_PATTERNS and not why_unbounded(tokenizer):
            size = contestant.vocab_size or tokenizer.vocab_size
            groups.setdefault((size, pre_tokenizer, tokenizer.normalization), {})[name] = tokenizer
    streams = Corpus(corpus, split, "train", languages).streams()
    return [bound_text(streams, *key, group, threads).model_dump() for key, group in groups.items()]
