"""Our encoder against the installed tokenizers library, and against tiktoken. CI runs this under 0.23 and 1.x."""

import json
import os
import pickle
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from random_text import AWKWARD, WELL_KNOWN, is_usable, random_pattern, random_texts
from tokenizer_support import CHAT, TRAINING, added_token, counted, written

import mergelab
from mergelab.counting import normalizing
from mergelab.counting.clauses import CLAUSE_PATTERNS, clause_pre_tokenizer
from mergelab.counting.patterns import DESIGNS, NORMALIZATIONS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.tokenizer import word_table
from mergelab.tokenizer.formats.tokenizer_json import MARK_SPACES
from mergelab.tokenizer.loading import load_tokenizer, open_tokenizer
from mergelab.tokenizer.models import BPE, Unigram
from mergelab.tokenizer.word_encoder import WordEncoder
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.bpe.training import train_bpe

PHRASES = [" of the", " in the", " the", " a", "word", ", and", " (", "),", " 12", "“", " कि", "\xa0 ", "<unk>", "</s>"]
PIECES = AWKWARD + 3 * PHRASES + ["<0x41>", "internationalisation", "അന്താരാഷ്ട്രവൽക്കരണം", "日本語の文" * 12]
CORPUS = [*TRAINING, *random_texts(random.Random(0), 400, PIECES)]


def texts_to_try(seed, count=150, pieces=PIECES):
    choose = random.Random(seed)
    return ["", " ", "a" * 300, " " * 300 + "a", *random_texts(choose, count, pieces), *TRAINING[:3]]


def listed(encodings):
    return [encodings.ids[start:end].tolist() for start, end in pairwise(encodings.offsets)]


def check_against_the_library(tokenizer, texts):
    """Twice, so that the ids are both worked out and recalled, and both for many texts and for one."""
    assert isinstance(tokenizer.encoder, WordEncoder)
    expected = listed(tokenizer.library_encoder().encode_each(texts))
    for found in (listed(tokenizer.encode_each(texts)), [tokenizer.encode(text).tolist() for text in texts]):
        for text, ids, wanted in zip(texts, found, expected, strict=True):
            assert ids == wanted, (text, tokenizer.pre_tokenizer)


@cache
def trained(design, method="bpe", alphabet=None):
    with TemporaryDirectory() as folder:
        file = Path(folder, "text.jsonl")
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in CORPUS))
        options = {"design": design, "method": method, "alphabet": alphabet, "special_tokens": CHAT, "threads": 1}
        return mergelab.train(file, vocab_size=1100, **options)


@pytest.mark.parametrize("method", ["bpe", "fewest", "unigram", "superword"])
@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_and_method(design, method):
    check_against_the_library(trained(design, method), texts_to_try(design))


@pytest.mark.parametrize("method", ["bpe", "superword"])
def test_characters_that_the_alphabet_lacks_fall_back_to_bytes(method):
    check_against_the_library(trained("o200k", method, "characters"), texts_to_try(1, pieces=[*PIECES, *"ж中𐌰"]))


@pytest.mark.parametrize("form", NORMALIZATIONS)
@pytest.mark.parametrize(("design", "method"), [("llama3", "bpe"), ("metaspace", "bpe"), ("metaspace", "unigram")])
def test_every_normal_form(design, method, form, monkeypatch):
    monkeypatch.setattr(normalizing, "MOST_RUNS", 50)
    check_against_the_library(replace(trained(design, method), normalization=form), texts_to_try(form))


def test_normal_forms_are_those_of_todays_unicode_under_either_library():
    tokenizer = replace(trained("gpt2"), normalization="NFKC")
    for text in ("㋿", "㋿\n", "㋿ " * 2000):
        assert tokenizer.decode(tokenizer.encode(text)) == text.replace("㋿", "令和")


