import json
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import SPELLING
from support import made_up_text

from mergelab.counting.spelling import read_dict_txt
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.studies.shared.window.counterfactual import in_merge_order
from mergelab.studies.shared.window.tokens import Window, unproducible, window_at
from mergelab.studies.shared.window.verdict import judge_window, verdict
from mergelab.studies.window.segmenting import morfessor_segmentations, read_lexicon, segment_dictionary
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.training import train_bpe


def write_vocabulary(folder, merges):
    tokens = [*sorted(SPELLING.values()), *(merge.replace(" ", "") for merge in merges)]
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *merges]))


def test_a_lexicon_gives_byte_boundaries_and_its_coverage(tmp_path):
    (tmp_path / "lexicon").write_text(
        '\ufeffcats\tcat @@s\t100\r\n\r\nlos años\tlos años\n"naïvely"\t"naïve ly"\nran\trun @@ed'
    )
    dictionary = WordCounts.from_counts({b" cats": 6, "naïvely".encode(): 1, b" ran": 3}, "gpt2")
    summary = segment_dictionary(dictionary, tmp_path / "out.npy", str(tmp_path / "lexicon"), None)
    assert "".join(map(str, np.load(tmp_path / "out.npy"))) == "11112" + "11111122" + "0000"
    assert (summary.share_of_types, summary.share_of_running_words, summary.lexicon_rows_skipped) == (
        0.6667,
        0.7,
        2,
    )


def test_a_malformed_lexicon_names_the_line(tmp_path):
    (tmp_path / "lexicon").write_text("cats\tcat s\ndogs dog s\n")
    with pytest.raises(InputError, match="lexicon, line 2"):
        read_lexicon(tmp_path / "lexicon")


def test_morfessor_is_seeded_and_segments_words_beyond_its_training():
    words = dict.fromkeys(made_up_text("en", 0, 100).replace("e", "é").split(), 1)
    first, again = (morfessor_segmentations(words, 200, 3, None) for _ in range(2))
    assert first == again
    assert len(first) > 200
    assert all(
        "".join(morphemes) == word and sum(len(m) == 1 for m in morphemes) < 2 for word, morphemes in first.items()
    )


def test_a_users_morfessor_model_is_read_as_text_and_never_unpickled(tmp_path):
    (tmp_path / "model").write_text("# Output from Morfessor\n5 walk + ed\n5 jump + ing\n")
    assert morfessor_segmentations({"walking": 1}, 1, 0, tmp_path / "model") == {"walking": ["walk", "ing"]}
    (tmp_path / "model").write_text("cos\ngetcwd\n(tR.")
    with pytest.raises(InputError, match="line 1"):
        morfessor_segmentations({"walking": 1}, 1, 0, tmp_path / "model")


def test_a_users_words_that_share_endings_are_segmented_as_in_the_file(tmp_path):
    listed = ["ladd + ers", "teach + er + s", "walk + ing + ly", "amaz + ingly", "teacher + hood", "teach + er"]
    (tmp_path / "model").write_text("".join(f"2 {row}\n" for row in listed))
    expected = {row.replace(" + ", ""): row.split(" + ") for row in listed} | {"walkers": ["walk", "ers"]}
    assert morfessor_segmentations(dict.fromkeys(expected, 1), 1, 0, tmp_path / "model") == expected


def test_tokens_that_no_text_produces_are_found(tmp_path):
    write_vocabulary(tmp_path, ["a b", "b c", "a bc", "ab d", "a 1", "c d"])  # abc is ab|c, and a1 is two pre-tokens
    assert unproducible(load_tokenizer(tmp_path), 259, 3).tolist() == [258, 260]


@given(st.permutations(range(300)))
@settings(max_examples=5)
def test_ids_in_any_order_give_the_same_window(order):
    counts = WordCounts.from_counts(Counter(made_up_text("en", 0).encode().split()), "gpt2")
    trained, new_ids = train_bpe(counts, 300), np.array(order, np.int32)
    shuffled = BPE([trained.tokens[number] for number in np.argsort(new_ids)], "bytes", new_ids[trained.bpe.merges])
    ordered = Tokenizer(in_merge_order(shuffled), trained.pre_tokenizer)
    assert ordered.tokens[256:] == trained.tokens[256:]
    ours, expected = (window_at(tokenizer, counts, 280, 15) for tokenizer in (ordered, trained))
    assert (ours.occurrences.tolist(), ours.dropped.tolist()) == (expected.occurrences.tolist(), list(expected.dropped))


def test_one_pass_over_the_merges_supports_the_cutoffs_that_encoding_at_each_does():
    training, heldout = (
        WordCounts.from_counts(Counter(made_up_text("en", seed, 1500).encode().split()), "gpt2") for seed in (0, 1)
    )
    counterfactual = train_bpe(training, 1500)
    window = window_at(counterfactual, heldout, 600, 60)
    trained, imported = (judge_window(window, counterfactual, heldout, ids) for ids in (None, np.array([], int)))
    assert trained == imported
    assert 512 in trained.supported_cutoffs
    assert 1024 not in trained.supported_cutoffs
    on_training_text = judge_window(window, counterfactual, None)
    assert (trained.valid, on_training_text.valid, on_training_text.supported_cutoffs) == (True, False, [])


@pytest.mark.parametrize(
    ("never", "level", "step", "reason"),
    [(0, 30, 0, None), (40, 30, 0, "10% of its tokens never"), (0, 3, 0, "median token"), (0, 30, 2, "jump in length")],
)
def test_the_verdict_names_what_a_window_lacks(never, level, step, reason):
    generator, ids = np.random.default_rng(0), np.arange(800, 1200)
    occurrences = 1 + generator.poisson(level, 400)
    occurrences[: 10 * never : 10] = 0
    length = generator.integers(3, 9, 400) + step * (ids >= 1000)
    judged = verdict(Window(1000, ids, np.zeros((400, 2), int), length, np.full(400, "", object), occurrences))
    assert judged.valid == (reason is None)
    assert [reason in text for text in judged.reasons] == [True] * (reason is not None)


@given(st.lists(st.sampled_from([*"ab \t\n1-#", " @@", "ab", "Ġ", "क", "9" * 30, " + "]), max_size=12).map("".join))
def test_any_text_is_read_or_refused(tmp_path, text):
    write_vocabulary(tmp_path, ["a b"])
    (tmp_path / "merges.txt").write_text(text)
    readers = read_lexicon, read_dict_txt, lambda path: morfessor_segmentations({"abab": 1}, 1, 0, path)
    for read in (*readers, lambda path: load_tokenizer(path.parent).tokens):
        with suppress(InputError):
            assert read(tmp_path / "merges.txt") is not None
