"""The jobs that measure one tokenizer. A small corpus takes `measure_whole` alone, and a large one the other four."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from mergelab.corpus.store import Corpus
from mergelab.files import atomic, write_json
from mergelab.metrics.assessing import Assessed, Assessment, BigramResult, assess, assess_counts
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.runs import merged_runs, write_run
from mergelab.metrics.bigram.scoring import topic_bits
from mergelab.metrics.counts import EncodingCounts
from mergelab.metrics.encoding import count_encoding
from mergelab.studies.compare.texts import read_test_text
from mergelab.tokenizer.loading import load_tokenizer


def _save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with atomic(path) as partial:
        np.savez_compressed(partial, allow_pickle=False, **arrays)


def _save(assessed: Assessed, figures: Path) -> None:
    costs = assessed._asdict()
    write_json(figures, costs.pop("figures"))
    _save_arrays(figures.with_name("by-topic.npz"), costs)


def read_assessed(figures: Path) -> Assessed:
    with np.load(figures.with_name("by-topic.npz")) as costs:
        return Assessed(Assessment.read(figures), **costs)


def measure_whole(
    tokenizer: Path,
    text: Path,
    listing: Path,
    split: Path,
    languages: list[str] | None,
    reference: str | None,
    seed: int,
    figures: Path,
) -> None:
    training = Corpus(listing, split, "train", languages).streams()
    _save(assess(load_tokenizer(tokenizer), read_test_text(text), training, reference, seed), figures)


def count_piece_pairs(
    tokenizer: Path, shard: Path, split: Path, share: tuple[int, int], languages: list[str] | None, pairs: Path
) -> None:
    training = Corpus(shard, split, "train", languages, share).streams()
    write_run(count_pairs(load_tokenizer(tokenizer), training), pairs)


def fit_from_pieces(tokenizer: Path, pieces: list[Path], bigram: Path) -> None:
    fit_bigram(merged_runs(pieces), load_tokenizer(tokenizer).table.kinds, bigram)


def measure_share(tokenizer: Path, text: Path, bigram: Path, share: int, shares: int, counts: Path) -> None:
    """Count and score one share of each language's windows."""
    loaded, model = load_tokenizer(tokenizer), BigramModel.load(bigram)
    arrays: dict[str, np.ndarray] = {}
    for number, joined in enumerate(read_test_text(text).values()):
        own = (share + number) % shares  # or the first job would get every short language
        found = count_encoding(loaded, joined, own, shares).arrays()
        found["bits"] = topic_bits(model, loaded, joined, own, shares)
        arrays |= {f"{number}.{name}": array for name, array in found.items()}
    _save_arrays(counts, arrays)


def add_shares(
    tokenizer: Path, text: Path, bigram: Path, counts: list[Path], reference: str | None, seed: int, figures: Path
) -> None:
    loaded, texts = load_tokenizer(tokenizer), read_test_text(text)
    totals = {lang: EncodingCounts.empty(joined.topics, loaded.table.kinds) for lang, joined in texts.items()}
    bits = {lang: np.zeros(len(joined.topics)) for lang, joined in texts.items()}
    for path in counts:
        by_language: defaultdict[int, dict[str, np.ndarray]] = defaultdict(dict)
        with np.load(path) as arrays:
            for key, array in arrays.items():
                number, name = key.split(".")
                by_language[int(number)][name] = array
        for lang, found in zip(texts, by_language.values(), strict=True):
            bits[lang] += found.pop("bits")
            totals[lang].add(EncodingCounts.from_arrays(found, texts[lang].topics, loaded.table.kinds))
    scored = BigramResult(bits, BigramModel.load(bigram).tables.token_counts)
    _save(assess_counts(loaded, texts, totals, scored, reference, seed), figures)