def test_users_patterns():
    choose, base = random.Random(2), train_bpe(counted(CORPUS, PreTokenizer(r"[\s\S]{1,9}")), 900)
    for pattern in [*WELL_KNOWN, *filter(is_usable, (random_pattern(choose) for _ in range(25)))]:
        texts = random_texts(choose, 40, [*AWKWARD, *"ab s1.é日" * 8], 90)
        check_against_the_library(replace(base, pre_tokenizer=PreTokenizer(pattern)), texts)


@pytest.mark.parametrize("pattern", sorted(CLAUSE_PATTERNS))
def test_clauses_whose_merges_cross_words_from_the_start_and_in_any_order(pattern):
    tokenizer = train_bpe(counted(CORPUS, PreTokenizer(pattern)), 900)
    shuffled = tokenizer.bpe.merges.copy()
    np.random.default_rng(0).shuffle(shuffled[40:])
    check_against_the_library(tokenizer, texts_to_try(3))
    check_against_the_library(replace(tokenizer, model=replace(tokenizer.bpe, listed_merges=shuffled)), texts_to_try(3))


def test_clauses_of_code_are_cut_at_punctuation_unless_the_first_stage_joins_it():
    pieces = ["self", "x", "é", "1", " ", "\n", *'.,:"_()[']
    code = random_texts(random.Random(0), 300, pieces, 60)
    for first_stage in ("qwen35", PreTokenizer(r" ?[a-z]+[(.]?|[\s\S]")):
        words = train_bpe(counted(code, PreTokenizer.of(first_stage)), 300)
        clauses = counted(code, clause_pre_tokenizer(PreTokenizer.named("qwen35")))
        model = continue_bpe(words.bpe, encode_words(words.bpe, clauses), 200)
        tokenizer = mergelab.Tokenizer(model, clauses.pre_tokenizer)
        check_against_the_library(tokenizer, [*random_texts(random.Random(1), 150, pieces, 60), "".join(code)])


def test_characters_start_whole_only_where_no_merge_could_take_them_apart():
    """These characters share their bytes, so that many merges join a part of one to its neighbour."""
    letters = "あぁいアァ亜亝侁éÁ𐌰𐌱 a"
    for seed in range(12):
        choose = random.Random(seed)
        skewed = choose.choices(letters, k=25)
        tokenizer = train_bpe(counted(random_texts(choose, 20, skewed, 12), PreTokenizer(".+")), 256 + 10 * seed + 10)
        check_against_the_library(tokenizer, random_texts(choose, 150, [*letters, *skewed], 20))


def test_random_unigram_models_break_ties_as_the_library_does():
    choose = random.Random(4)
    for _ in range(20):
        pieces = {*"<>0x123456789ABCDEFunk", *random_texts(choose, 25, "abé日 ", 4)} - {""}
        model = Unigram.from_pieces(sorted(pieces), [-choose.randint(1, 4) for _ in pieces])
        tokenizer = mergelab.Tokenizer(model, PreTokenizer(r"[^.]+"))
        check_against_the_library(tokenizer, random_texts(choose, 40, "abé日 ."))


def test_ids_above_65535():
    small = trained("gpt2", "superword")
    unused = [f"unused{number}" for number in range(70_000)]
    model = BPE([*unused, *small.bpe.tokens], "bytes", small.bpe.merges + len(unused))
    check_against_the_library(replace(small, model=model), texts_to_try(5))


MARKING = {"type": "Sequence", "normalizers": MARK_SPACES}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}


@pytest.mark.parametrize(
    ("design", "changes", "model_changes", "is_mirrored"),
    [
        ("metaspace", {"pre_tokenizer": METASPACE}, {}, True),
        (
            "metaspace",
            {"pre_tokenizer": None, "normalizer": MARKING},
            {},
            True,
        ),
        ("metaspace", {"pre_tokenizer": {**METASPACE, "prepend_scheme": "never"}}, {}, False),
        ("metaspace", {}, {"byte_fallback": False, "unk_token": "a"}, False),
        ("metaspace", {}, {"ignore_merges": True}, True),
        ("gpt2", {}, {"ignore_merges": True}, True),
        ("gpt2", {"added_tokens": [added_token(1095, "word", special=False)]}, {}, False),
        ("gpt2", {"normalizer": {"type": "Lowercase"}}, {}, False),
    ],
)
def test_files_of_other_tools_are_mirrored_exactly_or_left_to_the_library(
    tmp_path, design, changes, model_changes, is_mirrored
):
    definition = json.loads(trained(design).to_json()) | changes
    definition["model"] |= {**model_changes, "merges": definition["model"]["merges"][:-200]}
    tokenizer = load_tokenizer(written(tmp_path, definition))
    assert isinstance(tokenizer.encoder, WordEncoder) == is_mirrored
    if is_mirrored:
        check_against_the_library(tokenizer, texts_to_try(6))


