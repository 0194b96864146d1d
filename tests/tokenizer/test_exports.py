"""Each saved folder gives the same ids in every library that reads it."""

import json
from collections import Counter
from dataclasses import replace
from math import log

import numpy as np
import pytest
import tiktoken
import tokenizers
from sentencepiece import SentencePieceProcessor
from support import peer
from tiktoken.load import load_tiktoken_bpe
from tokenizer_support import AWKWARD, CHAT, TRAINING, added_token, counted, written

from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import BPE, Unigram
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.bpe.training import train_bpe

WITH_GAPS = PreTokenizer.from_pattern(r" ?\p{L}+|\d\d")
PATTERNS = {name: PreTokenizer.named(name) for name in DESIGNS if name != "metaspace"} | {"gaps": WITH_GAPS}
BYTE_LEVEL = [f"{name} bytes" for name in PATTERNS]
NAMES = [*BYTE_LEVEL, "multilingual characters", "gaps characters", "metaspace unigram", "multilingual unigram"]
MESSAGES = [{"role": "user", "content": "hi"}]


def unigram(design):
    """A Unigram model of BPE's tokens, scored by their counts."""
    bpe = train_bpe(counted(TRAINING, design), 900, alphabet="characters", special_tokens=CHAT)
    pieces = [token.replace("▁", " ") for token in bpe.model.tokens[:-256]]
    counts = Counter(bpe.encode_each(TRAINING).ids.tolist())
    scores = [round(16 * log((counts[number] + 1) / 9000)) / 16 - number / 2**14 for number in range(len(pieces))]
    model = Unigram.from_pieces(pieces, scores, bpe.pre_tokenizer.marks_spaces)
    return Tokenizer(model, bpe.pre_tokenizer, special_tokens=CHAT)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """By name: a tokenizer, its folder, and what tokenizers 0.23 and transformers make of that."""
    made = {}
    for name in NAMES:
        design, kind = name.split()
        if kind == "unigram":
            tokenizer = unigram(design)
        else:
            tokenizer = train_bpe(counted(TRAINING, PATTERNS[design]), 900, alphabet=kind, special_tokens=CHAT)
        tokenizer.save(folder := tmp_path_factory.mktemp("saved"))
        made[name] = tokenizer, folder
    requests = []
    for _, folder in made.values():
        requests.append(["encode", {"tokenizer": (folder / "tokenizer.json").read_text(), "texts": AWKWARD}])
        requests.append(["auto", {"folder": str(folder), "texts": AWKWARD, "chat": MESSAGES}])
    answers = iter(peer("bpe.py", requests))
    return {name: (*pair, next(answers), next(answers)) for name, pair in made.items()}


def ids_of(tokenizer):
    return [tokenizer.encode(text).tolist() for text in AWKWARD]


@pytest.mark.parametrize("name", NAMES)
def test_both_versions_of_tokenizers_and_transformers_agree_and_give_the_text_back(saved, name):
    tokenizer, folder, old_ids, auto = saved[name]
    library = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
    ids = ids_of(tokenizer)
    assert ids == old_ids == auto["ids"] == [library.encode(text).ids for text in AWKWARD]
    assert AWKWARD == auto["decoded"] == list(map(library.decode, ids)) == list(map(tokenizer.decode, ids))


@pytest.mark.parametrize("name", NAMES)
def test_special_tokens_take_the_last_ids_and_make_a_chat(saved, name):
    tokenizer, _, _, auto = saved[name]
    bos, eos, pad, start, end = range(len(tokenizer) - 5, len(tokenizer))
    assert auto["size"] == len(tokenizer)
    assert auto["roles"] == [bos, eos, pad] == [tokenizer.bos_id, tokenizer.eos_id, tokenizer.pad_id]
    turns = [tokenizer.encode(text).tolist() for text in ("user\nhi", "\n", "assistant\n")]
    assert auto["chat"] == [start, *turns[0], end, *turns[1], start, *turns[2]]
    assert tokenizer.encode("<s></s><|im_end|>").max() < bos


@pytest.mark.parametrize("name", BYTE_LEVEL)
def test_tiktoken_agrees(saved, name, monkeypatch):
    tokenizer, folder, ids, _ = saved[name]
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())["tiktoken"]
    ranks = load_tiktoken_bpe(str(folder / "tokenizer.tiktoken"))
    encoding = tiktoken.Encoding(
        name, pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
    )
    assert list(map(encoding.encode_ordinary, AWKWARD)) == ids
    assert encoding.encode("</s>", allowed_special="all") == [tokenizer.eos_id]


def test_sentencepiece_agrees_with_a_unigram_model_under_metaspace(saved):
    tokenizer, folder, ids, _ = saved["metaspace unigram"]
    library = SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    assert library.encode(AWKWARD) == ids
    assert library.decode(ids[1:]) == AWKWARD[1:]
    assert (len(library), library.bos_id(), library.pad_id()) == (len(tokenizer), tokenizer.bos_id, tokenizer.pad_id)


