"""The closing message. tests/with_transformers/test_runtimes.py sets what it claims against the runtimes."""

import re

import pytest
from runtimes_support import KINDS, trained
from support import cli, made_up_text

from mergelab.runtimes.support import limits, where_it_runs

EVERYWHERE = "It runs in tokenizers, transformers, tiktoken, gigatoken and llama.cpp, but not in sentencepiece."


@pytest.mark.parametrize("kind", KINDS)
def test_following_the_remedy_lifts_every_limit(tmp_path, kind):
    options = KINDS[kind]
    tokenizer = trained(tmp_path / "first", **options)
    sentences = where_it_runs(tokenizer, tmp_path / "first", options.get("method"))
    if kind in ("qwen35", "qwen", "llama3", "gpt2"):
        assert sentences == [EVERYWHERE]
        return
    changed = options | dict(re.findall(r"--(method|design|alphabet) (\w+)", sentences[-1]))
    if "without --normalization" in sentences[-1]:
        del changed["normalization"]
    assert list(limits(trained(tmp_path / "second", **changed), tmp_path / "second")) == ["sentencepiece"]


def test_train_extend_and_prune_end_with_where_the_result_cannot_run(tmp_path):
    (tmp_path / "hi.txt").write_text(made_up_text("hi", 0))
    trained(tmp_path / "base", design="llama3")
    printed = cli(tmp_path, "train", "hi.txt", "--out", "own", "--vocab-size", 400, "--design", "multilingual")
    assert "but not in sentencepiece, gigatoken or llama.cpp." in printed
    assert printed.endswith("Trained with --design qwen35, it would run in all but sentencepiece.\n")
    printed = cli(tmp_path, "extend", "base", "hi.txt", "--add", 20, "--out", "wider")
    assert printed.endswith("With --keep-pattern it would run in gigatoken and llama.cpp, on more tokens.\n")
    printed = cli(tmp_path, "prune", "base", "hi.txt", "--vocab-size", 400, "--out", "smaller")
    assert printed.endswith(EVERYWHERE + "\n")