def test_a_rank_file_gives_the_ids_of_tiktoken(tmp_path):
    trained("o200k").save(tmp_path)
    tokenizer = load_tokenizer(tmp_path / "tokenizer.tiktoken")
    assert tokenizer.kind == "tiktoken"
    check_against_the_library(tokenizer, texts_to_try(7))


@pytest.mark.parametrize(
    "name",
    [
        "hf:openai-community/gpt2",
        "hf:HuggingFaceTB/SmolLM2-135M-Instruct",  # which lacks some bytes
        "hf:FacebookAI/roberta-base",
        "llama_models/llama3/tokenizer.model",
        "dashscope/resources/qwen.tiktoken",
    ],
)
def test_public_tokenizers(name, tmp_path):
    if not name.startswith("hf:"):
        wheels = list(Path(os.environ.get("MERGELAB_WHEELS", tmp_path)).glob(f"{name.partition('/')[0]}-*.whl"))
        if not wheels:
            pytest.skip(f"no wheel with {name}: set MERGELAB_WHEELS")
        with zipfile.ZipFile(wheels[0]) as wheel:
            name = wheel.extract(name, tmp_path)
    try:
        tokenizer = open_tokenizer(name)
    except InputError as error:
        pytest.skip(str(error))
    check_against_the_library(tokenizer, texts_to_try(8, 400, [*PIECES, "\x04", "\x13", "\U000f0000"]))


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("method", ["bpe", "superword"])
def test_tables_that_grow_fill_up_and_start_afresh_on_any_number_of_threads(method, threads, monkeypatch):
    monkeypatch.setattr(word_table, "FIRST_ENTRIES", 32)
    monkeypatch.setattr(word_table, "MOST_ENTRIES", 1024)
    tokenizer = replace(trained("o200k", method))
    batches = [random_texts(random.Random(seed), 1 + seed % 30, PIECES) for seed in range(90)]
    with ThreadPoolExecutor(threads) as pool:
        found = list(map(listed, pool.map(tokenizer.encode_each, batches)))
    assert found == list(map(listed, map(tokenizer.library_encoder().encode_each, batches)))


@pytest.mark.parametrize(("design", "method"), [("o200k", "bpe"), ("metaspace", "unigram"), ("gpt2", "superword")])
def test_two_million_spaces_are_encoded(design, method):
    tokenizer, text = trained(design, method), "a" + " " * 2_000_000 + "b"
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_texts_past_a_limit_are_refused_with_the_cause(monkeypatch):
    endless = replace(trained("gpt2"), pre_tokenizer=PreTokenizer("(?:a|aa)+b|[^a]"))
    with pytest.raises(InputError, match="backtracks too much on the text that starts 'aaa"):
        endless.encode("a" * 60)
    with pytest.raises(InputError, match="character 2 is the lone surrogate"):
        endless.encode("ab\ud800")
    with pytest.raises(InputError, match="longer than the limit of 32 MiB"):
        trained("gpt2").encode("a" * (33 << 20))
    assert endless.decode(endless.encode("a" * 3000 + "b")) == "a" * 3000 + "b"


def test_a_tokenizer_that_has_encoded_can_go_to_another_process():
    ids = trained("gpt2").encode(TRAINING[0])
    assert pickle.loads(pickle.dumps(trained("gpt2"))).encode(TRAINING[0]).tolist() == ids.tolist()
