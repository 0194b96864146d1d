"""The sentences that the command line and the report share."""

from mergelab.errors import listing
from mergelab.metrics.catalogue import MOST_LOST_TO_RANK
from mergelab.metrics.comparing import Comparison
from mergelab.metrics.efficiency import EfficiencyTable

RANKING_RULE = f"A tokenizer that loses over {MOST_LOST_TO_RANK:.1%} of a language's text is not ranked."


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


def unspaced_languages(table: EfficiencyTable) -> list[str]:
    return [lang for lang, costs in table.languages.items() if costs.without_spaces]


def unspaced_note(names: list[str]) -> list[str]:
    if not names:
        return []
    return [f"The text in {listing(names)} has few spaces, so its words are whole clauses. Compare it with no other."]
