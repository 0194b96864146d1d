import csv
import json
import random
import re
from dataclasses import replace

import pytest
from editing_support import check_extension, check_libraries_agree, check_pruning, streams_of
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, error_of, made_up_text
from tokenizer_support import AWKWARD, CHAT, CODE, counted

from mergelab.errors import InputError
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import BPE, OtherModel, WordPiece, merge_array
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.editing import measuring
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.sentencepiece.training import train_sentencepiece

ENGLISH, TELUGU = made_up_text("en", 0, 100) + CODE, made_up_text("te", 0, 100) + " 12, 12, ((క))" * 30
KINDS = ["json", "ranks", "sentencepiece"]


def trained_sentencepiece(**settings):
    return train_sentencepiece({"en": streams_of(ENGLISH)}, TrainingOptions(600), settings=settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bases")
    train_bpe(counted(ENGLISH, "gpt2"), 600, special_tokens=CHAT).save(folder / "json")
    train_bpe(counted(ENGLISH, "llama3"), 600, special_tokens=CHAT).save(folder / "ranks")
    trained_sentencepiece(allow_whitespace_only_pieces=True).save(folder / "sentencepiece")
    (folder / "te.txt").write_text(TELUGU)
    (folder / "other.txt").write_text(made_up_text("te", 1))
    return folder


@pytest.fixture(scope="module")
def bases(folder):
    paths = {"json": "json", "ranks": "ranks/tokenizer.tiktoken", "sentencepiece": "sentencepiece/tokenizer.model"}
    return {kind: load_tokenizer(folder / path) for kind, path in paths.items()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("add", "keep_pattern"), [(5, False), (150, False), (40, True)])
def test_extending_equals_the_reference(bases, kind, add, keep_pattern):
    edited = extend(bases[kind], streams_of(TELUGU), add, keep_pattern)
    assert len(edited.tokenizer) == 600 + add
    check_extension(bases[kind], edited, TELUGU, add)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [600, 500, 380])
def test_pruning_equals_the_reference(bases, kind, size):
    text = made_up_text("en", 1)
    edited = prune(bases[kind], streams_of(text), size)
    check_pruning(bases[kind], edited, text, size)
    assert [edited.tokenizer.decode(edited.tokenizer.encode(line)) for line in AWKWARD] == AWKWARD
    assert edited.tokenizer.tokens[edited.tokenizer.eos_id] == "</s>"


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans(), st.text("aabc ", min_size=1, max_size=60), st.integers(0, 12))
def test_pruning_a_model_with_unreached_tokens_equals_the_reference(seed, ignore_merges, text, removed):
    choose, empty = random.Random(seed), train_bpe(counted("a"), 256)
    tokens, parts, merges = list(empty.tokens), list("abc"), {}
    while len(tokens) < 256 + 12:
        left, right = choose.choices(parts, k=2)
        if left + right not in tokens:
            tokens.append(left + right)
            parts.append(left + right)
        merges[left, right] = tokens.index(left), tokens.index(right), tokens.index(left + right)
    base = replace(empty, model=BPE(tokens, "bytes", merge_array(list(merges.values())), ignore_merges))
    check_pruning(base, prune(base, streams_of(text), len(tokens) - removed), text, len(tokens) - removed)


def test_every_library_gives_the_same_ids(bases, tmp_path):
    for kind, base in bases.items():
        extended = extend(base, streams_of(TELUGU), 200)
        extended.save(tmp_path / f"{kind}-extended")
        reloaded = load_tokenizer(
            tmp_path / f"{kind}-extended" / ("tokenizer.model" if kind == "sentencepiece" else "")
        )
        prune(reloaded, streams_of(TELUGU), 500).save(tmp_path / f"{kind}-pruned")
    check_libraries_agree(sorted(tmp_path.iterdir()), [*AWKWARD, *made_up_text("te", 1).split("\n")])


@pytest.mark.parametrize("kind", ["json", "ranks"])
def test_only_the_scripts_of_the_new_text_are_cut_differently(bases, kind):
    base, word = bases[kind], " కా\u200cమి".encode()
    widened = extend(base, streams_of(TELUGU * 3, "कि"), 1).tokenizer.pre_tokenizer  # one quoted word is not enough
    assert len(widened.split(word)) == 2 < len(base.pre_tokenizer.split(word))
    others = f"{made_up_text('hi', 0)} 👩\u200d👧 می\u200cروم e\u0301 {CODE}".encode()
    assert widened.split(others).tolist() == base.pre_tokenizer.split(others).tolist()
    assert extend(base, streams_of(TELUGU), 1, keep_pattern=True).tokenizer.pre_tokenizer == base.pre_tokenizer
    assert extend(base, streams_of(made_up_text("ja", 0)), 1).tokenizer.pre_tokenizer == base.pre_tokenizer


