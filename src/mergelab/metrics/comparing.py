"""Setting tokenizers against each other by one cost, such as tokens or bits, on the same topics."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np

from mergelab.errors import listing
from mergelab.metrics.intervals import (
    Estimate,
    mixed_estimates,
    over_seeds,
    ratio_estimates,
    seeded_estimates,
    too_few_topics,
)
from mergelab.records import Record


class CostPerByte(Record):
    overall: Estimate
    """The cost of all languages' text over its bytes."""
    by_language: dict[str, Estimate]


class Difference(Record):
    """How much more one tokenizer costs than another, as a share of the other's cost. Below 0 it is the cheaper."""

    tokenizer: str
    against: str
    overall: Estimate
    by_language: dict[str, Estimate] = {}
    """Only against the first tokenizer that is compared."""


class Comparison(Record):
    per_byte: dict[str, CostPerByte]
    """By tokenizer."""
    left_out: list[str]
    """The tokenizers that lose too much of the text to be compared."""
    differences: list[Difference]
    """Each tokenizer against each earlier one. Each interval is a 95% interval on its own."""
    winner: str | None
    """The tokenizer that is shown to cost less than every other, if one is."""
    loser: str | None
    """The tokenizer that is shown to cost more than every other, if one is."""
    no_intervals_because: str | None

    def ranked(self) -> list[str]:
        """The compared tokenizers, from the cheapest."""
        compared = (name for name in self.per_byte if name not in self.left_out)
        return sorted(compared, key=lambda name: self.per_byte[name].overall.mean)

    def difference(self, name: str, against: str) -> Estimate:
        """How much more `name` costs than `against`, as a share of the cost of `against`."""
        found = {(each.tokenizer, each.against): each.overall for each in self.differences}
        return found[name, against] if (name, against) in found else found[against, name].reversed()

    def tied_with(self, name: str) -> list[str]:
        """The others that are not shown to cost more than `name`, from the cheapest."""
        return [other for other in self.ranked() if other != name and not self.difference(other, name).shown_above_zero]


def _overall(
    costs: Mapping[str, np.ndarray], sizes: np.ndarray, pairs: Sequence[tuple[str, str]], seed: int
) -> tuple[list[Estimate], list[Estimate]]:
    """Each tokenizer's cost per byte over all languages, and each pair's difference."""
    names, stacked = list(costs), np.array(list(costs.values()))
    places = [(names.index(name), names.index(against)) for name, against in pairs]
    if stacked.ndim == 3:
        return mixed_estimates(stacked, sizes, places, seed)
    per_byte, differences = mixed_estimates(stacked.mean(axis=1), sizes, places, seed)
    by_seed = stacked.sum(axis=(2, 3)) / sizes.sum()
    changes = [(by_seed[own] - by_seed[other]) / by_seed[other].mean() for own, other in places]
    return list(map(over_seeds, per_byte, by_seed)), list(map(over_seeds, differences, changes))


def _shown_apart(differences: Sequence[Difference], name: str, cheaper: bool) -> bool:
    """Whether `name` is shown to be cheaper, or else dearer, than each tokenizer that it is set against."""
    for difference in differences:
        if name in (difference.tokenizer, difference.against):
            wanted_below_zero = cheaper == (name == difference.tokenizer)
            estimate = difference.overall
            if not (estimate.shown_below_zero if wanted_below_zero else estimate.shown_above_zero):
                return False
    return bool(differences)


def compare_costs(
    costs: Mapping[str, np.ndarray],
    sizes: np.ndarray,
    languages: Sequence[str],
    left_out: Collection[str],
    seed: int,
    weights: Mapping[str, float] | None = None,
) -> Comparison:
    """`sizes` has the bytes by topic and language, and `costs` each tokenizer's cost in the same shape.

    Costs that depend on a training seed have the seed as one more axis in front. Equal seeds are paired. In overall
    figures, a language counts as much as its `weights` say, or else as its bytes.
    """
    if weights:
        shares = np.array([weights[lang] for lang in languages], float)
        scales = (shares / shares.sum()) / (sizes.sum(axis=0) / sizes.sum())
        costs, sizes = {name: cost * scales for name, cost in costs.items()}, sizes * scales
    first_costs = next(iter(costs.values()))
    is_seeded = first_costs.ndim == 3
    estimates = seeded_estimates if is_seeded else ratio_estimates
    compared = [name for name in costs if name not in left_out]
    pairs = [(name, against) for against, name in combinations(compared, 2)]
    overall_costs, overall_differences = _overall(costs, sizes, pairs, seed)

    def by_language(numerators: np.ndarray, denominators: np.ndarray) -> dict[str, Estimate]:
        return dict(zip(languages, estimates(numerators, denominators, seed), strict=True))

    per_byte = {
        name: CostPerByte(overall=overall, by_language=by_language(cost, sizes))
        for (name, cost), overall in zip(costs.items(), overall_costs, strict=True)
    }
    differences = []
    for (name, against), overall in zip(pairs, overall_differences, strict=True):
        differences.append(Difference(tokenizer=name, against=against, overall=overall))
        if against == compared[0]:
            base = costs[against].mean(axis=0) if is_seeded else costs[against]
            differences[-1].by_language = by_language(costs[name] - costs[against], base)

    one_seed = "one seed does not show how seeds vary" if is_seeded and len(first_costs) == 1 else None
    return Comparison(
        per_byte=per_byte,
        left_out=[name for name in costs if name in left_out],
        differences=differences,
        winner=next((name for name in compared if _shown_apart(differences, name, cheaper=True)), None),
        loser=next((name for name in compared if _shown_apart(differences, name, cheaper=False)), None),
        no_intervals_because=too_few_topics(sizes.sum(axis=1)) or one_seed,
    )


def verdict(comparison: Comparison, cost: str) -> str:
    """What a comparison shows, and no more. `cost` is a plural, such as "tokens"."""
    compared = [name for name in comparison.per_byte if name not in comparison.left_out]
    if len(compared) < 2:
        return f"Fewer than two tokenizers can be compared by {cost}."
    if comparison.no_intervals_because:
        return f"No difference in {cost} can be shown: {comparison.no_intervals_because}."
    if comparison.winner:
        margin = _closest(comparison, comparison.winner)
        return f"{comparison.winner} is shown to be best by {cost}: {margin}."
    if len(compared) == 2:
        return f"No difference in {cost} is shown between {compared[0]} and {compared[1]}."
    most = f", but {comparison.loser} is shown to be worst" if comparison.loser else ""
    return f"No tokenizer is shown to be best by {cost}{most}."


def _closest(comparison: Comparison, winner: str) -> str:
    """The winner's difference from the runner-up, in the direction in which the findings have it."""
    own = [each for each in comparison.differences if winner in (each.tokenizer, each.against)]
    closest = min(own, key=lambda each: abs(each.overall.mean))
    low, high = sorted([abs(closest.overall.lower or 0), abs(closest.overall.upper or 0)])
    size = f"{abs(closest.overall.mean):.2%}"
    interval = f"(95% interval {low:.2%} to {high:.2%})"
    if closest.tokenizer == winner:
        return f"it needs {size} fewer than the next, {closest.against} {interval}"
    return f"the next, {closest.tokenizer}, needs {size} more {interval}"


def left_out_note(comparison: Comparison, cost: str) -> list[str]:
    if not comparison.left_out:
        return []
    return [f"Left out of the comparison by {cost}, for losing text: {listing(comparison.left_out)}."]
