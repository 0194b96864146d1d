import hashlib
import json
import subprocess
import sys
from dataclasses import replace

import pytest
import tiktoken
import tokenizers
from huggingface_hub import constants
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from support import peer
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public
from tokenizer_support import AWKWARD, CHAT, TRAINING, added_token, counted, written

from mergelab.counting.patterns import QWEN
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer import fetching
from mergelab.tokenizer.encoders import SPECIAL, UNKNOWN
from mergelab.tokenizer.loading import copy_tokenizer, from_sentencepiece, load_tokenizer, open_tokenizer
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS
from mergelab.tokenizer.specs import checked_spec, files_of
from mergelab.trainers.bpe.training import train_bpe

TEXTS = [*AWKWARD, "Hello 12345 <|endoftext|> a1b 2 <tool> x,y\n  ", " 1st"]


def ids_of(tokenizer):
    return [tokenizer.encode(text).tolist() for text in TEXTS]


@pytest.fixture(scope="module")
def trained():
    return train_bpe(counted(TRAINING, "qwen"), 700, special_tokens=CHAT)


def test_every_encoding_of_tiktoken_is_described_as_tiktoken_describes_it(monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda address, expected_hash: expected_hash)
    assert set(TIKTOKEN_ENCODINGS) == set(openai_public.ENCODING_CONSTRUCTORS)
    for name, ours in TIKTOKEN_ENCODINGS.items():
        theirs = openai_public.ENCODING_CONSTRUCTORS["r50k_base" if name == "gpt2" else name]()
        assert (ours.sha256, ours.faster_pattern or ours.pattern) == (theirs["mergeable_ranks"], theirs["pat_str"])
        assert ours.special_ids.items() <= theirs["special_tokens"].items()
        assert set(ours.special_ids.values()) == set(theirs["special_tokens"].values())


@pytest.mark.parametrize(("name", "size"), [("p50k_edit", 50_284), ("cl100k_base", 100_261)])
def test_an_encoding_loads_as_in_tiktoken_and_exports_the_same_ids(tmp_path, monkeypatch, name, size):
    path = fetching.fetch_tokenizer(name)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tiktoken.load.read_file", lambda address: path.read_bytes())
    tokenizer, theirs = open_tokenizer(name), tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[name]())
    assert ids_of(tokenizer) == list(map(theirs.encode_ordinary, TEXTS))
    assert (tokenizer.vocab_size, len(tokenizer)) == (size, theirs.n_vocab)
    [exported] = peer("bpe.py", [["encode", {"tokenizer": tokenizer.to_json(), "texts": TEXTS}]])
    assert exported == [theirs.encode(text, allowed_special="all") for text in TEXTS]

    # tiktoken has now cached the file, so an empty cache of ours needs no download.
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path / "empty"))
    for source in ("_from_package", "_from_address"):
        monkeypatch.setattr(f"mergelab.corpus.downloads.{source}", lambda *_: pytest.fail("downloaded"))
    assert hashlib.sha256(fetching.fetch_tokenizer(name).read_bytes()).hexdigest() == TIKTOKEN_ENCODINGS[name].sha256


@pytest.fixture
def ranks(trained, tmp_path):
    trained.save(tmp_path / "saved")
    return (tmp_path / "saved" / "tokenizer.tiktoken").rename(tmp_path / "ranks.model")