def test_the_gain_is_measured_on_text_that_was_not_learned(bases):
    """Only the end of the text has this word, so only a tokenizer that saw the end can shorten it."""
    base, text = bases["json"], "qqqq\n" * 381 + "zzzz\n" * 19
    edited = extend(base, streams_of(text), 10)
    assert len(edited.tokenizer.encode("zzzz")) == 1
    assert edited.heldout.is_sampled
    assert edited.heldout.after == edited.heldout.before == len(base.encode("zzzz\n" * 19))
    given = extend(base, streams_of(text), 10, heldout=streams_of("zzzz", "qqqq")).heldout
    assert (given.bytes, given.before, given.after, given.is_sampled) == (8, 8, 2, False)


def test_on_a_large_text_the_twin_skips_single_words_and_the_tokenizer_does_not(bases, monkeypatch):
    text = streams_of("qqqq\n" * 380 + "zzzz\n" + "qqqq zzzz\n" * 9 + "zzzz\n")
    exact = extend(bases["json"], text, 10)
    monkeypatch.setattr(measuring, "MANY_WORDS", 0)
    quick = extend(bases["json"], text, 10)
    assert quick.tokenizer.tokens == exact.tokenizer.tokens
    assert exact.heldout.after < quick.heldout.after < quick.heldout.before


def test_the_tokenizer_json_of_a_sentencepiece_model_is_edited_as_the_model_is(folder, bases):
    converted, lines = load_tokenizer(folder / "sentencepiece/tokenizer.json"), [*AWKWARD, made_up_text("te", 1)]
    for edit, size in ((extend, 100), (prune, 450)):
        ours, expected = (
            edit(base, streams_of(TELUGU), size).tokenizer for base in (converted, bases["sentencepiece"])
        )
        assert ours.tokens == expected.tokens
        sizes = [json.loads(each.files()["tokenizer_config.json"]).get("vocab_size") for each in (ours, expected)]
        assert sizes == [len(expected)] * 2
        assert ours.encode_each(lines).ids.tolist() == expected.encode_each(lines).ids.tolist()


def test_a_model_that_normalises_learns_from_normalised_text():
    base = trained_sentencepiece(normalization_rule_name="nfkc")
    extended = extend(base, streams_of("ｶﾞｶﾞ " * 9), 3).tokenizer
    assert extended.tokens[600:] == ["ガ", "▁ガ", "▁ガガ"]
    assert extended.pieces("ｶﾞｶﾞ") == ["▁ガガ"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda base: extend(base, streams_of("a"), 0), "add is 0"),
        (lambda base: extend(base, streams_of(""), 5), "no text"),
        (lambda base: extend("tokenizer.json", streams_of("a"), 5), "Give a Tokenizer"),
        (lambda base: extend(base, streams_of("a"), 5, heldout=[]), "held-out text is empty"),
        (
            lambda base: extend(replace(base, model=OtherModel(["a"])), streams_of("a"), 5),
            "not BPE, Unigram or WordPiece",
        ),
        (lambda base: extend(replace(base, model=WordPiece(["a"])), streams_of("a"), 5), "pruned but not extended"),
        (lambda base: prune(base, streams_of("a"), 260), "Choose from 261 to 600"),
        (lambda base: prune(base, streams_of("a"), 601), "Choose from 261 to 600"),
    ],
)
def test_bad_input_is_refused(bases, edit, message):
    with pytest.raises(InputError, match=message):
        edit(bases["json"])


def test_the_commands(folder, bases, tmp_path):
    printed = cli(folder, "extend", "json", "te.txt", "--add", 100, "--out", tmp_path, "--heldout", "other.txt")
    extended, other = load_tokenizer(tmp_path), (folder / "other.txt").read_text()
    assert f"{len(bases['json'].encode(other)):,} tokens before and {len(extended.encode(other)):,} after" in printed
    assert "widened" in printed
    assert "chat_template" in json.loads((tmp_path / "tokenizer_config.json").read_text())
    rows = list(csv.DictReader((tmp_path / "old_ids.csv").read_text().splitlines()))
    spelled = ["".join(bases["json"].tokens[int(old)] for old in row["old_ids"].split()) for row in rows]
    assert spelled == extended.tokens

    printed = cli(folder, "prune", "sentencepiece", "other.txt", "--vocab-size", 400, "--out", tmp_path)
    assert re.search(r"400 tokens, after 200 were removed.\nHeld-out text", printed)
    assert not (tmp_path / "tokenizer.tiktoken").exists()
    assert (tmp_path / "tokenizer.model").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--out", "json"], "would be lost"), (["--out", "new", "--heldout", "te.txt"], "also in --heldout")],
)
def test_the_command_keeps_its_base_and_its_heldout_text_apart(folder, arguments, message):
    assert message in error_of(cli(folder, "extend", "json", "te.txt", "--add", 5, *arguments, succeeds=False))
