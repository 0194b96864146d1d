"""What a tokenizer costs each language on held-out topics, by the cost that a balanced tokenizer is chosen on.

A cost is a language's tokens over a denominator: its lines, or its tokens under a tokenizer of its own. Tables have a
row for each topic, with its translations, and a column for each language.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES
from mergelab.corpus.scanning import NEWLINE
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import JoinedText
from mergelab.metrics.bigram.scoring import topic_bytes
from mergelab.metrics.counts import EncodingCounts, topic_table
from mergelab.metrics.encoding import count_encoding
from mergelab.metrics.intervals import ratio_estimates, worst_estimate
from mergelab.records import HeldoutOverlap
from mergelab.studies.shared.findings import LanguageCosts
from mergelab.studies.shared.joining_jobs import common_names, read_text
from mergelab.studies.shared.training_jobs import training_text
from mergelab.trainers.balancing.costs import choose_cost, each_alone
from mergelab.trainers.balancing.record import CostChoice, CostUsed
from mergelab.trainers.balancing.validation import unseen_validation
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions

MOST_REPEATED = 0.2  # of held-out bytes. Where training text repeats more, no difference is shown


class Denominators(CostUsed):
    languages: dict[str, list[str]]  # by part: those that it and the training text both have
    tables: dict[str, list[list[int]]]  # by part. A topic that is not compared has a row of zeros

    @property
    def used(self) -> CostUsed:
        return CostUsed(**self.model_dump(include=set(CostUsed.model_fields)))

    def table(self, part: str) -> np.ndarray:
        return np.array(self.tables[part], np.int64)

    def tokens(self, part: str, counts: Mapping[str, EncodingCounts]) -> np.ndarray:
        """A tokenizer's tokens in the topics that are compared."""
        own = {lang: counts[lang] for lang in self.languages[part]}
        table = _table(own, {lang: counted.topic_tokens for lang, counted in own.items()})
        return table * self.table(part).any(axis=1, keepdims=True)


def _table(texts: Mapping[str, JoinedText | EncodingCounts], by_topic: Mapping[str, np.ndarray]) -> np.ndarray:
    names = common_names([text.topics for text in texts.values()])
    return topic_table(dict(zip(texts, names, strict=True)), by_topic)


def lines_by_topic(text: JoinedText) -> np.ndarray:
    """Those that are not empty."""
    data, starts = np.frombuffer(text.data, np.uint8), np.array(text.starts)
    lines = np.zeros(len(text.topics), np.int64)
    for start in range(0, len(data), BLOCK_BYTES):
        is_newline = np.append(not start or data[start - 1] == NEWLINE, data[start : start + BLOCK_BYTES] == NEWLINE)
        line_starts = start + np.flatnonzero(is_newline[:-1] & ~is_newline[1:])
        np.add.at(lines, np.searchsorted(starts, line_starts, side="right") - 1, 1)
    return lines


def find_denominators(
    counts: Path,
    corpus: Path,
    split: Path,
    heldout: Path,
    line_hashes: list[Path],
    texts: list[Path],
    parts: list[str],
    method: str,
    cost: CostChoice,
    options: TrainingOptions,
    threads: int,
) -> Denominators:
    """`texts` go with `parts`."""
    languages, training = training_text(counts, Corpus(corpus, split), method)
    validation = unseen_validation(Corpus(corpus, split), languages, heldout, line_hashes)
    used = choose_cost(cost, validation)
    joined = {
        part: {lang: text for lang, text in read_text(index).items() if lang in languages}
        for part, index in zip(parts, texts, strict=True)
    }
    by_topic: dict[str, dict[str, np.ndarray]] = {part: {} for part in parts}
    for lang, alone in zip(languages, each_alone(training), strict=True):
        own = train(method, alone, replace(options, threads=threads)) if used.cost == "overhead" else None
        if own and len(own) < options.vocab_size:
            used.short_references[lang] = len(own)
        for part in parts:
            if text := joined[part].get(lang):
                counted = own and count_encoding(own, text, threads=threads, joined=False)
                by_topic[part][lang] = counted.topic_tokens if counted else lines_by_topic(text)
    tables = {part: _table(joined[part], by_topic[part]) for part in parts}
    if used.cost == "tokens_per_line" and not validation.not_parallel_because:
        for table in tables.values():
            table[np.ptp(table, axis=1) > 0] = 0  # only a translated topic says the same in every language
    return Denominators(
        **dict(used),
        languages={part: list(joined[part]) for part in parts},
        tables={part: table.tolist() for part, table in tables.items()},
    )


def language_costs(languages: Sequence[str], tokens: np.ndarray, denominators: np.ndarray, seed: int) -> LanguageCosts:
    costs = dict(zip(languages, ratio_estimates(tokens, denominators, seed), strict=True))
    for cost in costs.values():
        cost.lower = cost.lower and max(cost.lower, 0)
    return LanguageCosts(
        by_language=costs,
        worst_language=max(costs, key=lambda lang: costs[lang].mean),
        worst=worst_estimate(tokens, denominators, seed),
        mean=sum(cost.mean for cost in costs.values()) / len(costs),
    )


def repeated_share(overlap: HeldoutOverlap, part: str, texts: Mapping[str, JoinedText]) -> float:
    """The share of the bytes of a part's `texts` that training text repeats, line for line."""
    shares = {lang.lower(): lines.share_of_bytes for lang, lines in overlap.get(part, {}).items()}
    sizes = {lang.lower(): int(topic_bytes(text).sum()) for lang, text in texts.items()}
    return sum(shares.get(lang, 0) * size for lang, size in sizes.items()) / sum(sizes.values())
