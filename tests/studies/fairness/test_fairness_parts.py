import random

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import made_up_text

from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.checks import streams_of_texts
from mergelab.counting.counter import count_words
from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.files import write_json
from mergelab.studies.fairness import counts
from mergelab.studies.fairness.findings import Entry, Findings, SweepEntry
from mergelab.studies.fairness.names import ENTRY_KEYS, STUDY_KEYS
from mergelab.studies.fairness.settings import FairnessSettings
from mergelab.studies.fairness.training import most_even
from mergelab.studies.shared import costs
from mergelab.studies.shared.examples import choose_example

PIECES = ["a", "कि", "1", " ", "  ", "\n", ".", "'s", "\u00a0", "▁", "e\u0301"]


def text_of(*topics):
    sizes = [len("\n".join(lines).encode()) + 1 for lines in topics]
    data = "\n".join(line for lines in topics for line in lines).encode()
    starts = [sum(sizes[:number]) for number in range(len(topics))]
    return JoinedText(data, [f"t{number}" for number in range(len(topics))], [*starts, len(data)])


def test_making_the_best_language_worse_does_not_win():
    assert most_even([[1.0, 2.0], [2.1, 2.1], [1.5, 2.005], [1.5, 2.005]]) == 2


@pytest.mark.parametrize("design", DESIGNS)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=60), st.integers(1, 2), st.sampled_from([None, "NFKC"]))
@settings(max_examples=15)
def test_blocks_on_threads_add_up_to_the_whole_text(tmp_path, monkeypatch, design, pieces, threads, normalization):
    text, file = "".join(pieces), tmp_path / "units.json"
    monkeypatch.setattr(counts, "read_text", lambda index: {"en": text_of([text])})
    monkeypatch.setattr(counts, "BLOCK_BYTES", 7)
    write_json(file, counts.count_joined(tmp_path, design, normalization, file, threads))
    _, (counted,), (units,) = counts.Counted.load(file)
    whole = count_words(streams_of_texts([text]), PreTokenizer.named(design), normalization)
    assert (counted.to_counts(), units) == (whole.to_counts(), len(reference.UNIT.findall(text)))


@given(st.lists(st.lists(st.sampled_from(["", "a", " ", "कि b"]), min_size=1, max_size=5), min_size=1, max_size=5))
def test_the_lines_of_a_cost_are_those_that_are_not_empty(monkeypatch, topics):
    monkeypatch.setattr(costs, "BLOCK_BYTES", 3)
    assert costs.lines_by_topic(text_of(*topics)).tolist() == [len(list(filter(None, lines))) for lines in topics]


def test_a_sweep_folder_spells_its_weights_unless_they_are_too_many():
    def folders(weights):
        languages = [f"l{number}" for number in range(len(weights[0]))]
        return list(FairnessSettings(corpus="text", languages=languages, weights=weights).sweep)

    assert folders([[1, 2, 4, 3], [1, 2.5, 1, 1]]) == ["1-2-4-3", "1-2.5-1-1"]
    assert folders([[1] * 20]) == ["-".join("1" * 20)]
    many = folders([[1] * 21, [2] + [1] * 20]) + folders([list(range(1, 101))])
    assert len(set(many)) == 3
    assert max(map(len, many)) < 40


def test_no_corpus_or_baseline_can_take_a_key_of_the_findings():
    assert {*Entry.model_fields, *SweepEntry.model_fields} <= set(ENTRY_KEYS)
    assert set(Findings.model_fields) == set(STUDY_KEYS)


def test_the_example_is_a_sentence_and_is_called_the_same_only_in_translations():
    template = "{count, plural, one {# learner has done this} other {# learners have done this}}."
    lengths = random.Random(0).choices(range(2, 30), k=30)
    english, hindi = ([" ".join([word] * length) + "." for length in lengths] for word in ("word", "शब्द"))
    example = choose_example(
        {"en": text_of(["A b."], [template, *english]), "hi": text_of(["क", "ख"], [template, *hindi])}
    )
    assert example.is_parallel
    assert english.index(example.sentences["en"]) == hindi.index(example.sentences["hi"])
    example = choose_example({"en": text_of([template, *english]), "hi": text_of([*hindi[::-1], template])})
    assert not example.is_parallel
    assert example.sentences["en"] in english


def test_the_example_comes_from_inside_a_paragraph_or_is_a_line_of_code():
    paragraph = made_up_text("en", 0).replace("\n", " ")
    sentences = choose_example({"en": text_of([paragraph]), "code": text_of(["def f(x):", "  return x[0]"])}).sentences
    assert sentences["en"] in made_up_text("en", 0).split("\n")
    assert sentences["code"] == "return x[0]"
