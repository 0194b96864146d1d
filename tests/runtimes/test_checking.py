import json
import shutil

import pytest
from runtimes_support import trained
from support import cli, made_up_text

import mergelab
from mergelab.corpus.blocks import block_of
from mergelab.runtimes import probes as probing
from mergelab.runtimes.checking import Subject, compare
from mergelab.runtimes.probes import Probe, probes


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtimes") / "tokenizer"
    return trained(folder, design="qwen35"), folder


def in_tiktoken(folder, texts=None):
    tokenizer = mergelab.load_tokenizer(folder)
    return compare(Subject(tokenizer, folder), texts or probes(tokenizer, folder, {}), ["tiktoken"])[0]["tiktoken"]


def test_the_command_gives_each_runtime_a_verdict_and_fails_only_if_one_differs(saved, tmp_path):
    folder = shutil.copytree(saved[1], tmp_path / "tokenizer")
    (tmp_path / "mine.txt").write_text("A text with <|endoftext|> in it.\n" + made_up_text("hi", 5))
    runtimes = json.loads(cli(tmp_path, "check", "tokenizer", "mine.txt", "--json"))["runtimes"]
    assert list(runtimes) == ["tokenizers", "transformers", "tiktoken", "sentencepiece", "gigatoken", "llama.cpp"]
    verdicts = {name: runtime["verdict"] for name, runtime in runtimes.items()}
    assert (verdicts["tokenizers"], verdicts["tiktoken"], verdicts["sentencepiece"]) == ("same", "same", "refuses")
    assert {verdicts[name] for name in ("transformers", "gigatoken", "llama.cpp")} <= {"same", "not installed"}

    trained(tmp_path / "other", texts=[made_up_text("te", 0)], vocab_size=300)
    shutil.copy(tmp_path / "other/tokenizer.tiktoken", folder)
    printed = cli(tmp_path, "check", "tokenizer", "mine.txt", succeeds=False)
    assert "differs\n      first in mine.txt (" in printed


@pytest.mark.parametrize("size", [880, 920])
def test_a_stale_rank_file_is_caught_though_it_differs_only_in_its_last_tokens(tmp_path, size):
    plain = {"design": "qwen35", "special_tokens": mergelab.SpecialTokens()}
    trained(tmp_path / "now", 900, **plain)
    trained(tmp_path / "earlier", size, **plain)
    assert in_tiktoken(tmp_path / "now").verdict == "same"
    shutil.copy(tmp_path / "earlier/tokenizer.tiktoken", tmp_path / "now")
    assert in_tiktoken(tmp_path / "now").verdict == "differs"


def test_a_rank_file_left_beside_a_tokenizer_that_has_none_is_caught(saved, tmp_path):
    trained(tmp_path / "tokenizer", design="metaspace")
    shutil.copy(saved[1] / "tokenizer.tiktoken", tmp_path / "tokenizer")
    assert in_tiktoken(tmp_path / "tokenizer").verdict == "differs"


def test_the_first_difference_has_its_place_and_both_counts(tmp_path):
    folder = tmp_path / "tokenizer"
    tokenizer = trained(folder, 258, ["ab ab ab"], design="gpt2")  # its one merge makes `ab`
    ranks = (folder / "tokenizer.tiktoken").read_bytes().splitlines(keepends=True)
    (folder / "tokenizer.tiktoken").write_bytes(b"".join(ranks[:256]))
    texts = [Probe("first", "cd"), Probe("second", "c"), Probe("second", "0123ab"), Probe("second", "ab")]
    difference = in_tiktoken(folder, texts).difference
    assert (difference.source, difference.text) == ("second", "123ab")
    assert (difference.our_pieces, difference.their_pieces) == (["1", "2", "3", "ab"], ["1", "2", "3", "a", "b"])
    assert difference.their_ids == [tokenizer.ids[letter] for letter in "123ab"]
    assert (difference.our_tokens, difference.their_tokens) == (7, 9)


def test_a_special_token_with_another_id_is_caught(saved, tmp_path):
    folder = shutil.copytree(saved[1], tmp_path / "tokenizer")
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    config["tiktoken"]["special_tokens"]["<|endoftext|>"] += 1
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    difference = in_tiktoken(folder).difference
    assert (difference.source, difference.our_ids, difference.their_ids) == ("its special tokens", [899], [900])


def test_a_config_that_overrules_the_pattern_is_caught_with_or_without_transformers(saved, tmp_path):
    folder = shutil.copytree(saved[1], tmp_path / "model")
    (folder / "config.json").write_text('{"model_type": "qwen2"}')
    runtimes = mergelab.check(folder).runtimes
    assert (runtimes["tokenizers"].verdict, runtimes["transformers"].verdict) == ("same", "differs")
    assert "config.json" in runtimes["transformers"].reason


def test_a_file_that_a_runtime_cannot_read_is_refused_in_its_words(saved, tmp_path):
    folder = shutil.copytree(saved[1], tmp_path / "tokenizer")
    (folder / "tokenizer.tiktoken").write_text("not a rank file\n")
    outcome = in_tiktoken(folder)
    assert outcome.verdict == "refuses"
    assert "not a rank file" in outcome.reason


def test_all_of_the_users_text_and_every_token_is_compared(saved, monkeypatch):
    tokenizer, folder = saved
    monkeypatch.setattr(probing, "PROBE_BYTES", 8)
    blocks = [block_of([b"one", b"tw"]), block_of([b"o", b"three"], continues=True), block_of([b"four"])]
    texts = list(probes(tokenizer, folder, {"mine": [lambda: iter(blocks)]}))
    assert [probe.text for probe in texts if probe.source == "mine"] == ["one\ntwo\nthree", "four"]
    made_up = next(probe.text for probe in texts if probe.source == "text made of its tokens")
    assert all(surface.decode(errors="ignore").strip() in made_up for surface, _ in tokenizer.surfaces[:-1])


def test_a_file_that_no_runtime_would_find_is_checked_as_it_would_be_saved(saved, tmp_path):
    shutil.copy(saved[1] / "tokenizer.tiktoken", tmp_path / "ranks")
    assert mergelab.check(f"{tmp_path}/ranks::qwen35").runtimes["tokenizers"].verdict == "same"


def test_bad_arguments_are_named(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    (tmp_path / "a.gguf").touch()
    for arguments, options, message in [
        (["a.gguf"], {}, "Name first the tokenizer"),
        ([saved[1], "b.gguf"], {}, "there is no file b.gguf"),
        ([saved[1], ["a.gguf", "b.gguf"]], {}, "one at a time"),
        ([saved[1], "a.gguf"], {}, "llama-tokenize is not on the PATH"),
        ([saved[1], "absent.txt"], {}, "absent.txt"),
        ([saved[1]], {"python": "absent"}, "there is no program absent"),
    ]:
        with pytest.raises(mergelab.InputError, match=message):
            mergelab.check(*arguments, **options)
