"""The bound against brute force, and against the linear programme whose dual it is."""

import json
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse import coo_array
from support import cli, made_up_text

import mergelab
from mergelab.trainers.bound import edges
from mergelab.trainers.bound.dual import fewest_possible_tokens


def bound_of(counts, places, threads=1, by_character=False):
    return fewest_possible_tokens(mergelab.WordCounts.from_counts(counts, "gpt2"), 256 + places, by_character, threads)


def spans(word):
    return [(start, end) for start in range(len(word)) for end in range(start + 1, len(word) + 1)]


def fewest_tokens(word, vocabulary):
    best = [0]
    for end in range(1, len(word) + 1):
        best.append(1 + min(best[start] for start in range(end) if start == end - 1 or word[start:end] in vocabulary))
    return best[-1]


def optimum(counts, places):
    candidates = sorted({word[start:end] for word in counts for start, end in spans(word) if end - start > 1})
    return min(
        sum(count * fewest_tokens(word, vocabulary) for word, count in counts.items())
        for vocabulary in combinations(candidates, min(places, len(candidates)))
    )


def programme(counts, places):
    """One unit flows through each word. No edge carries more than its candidate's part of a place."""
    listed = [(word, start, end) for word in counts for start, end in spans(word)]
    nodes = {key: row for row, key in enumerate((word, at) for word in counts for at in range(len(word)))}
    longer = [(column, word[start:end]) for column, (word, start, end) in enumerate(listed) if end - start > 1]
    columns = {text: len(listed) + number for number, text in enumerate(sorted({text for _, text in longer}))}
    flows = [(1, nodes[word, start], column) for column, (word, start, _) in enumerate(listed)]
    flows += [(-1, nodes[word, end], column) for column, (word, _, end) in enumerate(listed) if end < len(word)]
    caps = [entry for row, (edge, text) in enumerate(longer) for entry in ((1, row, edge), (-1, row, columns[text]))]
    caps += [(1, len(longer), column) for column in columns.values()]

    def matrix(entries):
        values, rows, own_columns = zip(*entries, strict=True)
        return coo_array((values, (rows, own_columns)), shape=(max(rows) + 1, len(listed) + len(columns)))

    costs = [counts[word] for word, _, _ in listed] + [0] * len(columns)
    sources = [at == 0 for _, at in nodes]
    return linprog(costs, matrix(caps), [0] * len(longer) + [places], matrix(flows), sources, method="highs").fun


WORDS = st.text("abé", min_size=1, max_size=5).map(str.encode)
WIDE_WORDS = st.text("aéĩक", min_size=1, max_size=4).map(str.encode)  # é and ĩ end in the same byte


@settings(max_examples=25)
@given(st.dictionaries(WORDS, st.sampled_from([1, 2, 3, 50, 10**9]), min_size=3, max_size=5), st.integers(1, 2))
def test_it_never_exceeds_the_optimum(counts, places):
    assert sum(counts.values()) <= bound_of(counts, places) <= optimum(counts, places)


@settings(max_examples=25)
@given(st.dictionaries(WIDE_WORDS, st.sampled_from([1, 2, 50]), min_size=3, max_size=4), st.integers(1, 2))
def test_by_character_it_never_exceeds_the_optimum(counts, places):
    assert sum(counts.values()) <= bound_of(counts, places, by_character=True) <= optimum(counts, places)


def test_by_character_it_allows_for_a_token_that_starts_inside_a_character():
    """Both words are a first byte and then one token. Over whole characters, only one of them could be so short."""
    counts = {"éabcdef".encode(): 1, "ĩabcdef".encode(): 1, b"xyz": 1}
    assert optimum(counts, 1) == 2 + 2 + 3
    assert bound_of(counts, 1, by_character=True) == 1 + 1 + 3


def test_a_large_text_goes_by_character_and_the_bound_says_so(tmp_path, monkeypatch):
    (tmp_path / "text.txt").write_text(made_up_text("hi", 0, 60))
    by_byte = mergelab.bound(tmp_path / "text.txt", 300)
    monkeypatch.setattr("mergelab.trainers.bound.gaps.MOST_BYTES_BY_BYTE", 100)
    by_character = mergelab.bound(tmp_path / "text.txt", 300)
    assert (by_byte.by_character, by_character.by_character) == (False, True)
    assert by_byte.pre_tokens < by_character.bound < by_byte.bound


@pytest.mark.parametrize("length", [40, 100, 1500])
def test_it_allows_for_a_token_of_any_length(length):
    """The best single token is the long word, or the stem that three long words share."""
    stem = random.Random(length).randbytes(length)
    assert bound_of({stem: 1, b"ab": 5, b"cd": 5}, 1) == (21 if length < 1000 else 1 + 15)
    assert bound_of({stem + b"x": 1, stem + b"y": 1, b"z" + stem: 1}, 1) == (6 if length < 1000 else 3)


@pytest.mark.parametrize(("lang", "lines", "places"), [("en", 30, 20), ("en", 30, 100), ("hi", 4, 25), ("ja", 3, 10)])
def test_it_is_close_to_the_linear_programme(lang, lines, places):
    counts = Counter(f" {word}".encode() for word in made_up_text(lang, 0, lines).split())
    best = programme(counts, places)
    assert 0.998 * best <= bound_of(counts, places) <= np.ceil(best - 1e-6)


def test_it_is_the_same_at_any_number_of_threads(monkeypatch):
    monkeypatch.setattr("mergelab.trainers.bound.dual.MOST_ROUNDS", 70)
    choose = random.Random(0)
    counts = Counter(bytes(choose.choices(b"abcdefgh", k=choose.randint(1, 9))) for _ in range(8000))
    backwards = dict(reversed(counts.items()))
    assert bound_of(counts, 500, 1) == bound_of(backwards, 500, 2) == bound_of(counts, 500, 5)


def test_too_many_edges_are_refused_with_the_limit(monkeypatch):
    monkeypatch.setattr(edges, "MAX_BOUND_EDGES", 5000)
    with pytest.raises(mergelab.InputError, match="over 5,000 edges"):
        bound_of({b"a" * length: 9 for length in range(60, 70)}, 2)


def test_the_command_gives_a_gap_only_where_the_bound_holds(tmp_path):
    text = tmp_path / "text.txt"
    text.write_text(made_up_text("en", 0, 60))
    recipes = {
        "bpe": {},
        "fewest": {"method": "fewest"},
        "superword": {"method": "superword"},
        "larger": {"vocab_size": 401},
        "normalised": {"normalization": "NFKC"},
    }
    tokenizers = {name: mergelab.train(text, **{"vocab_size": 400} | recipe) for name, recipe in recipes.items()}
    for name, tokenizer in tokenizers.items():
        tokenizer.save(tmp_path / name)
    against = [f"--against={name}" for name in recipes]
    found = json.loads(cli(tmp_path, "bound", text, "--vocab-size", 400, *against, "--json"))
    for name, each in found["tokenizers"].items():
        assert each["tokens"] == len(tokenizers[name].encode(text.read_text()))
        if name in ("bpe", "fewest"):
            assert 0 <= each["gap"] == each["tokens"] / found["bound"] - 1
        else:
            assert each["gap"] is None
            assert each["reason"]
    assert mergelab.bound(text, 400, against=tokenizers["bpe"]).bound == found["bound"]
