import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from tokenizer_support import CHAT, TRAINING, counted

from mergelab.cli.show import show
from mergelab.errors import InputError
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.bpe.training import train_bpe


@pytest.fixture(scope="module")
def tokenizer():
    return train_bpe(counted("hug hug hug pug"), 260, special_tokens=SpecialTokens(eos="</s>"))


@pytest.mark.parametrize("ids", [[1, -1], [260], np.array([2**63], np.uint64), [10**30], [1.0], np.array([[1]]), ["a"]])
def test_decoding_refuses_what_is_no_id(tokenizer, ids):
    with pytest.raises(InputError, match=r"is not the id of a token\. The ids run from 0 to 259"):
        tokenizer.decode(ids)


def test_decoding_takes_any_run_of_ids(tokenizer):
    runs = [[], iter([257, np.uint16(258)]), np.array([257, 0, 258], np.uint16)[::2]]
    assert list(map(tokenizer.decode, runs)) == ["", "hug hug", "hug hug"]


def test_a_worked_example(tokenizer):
    assert tokenizer.merge_strings() == [("u", "g"), ("h", "ug"), ("Ġ", "hug")]
    assert tokenizer.pieces("hug mug é") == ["hug", "▁", "m", "ug", "▁", "\\xc3", "\\xa9"]
    assert tokenizer.decode(np.array([257, 258, 259])) == "hug hug</s>"
    assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.special_ids) == (None, 259, [259])
    ids, offsets = tokenizer.encode_each(["hug", "", "ug hug"])
    assert (ids.tolist(), offsets.tolist()) == ([257, 256, 258], [0, 1, 1, 3])
    assert pickle.loads(pickle.dumps(tokenizer)).encode("hug").tolist() == [257]


@pytest.mark.parametrize("design", ["multilingual", "metaspace"])
def test_a_truncated_tokenizer_is_the_one_trained_to_that_size(design):
    small, large = (train_bpe(counted(TRAINING, design), size, special_tokens=CHAT) for size in (600, 800))
    assert large.truncated(600).to_json() == small.to_json()
    assert large.truncated(10**6).to_json() == large.to_json()
    assert large.truncated(0).merge_strings() == []


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        *(("decode", ids) for ids in ([260], [-1], [2**70], [1.5], "hug", 7, None, [[1]], np.zeros((2, 2), int))),
        *(("encode", text) for text in (None, b"hug", ["hug"], "\ud800")),
        *(("encode_each", texts) for texts in ("hug", None, [None], [("a", "b")], ["\ud800"])),
        *(("truncated", size) for size in (-1, 2.5, "300")),
        ("save", None),
    ],
)
def test_wrong_arguments_are_refused(tokenizer, method, argument):
    with pytest.raises(InputError):
        getattr(tokenizer, method)(argument)


@pytest.mark.parametrize("arguments", [{"bos": ""}, {"eos": 5}, {"extra": "<s>"}, {"extra": [None]}, {"pad": "\ud800"}])
def test_wrong_special_tokens_are_refused(arguments):
    with pytest.raises(InputError):
        SpecialTokens(**arguments)


def test_show_prints_pieces_ids_and_what_comes_back(tokenizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokenizer.save("bytes")
    train_bpe(counted("hug", "metaspace"), 300).save("marked")
    assert CliRunner().invoke(show, ["bytes", "marked", "--text", " hug\n"]).output.splitlines() == [
        "bytes: 2 tokens",
        "  pieces   ▁hug \\n",
        "  ids      258 198",
        "  decoded   hug\\n",
        "",
        "marked: 2 tokens",
        "  pieces   ▁hug \\n",
        "  ids      6 17",
        "  decoded  hug\\n    (differs from the text)",
    ]
