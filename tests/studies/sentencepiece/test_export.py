import random

import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor
from support import made_up_text, peer

from mergelab.corpus.store import LineBatch
from mergelab.studies.sentencepiece.checking import round_trip
from mergelab.tokenizer.sentencepiece_export import save_model
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines

LOSSLESS = {
    "bpe": {"control_symbols": ["<mask>"]},
    "unigram": {"model_type": "unigram", "control_symbols": ["<mask>"]},
    "no prefix": {"add_dummy_prefix": False, "pad_id": -1, "unk_id": 0, "bos_id": 1, "eos_id": 2},
    "mixed scripts": {"model_type": "unigram", "split_by_unicode_script": False},
}
LOSSY = {
    "no fallback": {"byte_fallback": False},
    "unigram without fallback": {"model_type": "unigram", "byte_fallback": False},
    "normalising": {"normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True},
}
AWKWARD = [
    "aaaa ll", "mug क", "హైదరాబాద్\u200cలో", "क्\u200dष", "\u095c \u09df \u0e33", "two  spaces\ta tab", " leading",
    "trailing ", " ", "a\nb", "a\u2028b\x85c\x0cd", "𓀀\0\ufffd", "<0x41> <s></s><pad> <unk><mask> <|endoftext|>",
]  # fmt: skip


def runs(seed, count):
    """Repeated characters, where merges overlap and segmentations tie."""
    choose = random.Random(seed)
    return ["".join(choose.choices("aaal. ", k=choose.randint(1, 30))) for _ in range(count)]


LINES = [*AWKWARD, *runs(1, 1000), *made_up_text("hi", 1, 100).split("\n"), *made_up_text("en", 1, 100).split("\n")]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    text = [*runs(0, 500), *made_up_text("hi", 0, 150).split("\n"), *made_up_text("en", 0, 150).split("\n")]
    lines, folders = LineBatch("en", list(map(str.encode, text))), {}
    for name, settings in (LOSSLESS | LOSSY).items():
        folders[name] = tmp_path_factory.mktemp("model")
        trained = train_on_lines([lines], TrainingSettings(vocab_size=560, **settings))
        save_model(trained.model, folders[name])
    return folders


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
    check = round_trip(folders[name], LINES)
    assert check["lines"] == check["exact"] == check["same_ids_in_both_formats"] == len(LINES)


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
        ("normalising", "a  ﬁ", "normalised"),
    ],
)
def test_the_check_names_why_a_line_is_lost(folders, name, line, cause):
    check = round_trip(folders[name], ["all", line])
    assert (check["exact_share"], check["inexact_by_cause"]) == (0.5, {cause: 1})


def test_the_check_notices_formats_that_disagree(folders, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes((folders["bpe"] / "tokenizer.model").read_bytes())
    (tmp_path / "tokenizer.json").write_bytes((folders["unigram"] / "tokenizer.json").read_bytes())
    assert round_trip(tmp_path, LINES)["same_ids_in_both_formats"] < len(LINES) / 2


def test_the_vocab_file_lists_each_piece_and_score(folders):
    processor = SentencePieceProcessor(model_file=str(folders["unigram"] / "tokenizer.model"))
    rows = [row.split("\t") for row in (folders["unigram"] / "tokenizer.vocab").read_text().splitlines()]
    assert [piece for piece, _ in rows] == processor.id_to_piece(list(range(560)))
    assert [float(score) for _, score in rows] == pytest.approx(processor.get_score(list(range(560))), abs=1e-4)
