"""Dividing a corpus by topic. A topic is in the same part in every language.

Languages that share topics form a family, and each family's topics are shuffled and divided on their own. So parallel
text is one shuffle, and a language that shares nothing gets its exact share of each part, however small it is.
"""

import random
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.arrays import single, to_numpy
from mergelab.corpus.store import PARTS, Corpus, write_split
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.limits import MAX_SHUFFLED_TOPICS
from mergelab.settings import SplitSettings

TOLERANCE = 0.1  # how far a language's share of a part may stray, where it has only some of its family's topics
Quota = Callable[[int, int], int]  # how many to choose, given all the topics and those of them still to be had


class Topics(NamedTuple):
    """Topics are numbered in the sorted order of their names."""

    total: int
    by_language: list[np.ndarray]
    by_row_group: list[np.ndarray]  # the number of each of a row group's distinct topics


def _fraction(share: float, topics: int) -> Fraction:
    return Fraction(share, topics) if isinstance(share, int) else Fraction(str(share))  # 0.29 * 100 is 28.99 in floats


def _too_few(name: str, topics: int, part: str, train: float, validation: float) -> InputError:
    return InputError(
        f"the corpus '{name}' has {topics} topic(s), which leaves none for the {part} split (train {train}, "
        f"validation {validation}). Give it more topics ('documents: lines' makes one of each line of a text "
        "file), change 'split', or write 'split: none'."
    )


def part_sizes(topics: int, train: float, validation: float, name: str) -> list[int]:
    sizes = [int(_fraction(share, topics) * topics) for share in (train, validation)]
    sizes.append(topics - sum(sizes))
    for part, size, wanted in zip(PARTS, sizes, (True, validation > 0, True), strict=True):
        if wanted and size <= 0:
            raise _too_few(name, topics, part, train, validation)
    return sizes


def _distinct(numbers: np.ndarray) -> np.ndarray:
    """In sorted order. `np.unique` builds a hash table, which takes ten times the memory."""
    numbers = np.sort(numbers)
    return numbers[np.concatenate([[True], numbers[1:] != numbers[:-1]])[: len(numbers)]]


def _labels(corpus: Corpus) -> Iterator[tuple[pa.DictionaryArray, pa.DictionaryArray]]:
    for table in corpus.tables(["lang", "topic"]):
        yield single(table["lang"]), single(table["topic"]).dictionary_encode()


def _read_topics(name: str, corpus: Corpus) -> Topics:
    names: list[pa.Array] = []
    places: defaultdict[str, list[np.ndarray]] = defaultdict(list)  # where each language's topics are in `names`
    total = 0
    for langs, topics in _labels(corpus):
        count = len(topics.dictionary)
        pairs = _distinct(to_numpy(langs.indices).astype(np.int64) * count + to_numpy(topics.indices))
        bounds = np.searchsorted(pairs, np.arange(1, len(langs.dictionary)) * count)
        for lang, own in zip(langs.dictionary.to_pylist(), np.split(pairs, bounds), strict=True):
            places[lang.lower()].append((total + own % count).astype(np.int32))
        names.append(topics.dictionary)
        if (total := total + count) > MAX_SHUFFLED_TOPICS:
            raise InputError(
                f"the corpus '{name}' has over {MAX_SHUFFLED_TOPICS:,} topics, which is too many to shuffle. Write "
                "'by: hash' under 'split', or name a column of topics under 'columns.topic'."
            )
    ends = np.cumsum([len(own) for own in names])
    numbers = to_numpy(pc.rank(pa.chunked_array(names), tiebreaker="dense")).astype(np.int32)  # by code point
    numbers -= 1
    names.clear()
    pa.default_memory_pool().release_unused()
    by_language = [_distinct(numbers[np.concatenate(places.pop(lang))]) for lang in sorted(places)]
    return Topics(int(numbers.max()) + 1, by_language, np.split(numbers, ends[:-1]))


