"""The recommendation: chosen on the validation topics, and then measured on the test topics.

A larger vocabulary nearly always wins, so only contestants of one size are rivals, and the best of the largest size is
recommended. Nothing that is found on the test topics goes into the choice, or its test figures would flatter it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

import numpy as np

from mergelab.metrics.assessing import Assessed
from mergelab.metrics.comparing import Comparison, compare_costs
from mergelab.metrics.intervals import Estimate, too_few_topics, worst_difference
from mergelab.studies.compare.findings import Choice, Standing
from mergelab.studies.compare.settings import Contestant
from mergelab.studies.shared.costs import MOST_REPEATED
from mergelab.studies.shared.recipes import Criterion
from mergelab.trainers.balancing.record import CostUsed

Measure = Literal["tokens", "bigram", "transformer", "worst_language"]


class Ranking(NamedTuple):
    figures: dict[str, float]  # by tokenizer, from the best
    difference: Callable[[str, str], Estimate]  # the share by which the first tokenizer's figure exceeds the second's
    no_intervals_because: str | None


@dataclass(frozen=True)
class MeasuredPart:
    """The validation or the test topics. Mappings are by tokenizer, and tables by topic and language."""

    name: str
    assessed: Mapping[str, Assessed]
    transformer_bits: Mapping[str, np.ndarray]  # with the seed as one more axis in front
    cost_tokens: Mapping[str, np.ndarray]
    denominators: np.ndarray | None
    repeated: Mapping[str, float]  # the share of the bytes that a tokenizer's own training text repeats
    repeated_by_split: float  # the same for the training split, which the language models learn
    weights: Mapping[str, float] | None
    seed: int

    def compare(self, measure: Measure, names: Sequence[str], left_out: Sequence[str] = ()) -> Comparison:
        tables = {
            "tokens": {name: each.tokens for name, each in self.assessed.items()},
            "bigram": {name: np.asarray(each.bigram_bits) for name, each in self.assessed.items()},
            "transformer": self.transformer_bits,
        }[measure]
        first = self.assessed[names[0]]
        costs = {name: tables[name] for name in names}
        return compare_costs(costs, first.sizes, list(first.figures.fertility), left_out, self.seed, self.weights)

    def rank(self, measure: Measure, names: Sequence[str]) -> Ranking:
        """On a tie, the first stays ahead."""
        if measure != "worst_language":
            comparison = self.compare(measure, names)
            figures = {name: comparison.per_byte[name].overall.mean for name in comparison.ranked()}
            return Ranking(figures, comparison.difference, comparison.no_intervals_because)
        tokens, denominators = self.cost_tokens, np.asarray(self.denominators)
        worst = {name: float((tokens[name].sum(axis=0) / denominators.sum(axis=0)).max()) for name in names}
        return Ranking(
            dict(sorted(worst.items(), key=lambda item: item[1])),
            lambda name, against: worst_difference(tokens[name], tokens[against], denominators, self.seed),
            next(filter(None, map(too_few_topics, denominators.T)), None),
        )

    def leak(self, names: Sequence[str]) -> str | None:
        """Why these topics can show no difference among some tokenizers: training text repeats too much of them."""
        if self.repeated_by_split > MOST_REPEATED:
            return f"the training topics repeat {self.repeated_by_split:.0%} of the {self.name} text"
        for name in names:
            if (share := self.repeated.get(name, 0)) > MOST_REPEATED:
                return f"the training text of {name} repeats {share:.0%} of the {self.name} text"
        return None

    @property
    def is_undertrained(self) -> bool:
        """Whether some tokenizer's transformers need as many bits as its bigram model."""
        return any(
            bits.mean(axis=0).sum() >= np.asarray(self.assessed[name].bigram_bits).sum()
            for name, bits in self.transformer_bits.items()
        )


def barred_from_choice(validation: MeasuredPart) -> dict[str, str]:
    """A tokenizer that has seen the validation text is barred only if some other has not."""
    losing = [name for name, each in validation.assessed.items() if not each.figures.fidelity.gives_text_back]
    leaks = {name: leak for name in validation.assessed if name not in losing and (leak := validation.leak([name]))}
    barred = dict.fromkeys(losing, "it does not give the text back")
    return barred | leaks if len(barred) + len(leaks) < len(validation.assessed) else barred


def _measure_of(by: Criterion, validation: MeasuredPart) -> Measure:
    if by != "bits_per_byte":
        return by
    return "transformer" if validation.transformer_bits and not validation.is_undertrained else "bigram"


def choose(
    contestants: Mapping[str, Contestant],
    by: Criterion,
    cost: CostUsed | None,
    validation: MeasuredPart,
    test: MeasuredPart,
) -> Choice | None:
    """None if every contestant is barred."""
    barred, measure = barred_from_choice(validation), _measure_of(by, validation)
    by_size: dict[int, list[str]] = {}
    for name, contestant in contestants.items():
        if name not in barred:
            by_size.setdefault(contestant.vocab_size or validation.assessed[name].figures.vocab, []).append(name)
    if not by_size:
        return None
    rankings = {size: validation.rank(measure, by_size[size]) for size in sorted(by_size, reverse=True)}
    largest = rankings[max(by_size)]
    leader, *rivals = largest.figures
    leak = validation.leak([leader, *rivals])
    tied_with = [rival for rival in rivals if leak or not largest.difference(rival, leader).shown_above_zero]

    standings = {}
    can_be_tested = measure != "worst_language" or np.any(test.denominators)  # parallel text needs a translated topic
    for size, ranking in rankings.items():
        tested = test.rank(measure, by_size[size]) if can_be_tested else None
        for name, figure in ranking.figures.items():
            standings[name] = Standing(size=size, validation=figure, test=tested.figures[name] if tested else None)
            if tested and name in rivals:
                lead = tested.difference(leader, name)
                standings[name].lead_on_test = Estimate(mean=lead.mean) if test.leak([leader, name]) else lead
    return Choice(
        name=leader,
        folder=str(PurePosixPath(contestants[leader].file).parent),
        by=by,
        tied_with=tied_with,
        model=measure if measure in ("bigram", "transformer") else None,
        cost=cost,
        standings=standings,
        barred=barred,
        no_intervals_because=leak or largest.no_intervals_because,
    )
