"""What is counted of one tokenizer on one language's text. Every metric follows from these counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mergelab.metrics.fidelity import Damage, damage
from mergelab.metrics.intervals import MOST_ROWS
from mergelab.tokenizer.encoders import ABSENT


@dataclass
class EncodingCounts:
    """The counts of the parts of a text add up to those of the whole."""

    topics: list[str]
    topic_tokens: np.ndarray
    topic_units: np.ndarray
    topic_lines: np.ndarray  # that are not empty
    token_counts: np.ndarray  # by id
    token_kinds: np.ndarray  # by id
    characters: Counter[str]
    decoded_characters: Counter[str]
    inside_clusters: int = 0  # token boundaries inside a grapheme cluster
    exact_lines: int = 0

    @classmethod
    def empty(cls, topics: list[str], token_kinds: np.ndarray) -> Self:
        tokens, units, lines = np.zeros((3, len(topics)), np.int64)
        return cls(
            topics, tokens, units, lines, np.zeros(len(token_kinds), np.int64), token_kinds, Counter(), Counter()
        )

    def add(self, part: Self, sign: int = 1, first_topic: int = 0) -> None:
        """Add a part's counts, or with the sign -1 take them away. Its topics are ours from `first_topic` on."""
        topics = slice(first_topic, first_topic + len(part.topics))
        self.topic_tokens[topics] += sign * part.topic_tokens
        self.topic_units[topics] += sign * part.topic_units
        self.topic_lines[topics] += sign * part.topic_lines
        combine = np.add if sign > 0 else np.subtract
        combine(self.token_counts, part.token_counts, out=self.token_counts)
        combine_characters = Counter.update if sign > 0 else Counter.subtract
        combine_characters(self.characters, part.characters)
        combine_characters(self.decoded_characters, part.decoded_characters)
        self.inside_clusters += sign * part.inside_clusters
        self.exact_lines += sign * part.exact_lines

    @property
    def tokens(self) -> int:
        return int(self.topic_tokens.sum())

    @property
    def units(self) -> int:
        return int(self.topic_units.sum())

    @property
    def lines(self) -> int:
        return int(self.topic_lines.sum())

    @property
    def bytes(self) -> int:
        return sum(len(character.encode()) * count for character, count in self.characters.items())

    @property
    def vocab_size(self) -> int:
        return int(np.count_nonzero(self.token_kinds != ABSENT))

    def tokens_of_kind(self, kind: int) -> int:
        return int(self.token_counts[self.token_kinds == kind].sum())

    @cached_property
    def damage(self) -> Damage:
        return damage(self.characters, self.decoded_characters)


def topic_table(topics: Mapping[str, Sequence[str]], values: Mapping[str, np.ndarray]) -> np.ndarray:
    """Each language's values for its topics as one table, with a row for each topic and a column for each language.

    Past MOST_ROWS, several topics share a row, as they would in a bootstrap.
    """
    names = sorted(set().union(*topics.values()))
    row_of = {topic: number % MOST_ROWS for number, topic in enumerate(names)}
    table = np.zeros((min(len(names), MOST_ROWS), len(topics)), next(iter(values.values())).dtype)
    for column, lang in enumerate(topics):
        np.add.at(table[:, column], [row_of[topic] for topic in topics[lang]], values[lang])
    return table


def by_topic(counts: Mapping[str, EncodingCounts], name: str) -> np.ndarray:
    """The `topic_table` of a count such as `topic_tokens`."""
    topics = {lang: counted.topics for lang, counted in counts.items()}
    return topic_table(topics, {lang: getattr(counted, name) for lang, counted in counts.items()})