@pytest.mark.parametrize("pattern", ["qwen", QWEN])
def test_any_rank_file_loads_with_its_pattern(trained, ranks, pattern):
    ranks.write_bytes(b"\xef\xbb\xbf\r\n" + ranks.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert ids_of(open_tokenizer(f"{ranks}::{pattern}")) == ids_of(load_tokenizer(ranks, pattern)) == ids_of(trained)


def test_a_pattern_in_tiktokens_dialect_encodes_but_is_not_exported_with_another_meaning(ranks, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    pattern = r"\s++$|\p{N}{1,2}+|[^\s\p{N}]+|\s"
    theirs = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=load_tiktoken_bpe(str(ranks)), special_tokens={})
    assert ids_of(load_tokenizer(ranks, pattern)) == list(map(theirs.encode_ordinary, TEXTS))
    with pytest.raises(InputError, match="cannot hold the pattern"):
        load_tokenizer(ranks, pattern).to_json()


@pytest.mark.parametrize(
    ("suffix", "change", "cause"),
    [
        ("", bytes, "does not hold its pattern.*::PATTERN"),
        ("::lama3", bytes, "Did you mean 'llama3'"),
        ("::metaspace", bytes, "holds bytes"),
        ("::(a", bytes, "pattern"),
        ("::a*", bytes, "pattern"),
        ("::qwen", lambda data: b"", "holds no tokens"),
        ("::qwen", lambda data: data[:100].rpartition(b"\n")[0], "of the 256 bytes have no rank"),
        ("::qwen", lambda data: data + b"not base 64\n", "line 696"),
        ("::qwen", lambda data: data + b"enp6eno= 5\n", "a rank of its own"),
    ],
)
def test_a_wrong_rank_file_or_pattern_is_refused_with_the_cause(ranks, suffix, change, cause):
    ranks.write_bytes(change(ranks.read_bytes()))
    with pytest.raises(InputError, match=cause):
        open_tokenizer(f"{ranks}{suffix}")


def only_the_pair(tokenizer, folder):
    tokenizer.save_all(folder)
    for file in folder.glob("tokenizer*"):
        file.unlink()
    return folder


def test_vocab_and_merges_load_with_their_special_tokens(trained, tmp_path):
    for path in (only_the_pair(trained, tmp_path), tmp_path / "vocab.json", tmp_path / "merges.txt"):
        loaded = open_tokenizer(f"{path}::qwen")
        assert (loaded.to_json(), loaded.special_tokens) == (trained.to_json(), CHAT)
    assert load_tokenizer(tmp_path).pre_tokenizer.name == "gpt2"
    assert files_of(checked_spec(f"{tmp_path}::qwen")) == [f"{tmp_path}/vocab.json", f"{tmp_path}/merges.txt"]


def test_merges_that_look_like_the_header_are_read(tmp_path):
    tokenizer = train_bpe(WordCounts.from_counts({b"##": 90, b"#version": 50, b"#version2": 9}, "gpt2"), 300)
    assert {("#", "#"), ("#version", "2")} <= set(tokenizer.merge_strings())
    assert load_tokenizer(only_the_pair(tokenizer, tmp_path)).to_json() == tokenizer.to_json()


@pytest.mark.parametrize(("line", "cause"), [("a", "not two tokens"), ("a q", "not in vocab")])
def test_a_malformed_merge_names_its_line(tmp_path, line, cause):
    only_the_pair(train_bpe(counted("ab"), 300), tmp_path)
    (tmp_path / "merges.txt").write_text(f"#version: 0.2\na b\n{line}\n")
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        load_tokenizer(tmp_path)


def test_a_merges_file_that_is_cut_short_is_refused(trained, tmp_path):
    merges = only_the_pair(trained, tmp_path) / "merges.txt"
    merges.write_text("\n".join(merges.read_text().split("\n")[:-41]))
    with pytest.raises(InputError, match="no merge for 40 tokens"):
        load_tokenizer(tmp_path)


def test_a_studys_copy_is_the_same_tokenizer(trained, ranks, tmp_path):
    specs = [f"{ranks}::qwen", f"{only_the_pair(trained, tmp_path / 'pair')}::qwen", str(tmp_path / "saved")]
    for number, spec in enumerate([*map(checked_spec, specs), "p50k_edit"]):
        copy_tokenizer(spec, copy := tmp_path / str(number) / "tokenizer")
        original, loaded = open_tokenizer(spec), load_tokenizer(copy)
        assert (ids_of(loaded), loaded.special_tokens) == (ids_of(original), original.special_tokens)


@pytest.fixture(scope="module")
def spiece(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("spiece") / "spiece"
    options = {"model_type": "bpe", "vocab_size": 600, "byte_fallback": True, "normalization_rule_name": "identity"}
    lines = iter("\n".join(TRAINING).split("\n"))
    SentencePieceTrainer.train(sentence_iterator=lines, model_prefix=str(prefix), minloglevel=2, **options)
    return prefix.with_suffix(".model")


def test_a_sentencepiece_model_follows_a_change_of_its_tokens(spiece):
    tokenizer, library = load_tokenizer(spiece), SentencePieceProcessor(model_file=str(spiece))
    assert ids_of(tokenizer) == library.encode(TEXTS)
    assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.pad_id) == (1, 2, None)
    grown = replace(tokenizer, model=replace(tokenizer.bpe, tokens=[*tokenizer.tokens, "ж", "жж"]))
    assert grown.encode("жжж").tolist()[1:] == [601, 600]
    small = from_sentencepiece(tokenizer.truncated(500).sentencepiece_model)
    assert len(small) == 500
    assert len(small.encode(TRAINING[1])) > len(tokenizer.encode(TRAINING[1]))


def test_offline_a_cached_model_loads_from_the_only_file_that_it_has(spiece, tmp_path, monkeypatch):
    cached, commit = tmp_path / "models--org--model", "0" * 40
    for path, contents in {
        "refs/main": commit.encode(),
        f"snapshots/{commit}/tokenizer.model": spiece.read_bytes(),
    }.items():
        (cached / path).parent.mkdir(parents=True)
        (cached / path).write_bytes(contents)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert open_tokenizer("hf:org/model").vocab_size == 600


def test_truncation_and_dropout_are_turned_off(trained, tmp_path):
    definition = json.loads(trained.to_json())
    definition["truncation"] = {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    definition["model"]["dropout"] = 0.9
    assert ids_of(load_tokenizer(written(tmp_path, definition))) == ids_of(trained)


@pytest.mark.parametrize("design", ["gpt2", "llama3", "metaspace"])
def test_the_format_of_tokenizers_1_loads(design, tmp_path):
    tokenizer = train_bpe(counted(TRAINING, design), 700, special_tokens=CHAT)
    processor = {"type": "BertProcessing", "cls": ["<s>", 695], "sep": ["</s>", 696]}
    definition = json.dumps({**json.loads(tokenizer.to_json()), "post_processor": processor})
    tokenizers.Tokenizer.from_str(definition).save(tmp_path / "tokenizer.json")
    loaded = load_tokenizer(tmp_path)
    assert (ids_of(loaded), loaded.surfaces) == (ids_of(tokenizer), tokenizer.surfaces)
    assert (loaded.merge_strings(), loaded.pre_tokenizer) == (tokenizer.merge_strings(), tokenizer.pre_tokenizer)
    changed = replace(loaded.truncated(600), normalization="NFC")
    [ids] = peer("bpe.py", [["encode", {"tokenizer": changed.to_json(), "texts": TEXTS}]])
    expected = ids_of(replace(tokenizer.truncated(600), normalization="NFC"))
    assert (ids_of(changed), ids) == (expected, [[595, *line, 596] for line in expected])


def test_a_unigram_model_reads_its_special_tokens_as_text(tmp_path):
    vocab = [["<unk>", 0], ["<s>", 0], *([character, -5] for character in "<>sunk")]
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocab}
    added = [added_token(0, "<unk>"), added_token(1, "<s>")]
    tokenizer = load_tokenizer(written(tmp_path, {"version": "1.0", "added_tokens": added, "model": model}))
    assert [surface.kind for surface in tokenizer.surfaces[:2]] == [UNKNOWN, SPECIAL]
    assert tokenizer.pieces("<s><unk>") == list("<s><unk>")


def test_word_piece_loads_and_cannot_be_changed(tmp_path):
    vocab = {token: number for number, token in enumerate(["[UNK]", ".", "a", "##a", "et"])}
    model = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9, "vocab": vocab}
    steps = {
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }
    tokenizer = load_tokenizer(written(tmp_path, {"version": "1.0", **steps, "model": {"type": "WordPiece", **model}}))
    assert tokenizer.pieces("eta p.") == ["▁et", "a", "<unk>", "."]
    assert (tokenizer.pre_tokenizer, tokenizer.splits_at_newlines) == (None, True)
    with pytest.raises(InputError, match="not plain BPE"):
        tokenizer.truncated(3)


