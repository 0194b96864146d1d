import hashlib
import io
import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from support import made_up_text

from mergelab.corpus.blocks import block_of
from mergelab.corpus.store import LineBatch
from mergelab.errors import InputError
from mergelab.tokenizer.sentencepiece_export import ModelProto
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.sentencepiece.sentences import line_batches, sample_sentences, split_long_line
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines, train_sentencepiece

TYPES = ["bpe", "unigram"]


def lines_in(lang, count=100):
    return [LineBatch(lang, made_up_text(lang, 0, count).encode().split(b"\n"))]


def train(lines, **settings):
    return train_on_lines(lines, TrainingSettings(**{"vocab_size": 420, **settings}))


def scores(model):
    return {piece.piece: piece.score for piece in ModelProto.FromString(model).pieces}


@pytest.mark.parametrize("model_type", TYPES)
def test_the_model_is_that_of_calling_sentencepiece_on_a_file(tmp_path, model_type):
    lines = lines_in("en") + lines_in("hi") + [LineBatch("en", [" two  spaces▁et ".encode()] * 2)]
    (tmp_path / "text").write_bytes(b"\n".join(line for batch in lines for line in batch.lines))
    direct = io.BytesIO()
    SentencePieceTrainer.train(
        input=tmp_path / "text", model_writer=direct, model_type=model_type, vocab_size=420, num_threads=4,
        pad_id=0, unk_id=1, bos_id=2, eos_id=3, byte_fallback=True, normalization_rule_name="identity",
        remove_extra_whitespaces=False, minloglevel=2,
    )  # fmt: skip
    ours, theirs = scores(train(lines, model_type=model_type).model), scores(direct.getvalue())
    assert list(ours) == list(theirs)
    assert ours == pytest.approx(theirs, abs=1 / 512)


@pytest.mark.parametrize("model_type", TYPES)
def test_a_weight_is_the_same_as_repeating_the_text(model_type):
    english, hindi = lines_in("en"), lines_in("hi")
    weighted = train(english + hindi, model_type=model_type, weights={"hi": 5})
    assert weighted.model == train(english + hindi * 5, model_type=model_type).model
    assert weighted.model != train(english + hindi, model_type=model_type).model
    assert weighted.sentences.sampled == 200


@pytest.mark.parametrize(
    ("line", "piece", "split"),
    [("कम " * 600, "▁कम", 1), ("xy" * 35_000, "xyxy", 1), ("qqq\tzzz " * 200, "▁zzz", 0), ("zzz▅ " * 200, "▁zzz", 0)],
    ids=["long", "unspaced", "tabs", "reserved"],
)
def test_lines_that_sentencepiece_would_skip_are_trained_on(line, piece, split):
    trained = train([*lines_in("en"), LineBatch("en", [line.encode()])])
    assert piece in scores(trained.model)
    assert (trained.sentences.read, trained.sentences.split) == (101, split)


@given(st.text("a é क𓀀", max_size=80), st.integers(4, 20))
def test_splitting_keeps_every_character_and_the_limit(text, limit):
    parts = [part.decode() for part in split_long_line(text.encode(), limit, keep_space=True)]
    assert "".join(parts) == text
    assert all(0 < len(part.encode()) <= limit for part in parts)


def test_a_cut_at_a_space_leaves_it_to_the_dummy_prefix():
    assert list(split_long_line(b"one two three four", 10, keep_space=False)) == [b"one two", b"three four"]


def test_the_sample_is_seeded_and_uniform():
    lines = [LineBatch(lang, [f"{lang}{number}".encode() for number in range(4)]) for lang in "abcde"]

    def sample(seed):
        return sample_sentences(lines, TrainingSettings(input_sentence_size=5, seed=seed))

    assert sample(1) == sample(1) != sample(2)
    assert (sample(1)[1].read, sample(1)[1].sampled) == (20, 5)
    drawn = Counter(row for seed in range(1000) for row in zip(*sample(seed)[0], strict=True))
    assert all(sentence.startswith(lang.encode()) for lang, sentence in drawn)
    assert len(drawn) == 20
    assert all(200 < count < 300 for count in drawn.values())


