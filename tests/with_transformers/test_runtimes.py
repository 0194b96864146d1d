"""Tokenizers in the real runtimes. The slow tests need llama.cpp's programs on the PATH."""

import gzip
import inspect
import json
import re
import shutil
import textwrap
from dataclasses import replace

import gigatoken
import pytest
from runtimes_support import KINDS, trained
from support import made_up_text

import mergelab
from mergelab.counting.patterns import DESIGNS
from mergelab.runtimes.checking import Subject, compare
from mergelab.runtimes.gguf_vocabulary import write_vocabulary
from mergelab.runtimes.probes import Probe, probes
from mergelab.runtimes.support import limits, obstacles

needs_llama_cpp = pytest.mark.skipif(not shutil.which("llama-tokenize"), reason="llama.cpp is not on the PATH")
LIBRARIES = ["tokenizers", "transformers", "tiktoken", "gigatoken"]


def outcome(runtime, tokenizer, folder, gguf=None):
    return compare(Subject(tokenizer, folder, gguf), probes(tokenizer, folder, {}), [runtime])[0][runtime]


def test_the_default_tokenizer_has_our_ids_in_every_library(tmp_path):
    trained(tmp_path / "default", 1500)
    (tmp_path / "unseen.txt").write_text(made_up_text("te", 7) + inspect.getsource(json.decoder))
    runtimes = mergelab.check(tmp_path / "default", tmp_path / "unseen.txt").runtimes
    assert [runtimes[name].verdict for name in LIBRARIES] == ["same"] * 4


@pytest.mark.exhaustive
@needs_llama_cpp
def test_the_default_tokenizer_of_real_text_has_our_ids_in_llama_cpp(tmp_path, data):
    with gzip.open(data / "wiki_en/articles.jsonl.gz", "rt", encoding="utf-8") as articles:
        english = [json.loads(next(articles))["text"] for _ in range(60)]
    code = [inspect.getsource(module) for module in (inspect, shutil, gzip)]
    languages = ("hin", "ben", "tam", "tel", "mal")
    news = [(data / f"ntrex128/newstest2019-ref.{lang}.txt").read_text(encoding="utf-8") for lang in languages]
    trained(tmp_path / "default", 32000, [*english[:50], *code, *(text[:-30000] for text in news)])
    unseen = [*english[50:], inspect.getsource(textwrap), *(text[-30000:] for text in news)]
    (tmp_path / "unseen.txt").write_text("\n".join(unseen), encoding="utf-8")
    runtimes = mergelab.check(tmp_path / "default", tmp_path / "unseen.txt").runtimes
    assert [runtimes[name].verdict for name in [*LIBRARIES, "llama.cpp"]] == ["same"] * 5


@pytest.mark.parametrize(
    "design", [pytest.param(name, marks=[] if name == "qwen35" else pytest.mark.exhaustive) for name in DESIGNS]
)
def test_a_qwen2_config_that_forces_its_own_pattern_is_caught(tmp_path, design):
    folder = tmp_path / "model"
    trained(folder, texts=[inspect.getsource(textwrap)], vocab_size=700, design=design)
    (folder / "config.json").write_text('{"model_type": "qwen2"}')
    result = mergelab.check(folder)
    assert (result.runtimes["tokenizers"].verdict, result.runtimes["transformers"].verdict) == ("same", "differs")
    assert result.differs


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "sentencepiece"])
def test_gigatoken_refuses_just_what_we_say_that_it_does(tmp_path, kind):
    tokenizer, text = trained(tmp_path / "it", **KINDS[kind]), made_up_text("hi", 3) + " 1234 It's"
    if "gigatoken" in obstacles(tokenizer, tmp_path / "it"):
        with pytest.raises(RuntimeError):
            gigatoken.Tokenizer(tmp_path / "it")
    else:
        assert gigatoken.Tokenizer(tmp_path / "it").encode(text).tolist() == tokenizer.encode(text).tolist()


def test_gigatoken_refuses_a_vocabulary_that_lacks_a_byte(tmp_path):
    whole = trained(tmp_path / "whole", design="gpt2")
    tokenizer = replace(whole, model=whole.model.without([whole.ids["Ą"]]))  # the byte 4
    tokenizer.save(tmp_path / "it")
    assert obstacles(tokenizer, tmp_path / "it")["gigatoken"] == "needs a token for every byte"
    with pytest.raises(RuntimeError):
        gigatoken.Tokenizer(tmp_path / "it")


@pytest.mark.exhaustive
@needs_llama_cpp
@pytest.mark.parametrize("kind", KINDS)
def test_llama_cpp_has_our_ids_wherever_we_name_no_limit(tmp_path, kind):
    tokenizer = trained(tmp_path / "it", **KINDS[kind])
    limit = limits(tokenizer, tmp_path / "it").get("llama.cpp")
    expected = {"same"} if not limit else {"refuses"} if limit.is_obstacle else {"differs"}
    if kind == "o200k":
        expected.add("same")  # in the builds that have mended it
    assert outcome("llama.cpp", tokenizer, tmp_path / "it").verdict in expected


@pytest.mark.exhaustive
@needs_llama_cpp
def test_a_widened_pattern_in_a_gguf_file_is_caught(tmp_path):
    """llama.cpp's converter gives such a tokenizer the pattern of its base."""
    trained(tmp_path / "base", texts=[inspect.getsource(textwrap)], vocab_size=500, design="llama3")
    (tmp_path / "hi.txt").write_text(made_up_text("hi", 0))
    wider = mergelab.extend(tmp_path / "base", tmp_path / "hi.txt", 200)
    wider.save(tmp_path / "wider")
    with_old_pattern = mergelab.load_tokenizer(f"{tmp_path}/wider/tokenizer.tiktoken::llama3")
    write_vocabulary(with_old_pattern, tmp_path / "wider.gguf")
    difference = mergelab.check(tmp_path / "wider", tmp_path / "wider.gguf").runtimes["llama.cpp"].difference
    assert difference.their_tokens > difference.our_tokens


@pytest.mark.exhaustive
@needs_llama_cpp
def test_o200k_in_a_build_that_cuts_at_marks_is_caught(tmp_path):
    tokenizer = trained(tmp_path / "it", design="o200k")
    tokens = (surface.decode(errors="replace") for surface, _ in tokenizer.surfaces)
    word = next(token for token in tokens if re.fullmatch(" [क-ह]+[ा-्]", token))  # letters and then a mark
    texts = [Probe("one word", word)]
    if compare(Subject(tokenizer, tmp_path / "it"), texts, ["llama.cpp"])[0]["llama.cpp"].verdict == "same":
        pytest.skip("this build keeps marks in words")
    assert outcome("llama.cpp", tokenizer, tmp_path / "it").verdict == "differs"