def metaspace(scheme="always", split=True):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}


def byte_level(prefix=True, regex=True):
    return {"type": "ByteLevel", "add_prefix_space": prefix, "trim_offsets": True, "use_regex": regex}


DIGITS = {"type": "Digits", "individual_digits": True}
COMMAS = {"type": "Split", "pattern": {"Regex": ",|:"}, "behavior": "MergedWithPrevious", "invert": False}
REFUSED = [
    [DIGITS, metaspace()],
    [DIGITS, metaspace("first")],
    [COMMAS, metaspace("never")],
    [COMMAS, metaspace(split=False)],
    [{"type": "Whitespace"}, metaspace()],
    [{"type": "Whitespace"}, metaspace("first")],
    [DIGITS, metaspace(), {"type": "Punctuation", "behavior": "Isolated"}],
    [DIGITS, byte_level()],
    [COMMAS, byte_level(regex=False)],
    [byte_level(), DIGITS],
]


def test_files_that_only_tokenizers_0_23_takes_give_its_ids(tmp_path):
    bases = {design: train_bpe(counted(TRAINING, design), 700).to_json() for design in ("gpt2", "metaspace")}
    definitions = []
    for steps in REFUSED:
        definition = json.loads(bases["metaspace" if "Metaspace" in str(steps) else "gpt2"])
        definition |= {"normalizer": {"type": "NFC"}, "added_tokens": [added_token(700, "<tool>", special=False)]}
        definitions.append({**definition, "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}})
    vocab = [[token, -1 - number / 1024] for number, token in enumerate(json.loads(bases["gpt2"])["model"]["vocab"])]
    definitions.append({**json.loads(bases["gpt2"]), "model": {"type": "Unigram", "unk_id": 0, "vocab": vocab}})
    expected = peer("bpe.py", [["encode", {"tokenizer": json.dumps(each), "texts": TEXTS}] for each in definitions])
    for definition, ids in zip(definitions, expected, strict=True):
        with pytest.raises(ValueError, match=r"Metaspace|ByteLevel"):
            tokenizers.Tokenizer.from_str(json.dumps(definition)).compile()
        tokenizer = load_tokenizer(written(tmp_path, definition))
        assert ids_of(tokenizer) == ids, definition["pre_tokenizer"]
        assert tokenizer.decode(tokenizer.encode("mug")) == "mug"


def test_single_digits_before_gpt2s_pattern_become_one_pattern(tmp_path):
    definition = json.loads(train_bpe(counted([*TRAINING, *TEXTS * 9]), 900).to_json())
    definition["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [DIGITS, byte_level(prefix=False)]}
    loaded = load_tokenizer(written(tmp_path, definition))
    assert ids_of(replace(loaded, origin=None)) == ids_of(loaded)


def test_a_valid_file_with_no_equivalent_is_refused_with_that_cause(tmp_path):
    definition = json.loads(train_bpe(counted("a"), 256).to_json())
    definition["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [{"type": "Novel"}, byte_level()]}
    with pytest.raises(InputError, match=r"is a tokenizer\.json, but.*nothing equivalent"):
        load_tokenizer(written(tmp_path, definition))


HUGE_ID = json.dumps({"model": {"vocab": {BYTE_CHARACTERS[0]: 10**12}, "merges": []}}).encode()


@pytest.mark.parametrize(
    "contents", [b"", b"plain text", b'{"model": ', b'{"a": 1}', b"\x80\x04pickle", b'{"\xff', b'{"model": 3}', HUGE_ID]
)
def test_other_files_are_refused(tmp_path, contents):
    (tmp_path / "tokenizer.json").write_bytes(contents)
    with pytest.raises(InputError, match=r"tokenizer\.json is neither"):
        load_tokenizer(tmp_path / "tokenizer.json")


def test_specs_and_methods_import_no_heavy_library():
    code = "import sys, mergelab.tokenizer.specs, mergelab.trainers.methods; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
