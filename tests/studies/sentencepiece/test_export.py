import json
import random

import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor
from support import made_up_text, peer

from mergelab.corpus.store import LineBatch
from mergelab.errors import InputError
from mergelab.studies.sentencepiece.checking import round_trip
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.sentencepiece_export import model_files, why_no_tokenizer_json
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines

SYMBOLS = ["<|im_start|>", "<|im_end|>", "\n", "\t", "al.", "    ", "      "]
LOSSLESS = {
    "bpe": {"control_symbols": ["<mask>"]},
    "unigram": {"model_type": "unigram", "control_symbols": ["<mask>"]},
    "no prefix": {"add_dummy_prefix": False, "pad_id": -1, "unk_id": 0, "bos_id": 1, "eos_id": 2},
    "mixed scripts": {"model_type": "unigram", "split_by_unicode_script": False},
    "symbols": {"user_defined_symbols": SYMBOLS, "control_symbols": ["<mask>"]},
    "unigram symbols": {"model_type": "unigram", "user_defined_symbols": SYMBOLS[:5]},
    "indentation": {"allow_whitespace_only_pieces": True},
    "unigram indentation": {"model_type": "unigram", "allow_whitespace_only_pieces": True},
}
LOSSY = {
    "no fallback": {"byte_fallback": False},
    "unigram without fallback": {"model_type": "unigram", "byte_fallback": False},
    "trimming": {"remove_extra_whitespaces": True},
}
WITHOUT_JSON = {
    "nfkc": {"normalization_rule_name": "nfkc"},
    "overlapping": {"model_type": "unigram", "user_defined_symbols": SYMBOLS},
}
CHAT = "<|im_start|>user\nall<|im_end|>\n"
AWKWARD = [
    "aaaa ll", "mug क", "హైదరాబాద్\u200cలో", "क्\u200dष", "\u095c \u09df \u0e33", "two  spaces\ta tab", " leading",
    "trailing ", " ", "a\nb", "a\u2028b\x85c\x0cd", "𓀀\0\ufffd", "<0x41> <s></s><pad> <unk><mask> <|endoftext|>",
    CHAT, "\n<s>\n<0x41>\t<mask>", "<|im_end|>", "a <|im_end|> a", "ｶﾞ Vie\u0323\u0302t",
    *(" " * spaces + "all" + " " * spaces for spaces in range(40)),
]  # fmt: skip


def runs(seed, count):
    """Repeated characters, where merges overlap and segmentations tie."""
    choose = random.Random(seed)
    return ["".join(choose.choices("aaal. ", k=choose.randint(1, 30))) for _ in range(count)]


LINES = [*AWKWARD, *runs(1, 1000), *made_up_text("hi", 1, 100).split("\n"), *made_up_text("en", 1, 100).split("\n")]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    text = [*runs(0, 500), *made_up_text("hi", 0, 150).split("\n"), *made_up_text("en", 0, 150).split("\n")]
    text += [" " * 4 * (1 + number % 3) + line for number, line in enumerate(text[500:])]
    lines, folders = LineBatch("en", list(map(str.encode, text))), {}
    for name, settings in (LOSSLESS | LOSSY | WITHOUT_JSON).items():
        folders[name] = tmp_path_factory.mktemp("model")
        trained = train_on_lines([lines], TrainingSettings(vocab_size=560, **settings))
        write_folder(folders[name], model_files(trained.model))
    return folders


def checked(folder, lines):
    tokenizer_json = folder / "tokenizer.json"
    return round_trip(folder / "tokenizer.model", tokenizer_json if tokenizer_json.exists() else None, lines)


@pytest.fixture(scope="module")
def peers(folders):
    answers = peer("spm_formats.py", {"folders": list(map(str, folders.values())), "lines": LINES})
    return dict(zip(folders, answers, strict=True))


@pytest.mark.parametrize("name", LOSSLESS | LOSSY)
def test_four_libraries_give_the_same_ids(folders, peers, name):
    expected = SentencePieceProcessor(model_file=str(folders[name] / "tokenizer.model")).encode(LINES)
    current = tokenizers.Tokenizer.from_file(folders[name] / "tokenizer.json").compile()
    ours = [encoding.ids for encoding in current.encode_batch(LINES, encode_special_tokens=True)]
    for library, ids in {**peers[name]["ids"], "tokenizers 1": ours}.items():
        assert [line for line, a, b in zip(LINES, ids, expected, strict=True) if a != b] == [], library


