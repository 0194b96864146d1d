"""The parts of `adapt` that need no PyTorch."""

import sys
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, run

from mergelab.adapting import texts
from mergelab.adapting.texts import Excerpt
from mergelab.corpus.blocks import blocks_of
from mergelab.errors import InputError
from mergelab.pipeline.loading import load_config


def streams_of(documents):
    return [lambda: blocks_of(document.encode() for document in documents)]


@pytest.mark.skipif(bool(find_spec("torch")), reason="the extra is installed")
def test_the_error_says_how_to_install_the_extra(tmp_path):
    printed = cli(tmp_path, "adapt", "model", "tokenizer", "--out", "out", succeeds=False)
    assert "pip install 'mergelab[models]'" in printed and "Traceback" not in printed


def test_nothing_else_imports_the_extra(tmp_path):
    modules = "cli, mergelab.api.adapting, mergelab.pipeline.config, mergelab.studies.adapt.section"
    run(
        [
            sys.executable,
            "-c",
            f"import sys; sys.modules.update(torch=None, transformers=None); import mergelab.{modules}",
        ],
        tmp_path,
    )


@given(st.text("ab क日😀\n", max_size=200), st.integers(4, 40))
def test_excerpts_fit_and_lose_nothing(text, longest):
    excerpts = list(texts._cut(text.encode(), longest))
    assert "".join(map(bytes.decode, excerpts)) == text and max(map(len, excerpts)) <= longest


def test_excerpts_end_after_lines_and_before_words():
    found = texts.sample(streams_of(["one two\nthree four five six", "seven"]), 1000, 12, 0)
    assert set(found) == {Excerpt("one two\n"), Excerpt("three four"), Excerpt(" five six", True), Excerpt("seven")}


@given(st.integers(1, 3000), st.integers(0, 9))
def test_a_bounded_sample_begins_the_whole_one(most_bytes, seed):
    streams = streams_of([f"document {number}" for number in range(300)])
    whole = texts.sample(streams, 10**6, 100, seed)
    assert len(whole) == 300 and whole != texts.sample(streams, 10**6, 100, seed + 1)
    assert texts.sample(streams, most_bytes, 100, seed) == texts.first_bytes(whole, most_bytes)


def test_no_measured_line_is_trained_on():
    line = "a line that is too long to recur by chance alone"
    kept = texts.without(
        [Excerpt(f"x\n{line}\n"), Excerpt("end\nother"), Excerpt("y", True)], [Excerpt(f"{line}\nend"), Excerpt("y")]
    )
    assert kept == [Excerpt("end\nother")]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"model": "org/name"}, "adapt.new.model: there is no org/name/config.json"),
        ({"model": "hf:a/b/c"}, "not a model on the Hub"),
        ({"tokenizer": "absent"}, "adapt.new.tokenizer: there is no tokenizer"),
    ],
)
def test_a_faulty_section_is_refused(tmp_path, keys, cause):
    (tmp_path / "text.txt").write_text("text")
    section = {"new": {"model": "hf:org/name", "tokenizer": "gpt2", "corpus": "text", **keys}}
    with pytest.raises(InputError, match=cause):
        load_config(overrides={"corpora": {"text": [{"path": str(tmp_path / "text.txt")}]}, "adapt": section})
