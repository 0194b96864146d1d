"""The closing message. tests/with_transformers/test_runtimes.py sets what it claims against the runtimes."""

import re

import pytest
from runtimes_support import KINDS, trained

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