@pytest.mark.parametrize("name", LOSSLESS)
def test_every_line_round_trips(folders, peers, name):
    assert peers[name]["texts"] == {"tokenizers 0.23": LINES, "transformers": LINES}
    check = checked(folders[name], LINES)
    assert check.lines == check.exact == check.same_ids_in_both_formats == len(LINES)


@pytest.mark.parametrize(("name", "reason"), [("nfkc", "normalises text (nfkc)"), ("overlapping", "can overlap")])
def test_where_the_ids_would_differ_there_is_no_tokenizer_json(folders, peers, name, reason):
    folder = folders[name]
    assert not (folder / "tokenizer.json").exists()
    assert reason in why_no_tokenizer_json((folder / "tokenizer.model").read_bytes())
    with pytest.raises(InputError, match=r"tokenizer\.model"):
        load_tokenizer(folder).to_json()
    expected = SentencePieceProcessor(model_file=str(folder / "tokenizer.model")).encode(LINES)
    assert peers[name]["ids"] == {"transformers": expected}


@pytest.mark.parametrize("name", ["symbols", "unigram symbols"])
def test_a_chat_marker_is_one_token_and_the_template_uses_it(folders, peers, name):
    tokenizer = load_tokenizer(folders[name])
    assert {"<|im_start|>", "<|im_end|>", "\n"} <= set(tokenizer.pieces(CHAT))
    assert peers[name]["chat"] == tokenizer.encode(CHAT).tolist()


@pytest.mark.parametrize(("plain", "indented"), [("bpe", "indentation"), ("unigram", "unigram indentation")])
def test_indentation_gets_pieces(folders, plain, indented):
    before, after = (len(load_tokenizer(folders[name]).encode(" " * 12 + "a")) for name in (plain, indented))
    assert after <= 4 < 12 < before


def test_the_config_file_describes_the_model(folders):
    config = json.loads((folders["no prefix"] / "tokenizer_config.json").read_text())
    expected = {"model_type": "bpe", "vocab_size": 560, "pad_id": -1, "unk_id": 0, "bos_id": 1, "eos_id": 2}
    assert {key: config[key] for key in expected} == expected


def test_transformers_knows_the_special_tokens(peers):
    assert peers["bpe"]["special"] == {"pad": 0, "unk": 1, "bos": 2, "eos": 3}
    assert peers["bpe"]["special_ids"] == [0, 1, 2, 3, 4]
    assert peers["no prefix"]["special"] == {"pad": None, "unk": 0, "bos": 1, "eos": 2}
    assert {answer["size"] for answer in peers.values()} == {560}


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("bpe", "a▁b", "literal_space_mark"),
        ("no fallback", "a𓀀", "unknown_character"),
        ("nfkc", "a ﬁ", "normalised"),
    ],
)
def test_the_check_names_why_a_line_is_lost(folders, name, line, cause):
    check = checked(folders[name], ["all", line])
    assert (check.exact_share, check.inexact_by_cause) == (0.5, {cause: 1})


def test_the_check_notices_formats_that_disagree(folders, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes((folders["bpe"] / "tokenizer.model").read_bytes())
    (tmp_path / "tokenizer.json").write_bytes((folders["unigram"] / "tokenizer.json").read_bytes())
    assert checked(tmp_path, LINES).same_ids_in_both_formats < len(LINES) / 2


def test_the_vocab_file_lists_each_piece_and_score(folders):
    processor = SentencePieceProcessor(model_file=str(folders["unigram"] / "tokenizer.model"))
    rows = [row.split("\t") for row in (folders["unigram"] / "tokenizer.vocab").read_text().splitlines()]
    assert [piece for piece, _ in rows] == processor.id_to_piece(list(range(560)))
    assert [float(score) for _, score in rows] == pytest.approx(processor.get_score(list(range(560))), abs=1e-4)
