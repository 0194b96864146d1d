"""Each limit is tried in a process with a cap on its memory and time."""

import sys
from itertools import product

import pytest
from support import made_up_text, run

MERGELAB = [sys.executable, "-c", "from mergelab.cli import main; main()"]


def capped(folder, command, succeeds=True):
    return run(command, folder, succeeds, ulimit="-d 3000000", timeout=120)


def train(folder, *options, succeeds=True):
    return capped(folder, [*MERGELAB, "train", "a.txt", "--out", "out", "--threads", "2", *options], succeeds)


@pytest.mark.parametrize(
    "text", ["a" * 10**6, made_up_text("ja", 0, 30_000).translate(str.maketrans("", "", " \n.、"))], ids=["a", "ja"]
)
@pytest.mark.parametrize("design", ["gpt2", "metaspace"])
def test_one_very_long_pretoken_is_trained_on(tmp_path, text, design):
    (tmp_path / "a.txt").write_text(text)
    assert train(tmp_path, "--design", design, "--vocab-size", "270").startswith("out/tokenizer.json: 270 tokens\n")


@pytest.mark.parametrize(("mebibytes", "message"), [(33, "limit of 32 MiB"), (260, "over 256 MiB of one document")])
def test_a_longer_one_is_refused(tmp_path, mebibytes, message):
    (tmp_path / "a.txt").write_bytes(b"a" * (mebibytes << 20))
    assert message in train(tmp_path, succeeds=False)
    assert not (tmp_path / "out").exists()
    (tmp_path / "a.txt").unlink()


def test_the_largest_vocabulary_takes_no_more_than_the_text_needs(tmp_path):
    (tmp_path / "a.txt").write_text("hug hug")
    assert "stopped at 259 of 16,000,000 tokens" in train(tmp_path, "--vocab-size", "16000000")
    assert "16,000,000" in train(tmp_path, "--vocab-size", "16000001", succeeds=False)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        ("counting.checks", "MAX_TYPES", "over 5,000 distinct"),
        ("trainers.bpe.layout", "MAX_SYMBOLS", "over the limit of 5,000"),
    ],
)
def test_too_many_types_are_refused(tmp_path, module, limit, message):
    """The real limits take tens of gigabytes to reach, so they are lowered."""
    (tmp_path / "a.txt").write_text(" ".join(map("".join, product("abcdefghijkl", repeat=4))))
    lowered = f"import mergelab.{module} as module; module.{limit} = 5000; {MERGELAB[-1]}"
    assert message in capped(tmp_path, [sys.executable, "-c", lowered, "train", "a.txt", "--out", "out"], False)