@pytest.mark.parametrize("name", NAMES)
def test_each_file_of_a_folder_loads_as_the_tokenizer_and_saves_as_it_was(saved, name, tmp_path):
    tokenizer, folder, ids, _ = saved[name]
    extra = {"tokenizer.tiktoken": name in BYTE_LEVEL, "tokenizer.model": name == "metaspace unigram"}
    files = {"tokenizer.json", *filter(extra.get, extra)}
    assert {file.name for file in folder.glob("[!.]*")} == {"tokenizer_config.json", *files}
    for file in files:
        loaded = load_tokenizer(folder / file)
        assert (loaded.tokens, loaded.pre_tokenizer) == (tokenizer.tokens, tokenizer.pre_tokenizer)
        assert (ids_of(loaded), loaded.eos_id) == (ids, tokenizer.eos_id)
    load_tokenizer(folder).save(tmp_path)
    for file in folder.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_merges_equal_the_librarys_under_every_pattern_and_alphabet():
    texts = [*TRAINING[:-1], "cafe\u0301 \ufb01n " * 50]
    ours, requests = [], []
    for pre_tokenizer in PATTERNS.values():
        for alphabet, size, normalization in (("bytes", 700, None), ("characters", 700 + 256, "NFKC")):
            tokenizer = train_bpe(counted(texts, pre_tokenizer, normalization), size, alphabet=alphabet)
            ours.append(list(map(list, tokenizer.merge_strings())))
            request = {"tokenizer": tokenizer.to_json(), "texts": texts, "vocab_size": 700, "alphabet": alphabet}
            requests.append(["train_like", request])
    assert ours == peer("bpe.py", requests)


@pytest.fixture
def foreign(tmp_path):
    """A file with a post-processor, padding, flags and a chat template, and added tokens above its model's ids."""
    definition = json.loads(train_bpe(counted(TRAINING[1]), 400).to_json())
    definition["added_tokens"] = [added_token(400, "<cls>"), {**added_token(401, "<mask>"), "lstrip": True}]
    definition["post_processor"] = {"type": "BertProcessing", "cls": ["<cls>", 400], "sep": ["<mask>", 401]}
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None, "pad_type_id": 0}
    definition["padding"] = {**padding, "pad_id": 401, "pad_token": "<mask>"}
    config = {"tokenizer_class": "GPT2Tokenizer", "chat_template": "theirs", "bos_token": {"content": "<cls>"}}
    config |= {"eos_token": None, "unk_token": None}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    return load_tokenizer(written(tmp_path, definition))


@pytest.mark.parametrize("change", ["shrink", "grow"])
def test_a_loaded_file_is_saved_with_another_model_and_all_else_intact(foreign, tmp_path, change):
    if change == "shrink":
        changed, first_added = foreign.truncated(302), 300
    else:
        counts = counted(TRAINING[2], "marks")
        model = continue_bpe(foreign.bpe, encode_words(foreign.bpe, counts), 50, forbidden=foreign.added_tokens)
        changed, first_added = replace(foreign, model=model, pre_tokenizer=counts.pre_tokenizer), 400
    changed.save(tmp_path / "out")
    text = (tmp_path / "out" / "tokenizer.json").read_text()
    [[ids]] = peer("bpe.py", [["encode", {"tokenizer": text, "texts": [TRAINING[2] + " <mask>"]}]])
    assert ids == [first_added, *changed.encode(TRAINING[2]), first_added + 1, first_added + 1]
    assert json.loads(text)["padding"]["pad_id"] == first_added + 1
    config = json.loads((tmp_path / "out" / "tokenizer_config.json").read_bytes())
    assert (config["chat_template"], config["bos_token"]) == ("theirs", {"content": "<cls>"})
    assert config["tokenizer_class"] == {"shrink": "GPT2Tokenizer", "grow": "PreTrainedTokenizerFast"}[change]


def test_no_rank_file_is_written_where_tiktoken_would_give_other_ids(tmp_path):
    start = train_bpe(counted("a"), 256)
    a, b, c = (start.ids[letter] for letter in "abc")
    cases = {
        "reached": (["ab", "bc", "abc"], [(a, b, 256), (b, c, 257), (256, c, 258)]),
        "unreached": (["ab", "bc", "abc"], [(a, b, 256), (b, c, 257), (a, 257, 258)]),
        "unreached, but whole": (["ab", "bc", "abc"], [(a, b, 256), (b, c, 257), (a, 257, 258)]),
        "only whole": (["abc"], np.empty((0, 3))),
        "out of order": (["bc", "ab"], [(a, b, 257), (b, c, 256)]),
    }
    for name, (tokens, merges) in cases.items():
        model = BPE(start.tokens + tokens, "bytes", np.array(merges, np.int32), ignore_merges="whole" in name)
        load_tokenizer(written(tmp_path, json.loads(replace(start, model=model).to_json()))).save(tmp_path / name)
    replace(start, pre_tokenizer=PreTokenizer.from_pattern(r"\S+$")).save(tmp_path / "anchored")
    assert {file.parent.name for file in tmp_path.glob("*/tokenizer.tiktoken")} == {"reached", "only whole"}


def test_save_all_is_refused_under_metaspace(tmp_path):
    with pytest.raises(InputError, match="only byte-level BPE"):
        train_bpe(counted("a b\nc", "metaspace"), 300).save_all(tmp_path)
    assert not list(tmp_path.iterdir())