def _families(topics: Topics) -> list[np.ndarray]:
    """The topics of each set of languages that are linked by sharing topics."""
    family_of_language = np.arange(len(topics.by_language), dtype=np.int32)
    last_language = np.full(topics.total, -1, np.int32)
    for language, own in enumerate(topics.by_language):
        sharing = _distinct(last_language[own])
        family_of_language[np.isin(family_of_language, family_of_language[sharing[sharing >= 0]])] = language
        last_language[own] = language
    family = family_of_language[last_language]
    return [np.flatnonzero(family == number).astype(np.int32) for number in _distinct(family_of_language)]


def _shuffled(count: int, seed: int) -> np.ndarray:
    order = array("i", range(count))
    random.Random(seed).shuffle(order)
    return np.frombuffer(order, np.int32)


def _choose(
    pool: np.ndarray, quota: Quota, families: Sequence[np.ndarray], languages: Sequence[np.ndarray]
) -> np.ndarray:
    """Mark the first topics of each family that are in the `pool`. Families and languages are in shuffled order.

    A language that has only some of its family's topics can by chance get all or none, or far from its quota. Then it
    is dealt its topics afresh, but for those that a smaller language has settled.
    """
    chosen, settled = np.zeros((2, len(pool)), bool)
    for family in families:
        candidates = family[pool[family]]
        chosen[candidates[: quota(len(family), len(candidates))]] = True
    for own in sorted(languages, key=len):
        candidates = own[pool[own]]
        wanted, got = quota(len(own), len(candidates)), int(chosen[candidates].sum())
        if got in (0, len(candidates)) or abs(got - wanted) > TOLERANCE * len(own):
            free = candidates[~settled[candidates]]
            chosen[free] = np.arange(len(free)) < wanted - (chosen & settled)[candidates].sum()
        settled[candidates] = True
    return chosen


def _divide(name: str, topics: Topics, seed: int, train: float, validation: float) -> tuple[np.ndarray, np.ndarray]:
    """Each topic's part and rank. The training topics do not depend on `validation`."""
    part_sizes(topics.total, train, validation, name)
    families = [family[_shuffled(len(family), seed)] for family in _families(topics)]
    ranks = np.empty(topics.total, np.int32)
    ranks[np.concatenate(families)] = np.arange(topics.total, dtype=np.int32)
    languages = [own[np.argsort(ranks[own])] for own in topics.by_language]

    def train_quota(total: int, _left: int) -> int:
        return max(int(_fraction(train, topics.total) * total), 1)

    def validation_quota(total: int, left: int) -> int:
        wanted = max(int(_fraction(validation, topics.total) * total), 1) if validation else 0
        return min(wanted, max(left - 1, 0))

    parts = np.full(topics.total, PARTS.index("test"), np.int8)
    for number, quota in enumerate((train_quota, validation_quota)):
        parts[_choose(parts == PARTS.index("test"), quota, families, languages)] = number
    for part in ("validation", "test") if validation else ("test",):
        if PARTS.index(part) not in parts:
            raise _too_few(name, max(map(len, languages)), part, train, validation)
    return parts, ranks


def split_corpus(name: str, path: PathLike, split: PathLike, settings: SplitSettings | None) -> None:
    """Write the split. Without `settings` all topics are for training, in sorted order."""
    settings = SplitSettings.model_validate(settings) if settings else None
    if settings and settings.by == "hash":
        write_split(split, settings.model_dump(), [])
        return
    corpus = Corpus(path)
    topics = _read_topics(name, corpus)
    if settings:
        parts, ranks = _divide(name, topics, settings.seed, settings.train, settings.validation)
    else:
        parts, ranks = np.zeros(topics.total, np.int8), np.arange(topics.total, dtype=np.int32)
    first_groups, groups = {}, 0
    for shard in corpus.shard_files:
        first_groups[shard.name] = groups
        groups += pq.read_metadata(shard).num_row_groups
    pairs = zip(topics.by_row_group, _labels(corpus), strict=True)
    rows = (numbers[to_numpy(row_topics.indices)] for numbers, (_, row_topics) in pairs)
    write_split(split, {"first_groups": first_groups}, ((parts[row], ranks[row].astype(np.int64)) for row in rows))
