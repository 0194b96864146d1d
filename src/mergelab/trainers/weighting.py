"""Training with any method on several languages, at given weights or balanced. Recipes and commands share this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from mergelab.corpus.blocks import TextStream
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError, listing
from mergelab.languages import spelled_as
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText
from mergelab.trainers.shortfall import why_short

if TYPE_CHECKING:
    from mergelab.trainers.balancing.record import BalancedFit, CostChoice
    from mergelab.trainers.balancing.validation import ValidationText

BALANCED = "balanced"
LARGEST_WEIGHT = 1e12


class Trained(NamedTuple):
    tokenizer: Tokenizer
    shortfall: str | None = None  # why it has fewer tokens than were asked for
    balancing: "BalancedFit | None" = None


def weights_in_order(weights: Mapping[str, float], languages: Sequence[str]) -> list[Fraction]:
    """Each language's weight, which is 1 unless it is listed."""
    if not isinstance(weights, Mapping):
        raise InputError(f"the weights are {weights!r}. Give a number for each language's code, or '{BALANCED}'.")
    exact = dict.fromkeys(languages, Fraction(1))
    for code, weight in weights.items():
        lang = spelled_as(str(code), languages)
        if lang not in exact:
            raise InputError(
                f"there is a weight for '{code}', but the training text is in {listing(languages, 30)}. "
                "Correct the code, or leave it out."
            )
        if not isinstance(weight, Real) or not 0 < weight <= LARGEST_WEIGHT or round(weight, 3) != weight:
            raise InputError(f"the weight of '{code}' is {weight!r}. Give a positive number of up to three decimals.")
        exact[lang] = Fraction(str(float(weight)))
    return list(exact.values())


def train_languages(
    method: str,
    counts: Mapping[str, WordCounts],
    streams: Mapping[str, Sequence[TextStream]],
    weights: Mapping[str, float] | str,
    options: TrainingOptions,
    validation: Callable[[list[str]], "ValidationText"],
    cost: "CostChoice" = "auto",
) -> Trained:
    """`streams` may be empty unless the method reads text. `validation` is called only for balanced weights."""
    languages = list(counts)
    text = TrainingText(list(counts.values()), streams=[streams[lang] for lang in languages] if streams else ())
    balancing = None
    if isinstance(weights, str) and weights == BALANCED:
        from mergelab.trainers.balancing.search import train_balanced

        tokenizer, _, balancing = train_balanced(method, text, validation(languages), options, cost)
    else:
        exact = weights_in_order(weights, languages)  # type: ignore[arg-type]
        scale = lcm(*(weight.denominator for weight in exact))  # trainers take whole numbers
        text = replace(text, weights=[int(weight * scale) for weight in exact])
        least = options.min_frequency * scale if options.min_frequency > 1 else options.min_frequency
        tokenizer = train(method, text, replace(options, min_frequency=least))
    is_short = len(tokenizer) < options.vocab_size
    return Trained(tokenizer, why_short(tokenizer, text.combined(), options) if is_short else None, balancing)
