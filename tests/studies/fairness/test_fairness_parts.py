import random
from collections import Counter

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import made_up_text

from mergelab.corpus.blocks import block_of
from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.checks import streams_of_texts
from mergelab.counting.counter import count_words
from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.files import write_json
from mergelab.studies.fairness import texts
from mergelab.studies.fairness.edges import edges_of, middles_of
from mergelab.studies.fairness.examples import choose_example
from mergelab.studies.fairness.findings import Entry, Findings, SweepEntry
from mergelab.studies.fairness.names import ENTRY_KEYS, STUDY_KEYS
from mergelab.studies.fairness.settings import FairnessSettings
from mergelab.studies.fairness.solving import most_even

PIECES = ["a", "कि", "1", " ", "  ", "\n", ".", "'s", "\u00a0", "▁", "e\u0301"]


def text_of(*topics):
    sizes = [len("\n".join(lines).encode()) + 1 for lines in topics]
    data = "\n".join(line for lines in topics for line in lines).encode()
    starts = [sum(sizes[:number]) for number in range(len(topics))]
    return JoinedText(data, [f"t{number}" for number in range(len(topics))], [*starts, len(data)])


def test_making_the_best_language_worse_does_not_win():
    assert most_even([[1.0, 2.0], [2.1, 2.1], [1.5, 2.005], [1.5, 2.005]]) == 2


@pytest.mark.parametrize("design", [*DESIGNS, None])
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=60), st.integers(1, 5), st.sampled_from([None, "NFKC"]))
@settings(max_examples=15)
def test_shards_add_up_to_the_whole_text(tmp_path, monkeypatch, design, pieces, shards, normalization):
    text = "".join(pieces)
    monkeypatch.setattr(texts, "read_text", lambda index: {"en": text_of([text])})
    monkeypatch.setattr(texts, "BLOCK_BYTES", 7)
    total, units = Counter(), 0
    for shard in range(shards):
        file = tmp_path / "units.json"
        write_json(file, texts.count_shard(tmp_path, file, shard, shards, design, normalization, threads=1))
        counted = texts.Counted.load(file)
        total.update(counted.counts[0].to_counts())
        units += counted.units[0]
    whole = count_words(streams_of_texts([text]), counted.counts[0].pre_tokenizer, normalization)
    assert (total, units) == (whole.to_counts(), len(reference.UNIT.findall(text)))


@pytest.mark.parametrize("design", [*DESIGNS, None])
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=20), min_size=1, max_size=5), st.booleans())
@settings(max_examples=25)
def test_middles_and_joined_edges_add_up_to_the_joined_text(design, pieces, normalizes):
    documents = ["".join(each) for each in pieces]
    pre_tokenizer = PreTokenizer.named(design) if design else PreTokenizer.from_pattern(texts.BEFORE_SPACES)
    block = block_of([document.encode() for document in documents])
    middles, edges = ([text.decode() for text in part(block).texts()] for part in (middles_of, edges_of))
    apart, whole = [*filter(None, middles), "\n".join(edges)], ["\n".join(documents)]
    counts = [
        count_words(streams_of_texts(each), pre_tokenizer, "NFKC" if normalizes else None) for each in (apart, whole)
    ]
    assert counts[0].to_counts() == counts[1].to_counts()
    assert sum(map(len, map(reference.UNIT.findall, apart))) == len(reference.UNIT.findall(whole[0]))


def test_the_middle_lies_between_the_first_and_the_last_space_after_a_word():
    block = block_of([text.encode() for text in ("The cat sat down.", "- यह भी सही है", "日本語。", "a b", " ")])
    assert [text.decode() for text in middles_of(block).texts()] == [" cat sat", " भी सही", "", "", ""]
    assert [text.decode() for text in edges_of(block).texts()] == ["The down.", "- यह है", "日本語。", "a b", " "]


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
