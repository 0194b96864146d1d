"""What users pass in is refused before a kernel sees it."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mergelab import InputError, add_dictionaries, train_bpe
from mergelab.corpus.blocks import block_of
from mergelab.counting import checks, seams
from mergelab.counting.checks import streams_of_texts
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import WordCounts


def count(texts, design="gpt2", **options):
    return count_words(streams_of_texts(texts), PreTokenizer.named(design), **options)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"cat": 3}, "mapping"),
        (None, "are None"),
        (7, "the int 7"),
        (b"cat", "the bytes"),
        (["a", None], r"texts\[1\] is None"),
        ([["a", "b"]], r"texts\[0\] is the list.*batches"),
        ([{"text": "a"}], "records"),
        (["a", "b\ud800"], r"texts\[1\] holds the lone surrogate '\\ud800' at character 1"),
    ],
)
def test_texts_must_be_strings(texts, cause):
    with pytest.raises(InputError, match=cause):
        count(texts, threads=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"design": "GPT2"}, "Did you mean 'gpt2'"),
        ({"design": None}, "no design"),
        ({"design": ["gpt2"]}, "no design"),
        ({"normalization": "nfc"}, "NFC"),
        *(({"threads": threads}, "threads") for threads in (0, -1, 1.5, "2", True)),
    ],
)
def test_options_are_checked(options, cause):
    with pytest.raises(InputError, match=cause):
        count("a", **options)


def test_a_huge_number_of_threads_and_no_text_are_harmless():
    assert count("a a", threads=10**9).to_counts() == {b"a": 1, b" a": 1}
    assert count([]).to_counts() == count(["", ""], "metaspace", normalization="NFC").to_counts() == {}


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ([(b"a", 1)], "mapping"),
        ({"a": 1}, "bytes"),
        ({b"": 1}, "not empty"),
        *(({b"a": number}, "positive whole number") for number in (0.7, 0, -1, True, "3", None, 2**63)),
        ({b"\xff" * 4: 5}, "not UTF-8"),
        ({b"a\xe0\xa4": 1, b"\x95b": 1}, "not UTF-8"),  # valid only when joined
        ({"▁a".encode(): 1}, "Put a space"),
    ],
)
def test_counts_are_checked(counts, cause):
    with pytest.raises(InputError, match=cause):
        WordCounts.from_counts(counts, "metaspace")


def test_any_bytes_will_do_for_an_alphabet_of_bytes_alone():
    counts = WordCounts.from_counts({b"\xff" * 4: np.int32(5)}, "gpt2")
    assert len(train_bpe(counts, 300)) == 258
    with pytest.raises(InputError, match="not UTF-8"):
        train_bpe(counts, 300, alphabet="characters")


@given(st.lists(st.lists(st.sampled_from([b"a", b"\xe0\xa4", b"\x95", "é😀".encode()]), min_size=1).map(b"".join)))
def test_the_utf8_check_equals_pythons_across_its_blocks(types):
    counts = WordCounts.from_counts(dict.fromkeys(types, 1), "gpt2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checks, "BLOCK_BYTES", 5)
        if all(raw.decode(errors="ignore").encode() == raw for raw in types):
            counts.check_utf8()
        else:
            with pytest.raises(InputError):
                counts.check_utf8()


@pytest.mark.parametrize(
    ("offsets", "counts"),
    [
        ([0, 9], [1]),
        ([-5, 2], [1]),
        ([0, 2, 1], [1, 1]),
        ([0, 0], [1]),
        ([0, 2], [1, 1]),
        ([0, 2], [-1]),
        ([0, 2], [0.7]),
    ],
)
def test_the_constructor_checks_its_arrays(offsets, counts):
    with pytest.raises(InputError, match="from_counts"):
        WordCounts("gpt2", np.frombuffer(b"abc", np.uint8), np.array(offsets), np.array(counts))


def test_the_constructor_pads_the_types_and_protects_them():
    counts = WordCounts("gpt2", np.frombuffer(b"abc", np.uint8), np.array([0, 1, 3]), np.array([2, 5]))
    assert add_dictionaries([counts, counts]).to_counts() == {b"a": 4, b"bc": 10}
    with pytest.raises(ValueError, match="read-only"):
        counts.offsets[1] = 10**9


def test_only_like_dictionaries_are_added_and_with_whole_weights():
    one = count("a")
    for dictionaries, weights, cause in [
        (one, None, "Pass a list"),
        ([{b"a": 1}], None, "from_counts"),
        ([], None, "one or more"),
        ([one, count("a", "marks")], None, "one design"),
        ([one, count("a", normalization="NFC")], None, "one normalization"),
        ([one], {"en": 2}, "Pass a list"),
        ([one], [0.7], "positive whole"),
        ([one], [1, 1], "for each"),
        ([one], [10**400], "limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            add_dictionaries(dictionaries, weights)


def test_splitting_refuses_what_is_not_utf8():
    with pytest.raises(InputError, match="byte 1"):
        PreTokenizer.named("gpt2").split(b"a\xf0")


def endless():
    while True:
        yield block_of([b"word" * 250], continues=True)


def test_a_document_that_cannot_be_cut_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(seams, "MAX_LINE_BYTES", 10_000)
    with pytest.raises(InputError, match="no place where a pre-token"):
        count_words([endless], PreTokenizer.named("gpt2"), threads=2)


def test_an_error_in_one_stream_stops_the_others():
    def words():
        while True:
            yield block_of([b"some words"])

    def broken():
        raise InputError("a bad file")

    with pytest.raises(InputError, match="a bad file"):
        count_words([words, broken], PreTokenizer.named("gpt2"), threads=3)


def test_streams_are_read_at_the_same_time():
    all_reading = threading.Barrier(3, timeout=60)

    def stream():
        all_reading.wait()
        yield block_of([b"a"])

    assert count_words([stream] * 3, PreTokenizer.named("gpt2"), threads=3).to_counts() == {b"a": 3}
