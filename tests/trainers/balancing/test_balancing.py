import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import made_up_text

from mergelab.corpus.blocks import block_of
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.balancing.record import ComparedFit
from mergelab.trainers.balancing.search import best_fit, train_balanced
from mergelab.trainers.balancing.validation import Line, ValidationText, are_translations
from mergelab.trainers.methods import METHODS, train
from mergelab.trainers.options import TrainingOptions, TrainingText

UNEQUAL_LINES = {"en": 1500, "hi": 200, "te": 40}


def training_text(lines=UNEQUAL_LINES):
    texts = [made_up_text(lang, "train", count).encode() for lang, count in lines.items()]
    streams = [[lambda text=text: iter([block_of([text])])] for text in texts]
    return TrainingText([count_words(each, PreTokenizer.named("marks")) for each in streams], streams=streams)


def validation_text(languages=UNEQUAL_LINES, is_parallel=False):
    """Each line is a document."""
    texts = {lang: made_up_text(lang, "new", 100).encode().split(b"\n") for lang in languages}
    lines = {lang: [Line(number, text) for number, text in enumerate(own)] for lang, own in texts.items()}
    return ValidationText(lines, None if is_parallel else "it is made up")


def tokens(tokenizer, lines):
    return sum(len(tokenizer.encode(line.text.decode())) for line in lines)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_lowers_the_worst_overhead_that_direct_encoding_shows(method):
    text, validation = training_text(), validation_text()
    options = TrainingOptions(900, special_tokens=SpecialTokens(eos="</s>"))
    balanced = train_balanced(method, text, validation, options)
    plain, overheads = train(method, text, options), {}
    for number, (lang, lines) in enumerate(validation.lines.items()):
        alone = train(method, TrainingText([text.counts[number]], streams=[text.streams[number]]), options)
        overheads[lang] = [tokens(tokenizer, lines) / tokens(alone, lines) for tokenizer in (balanced.tokenizer, plain)]
    assert balanced.fit.chosen.costs == {lang: ours for lang, (ours, _) in overheads.items()}
    assert balanced.fit.fits[0].costs == {lang: theirs for lang, (_, theirs) in overheads.items()}
    assert balanced.fit.chosen.worst < 0.9 * balanced.fit.fits[0].worst
    assert [fit.name for fit in balanced.fit.fits[:2]] == ["plain", "equal shares"]
    assert balanced.plain.to_json() == plain.to_json()
    assert (len(balanced.tokenizer), balanced.tokenizer.eos_id) == (900, 899)
    unusual = "  two spaces\tand ▁ 🙂\n"
    assert balanced.tokenizer.decode(balanced.tokenizer.encode(unusual)) == unusual


def test_parallel_text_evens_out_the_tokens_of_a_line():
    validation = validation_text(is_parallel=True)
    balanced = train_balanced("bpe", training_text(), validation, TrainingOptions(900))
    costs = {lang: tokens(balanced.tokenizer, lines) / len(lines) for lang, lines in validation.lines.items()}
    assert (balanced.fit.cost, balanced.fit.chosen.costs) == ("tokens_per_line", costs)
    assert max(costs.values()) < 1.02 * min(costs.values())


def test_the_cost_can_be_chosen_and_what_may_mislead_is_said():
    options = TrainingOptions(1200)
    fit = train_balanced("bpe", training_text(), validation_text(), options).fit
    alone = train("bpe", training_text({"te": 40}), options)
    assert (fit.cost, fit.short_references) == ("overhead", {"te": len(alone)})
    assert "not parallel: it is made up" in fit.summary
    assert f"overhead is understated: te ({len(alone):,} tokens)" in fit.summary
    fit = train_balanced("bpe", training_text(), validation_text(), options, "tokens_per_line").fit
    assert (fit.cost, fit.short_references) == ("tokens_per_line", {})
    assert "short lines counts as cheap" in fit.summary
    assert (
        train_balanced("bpe", training_text(), validation_text(is_parallel=True), options, "overhead").fit.cost
        == "overhead"
    )


def test_one_language_gets_the_plain_fit():
    balanced = train_balanced("bpe", training_text({"en": 50}), validation_text(["en"]), TrainingOptions(400))
    assert (balanced.tokenizer is balanced.plain, balanced.fit.chosen.costs) == (True, {"en": 1.0})


@given(st.lists(st.tuples(st.floats(1, 1.02), st.floats(1, 1.02)), min_size=1, max_size=8))
def test_no_fit_near_the_least_worst_cost_has_a_lower_mean(costs):
    fits = [ComparedFit(name="", weights={}, costs={"a": first, "b": second}) for first, second in costs]
    near = [pair for pair in costs if max(pair) <= 1.005 * min(map(max, costs))]
    chosen = tuple(best_fit(fits).costs.values())
    assert chosen in near
    assert sum(chosen) == min(map(sum, near))


def test_translations_are_told_from_texts_with_as_many_lines():
    choose = random.Random(0)
    source = [b"a" * choose.randint(5, 200) for _ in range(60)]
    translated = [b"b" * round(len(line) * choose.uniform(2, 3.5)) for line in source]
    assert are_translations([source, translated])
    assert not are_translations([source, translated, choose.sample(translated, 60)])
    assert not are_translations([source, translated[1:]])
    assert not are_translations([source, [b"same"] * 60])