@pytest.mark.parametrize("model_type", TYPES)
@pytest.mark.parametrize(("size", "bound"), [(32000, "at most"), (100, "need")])
def test_a_size_that_cannot_work_names_one_that_does(model_type, size, bound):
    with pytest.raises(InputError, match=f"vocab_size is {size}") as refusal:
        train(lines_in("en"), model_type=model_type, vocab_size=size)
    offered = int(re.search(rf"{bound} (\d+)", str(refusal.value))[1])
    assert len(scores(train(lines_in("en"), model_type=model_type, vocab_size=offered).model)) == offered


def test_a_weight_for_an_absent_language_is_refused():
    with pytest.raises(InputError, match=r"names hl.*in hi"):
        train(lines_in("hi"), weights={"hl": 2})


@pytest.mark.parametrize("model_type", TYPES)
def test_a_model_of_unspaced_text_still_keeps_spaces(model_type):
    choose = random.Random(0)
    lines = [LineBatch("ja", ["".join(choose.choices("あいうえお", k=30)).encode() for _ in range(200)])]
    model = train(lines, model_type=model_type, vocab_size=280, add_dummy_prefix=False).model
    processor = SentencePieceProcessor(model_proto=model)
    assert processor.decode(processor.encode(" あ い")) == " あ い"


@pytest.mark.parametrize(("model_type", "checksum"), [("bpe", "5e589be1a9581d7c"), ("unigram", "feb68167fa32769f")])
def test_the_defaults_give_the_bytes_of_release_0_1(model_type, checksum):
    model = train(lines_in("en") + lines_in("hi"), model_type=model_type).model
    assert hashlib.sha256(model).hexdigest()[:16] == checksum


def test_without_shuffling_the_first_sentences_are_taken():
    settings = TrainingSettings(input_sentence_size=3, shuffle_input_sentence=False)
    sample, counts = sample_sentences(lines_in("en") + lines_in("hi"), settings)
    assert (sample.sentences, counts.read) == (lines_in("en")[0].lines[:3], 200)


def test_a_line_runs_on_across_blocks_and_streams_and_ends_with_its_document():
    streams = [lambda: [block_of([b"a\n\nb", b"c"])], lambda: [block_of([b"d"], True), block_of([b"e"])]]
    assert [line for batch in line_batches({"en": streams}) for line in batch.lines] == [b"a", b"b", b"cd", b"e"]


def streams_in(*languages):
    return {lang: [lambda lang=lang: [block_of([made_up_text(lang, 0, 100).encode()])]] for lang in languages}


def test_streams_and_shared_options_give_the_model_of_the_same_settings():
    special = SpecialTokens(bos="[BOS]", extra=["<|im_start|>"])
    tokenizer = train_sentencepiece(streams_in("en", "hi"), TrainingOptions(420, special_tokens=special), {"hi": 3})
    settings = {"weights": {"hi": 3}, "bos_piece": "[BOS]", "user_defined_symbols": ["<|im_start|>"]}
    assert tokenizer.sentencepiece_model == train(lines_in("en") + lines_in("hi"), **settings).model
    assert (len(tokenizer), tokenizer.tokens[tokenizer.bos_id]) == (420, "[BOS]")


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"alphabet": "bytes"}, {}, "alphabet is characters"),
        ({"min_frequency": 2}, {}, "no least frequency"),
        ({}, {"normalization": "NFD"}, "cannot normalise to NFD"),
        ({"special_tokens": SpecialTokens(bos="<e>", eos="<e>")}, {}, "different texts"),
        ({"special_tokens": SpecialTokens(extra=["<unk>"])}, {}, "both unk_piece and user_defined_symbols"),
        ({}, {"settings": {"model_type": "word"}}, "model_type"),
    ],
)
def test_an_option_that_sentencepiece_cannot_follow_is_refused(options, arguments, message):
    with pytest.raises(InputError, match=message):
        train_sentencepiece(streams_in("en"), TrainingOptions(420, **options), **arguments)


def test_the_memory_request_of_unigram_covers_its_measured_use():
    """Half a megabyte of English took 76 MB more at weight 10, and 241 MB more at weight 30."""
    for weight, measured_mb in {10: 76, 30: 241}.items():
        needs = TrainingSettings(model_type="unigram", weights={"en": weight}).needs(text_mb=0.5)
        assert measured_mb < needs.mem_per_mb * needs.size_mb < 2 * measured_mb
