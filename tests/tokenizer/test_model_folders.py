"""What the files beside a tokenizer's own say. tests/trainers/editing/test_any_base.py asks transformers itself."""

import base64
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import tiktoken
from editing_bases import STRUCTURES, from_wheel, tekken, write_files
from editing_support import streams_of
from support import ROOT, made_up_text
from tokenizer_support import AWKWARD, TRAINING, counted

from mergelab.errors import InputError
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune


@pytest.mark.parametrize("with_class", [True, False])
@pytest.mark.parametrize("name", ["llama-added-tokens", "llama-decoder"])
def test_an_end_token_that_is_added_to_a_sentencepiece_model_keeps_its_id(tmp_path, name, with_class):
    files = STRUCTURES[name]()
    if not with_class:
        del (
            files["config.json"],
            files["tokenizer_config.json"]["tokenizer_class"],
            files["tokenizer_config.json"]["legacy"],
        )
    base = load_tokenizer(write_files(tmp_path / "base", files))
    extend(base, streams_of(made_up_text("te", 0)), 50).save(tmp_path / "out")
    for tokenizer in (base, load_tokenizer(tmp_path / "out"), load_tokenizer(tmp_path / "out/tokenizer.model")):
        assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.tokens[700]) == (1, 700, "<|im_end|>")
    assert json.loads((tmp_path / "out/tokenizer.json").read_bytes())["post_processor"]["special_tokens"].keys() == {
        "<s>"
    }


@pytest.mark.parametrize(
    "name", ["tokenizer_config.json", "config.json", "added_tokens.json", "special_tokens_map.json"]
)
@pytest.mark.parametrize("contents", ['{"eos_token": "<|im', "[]"])
def test_a_broken_file_of_settings_is_refused_by_name(tmp_path, name, contents):
    with pytest.raises(InputError, match=f"/{name} (is not JSON|does not hold)"):
        load_tokenizer(write_files(tmp_path, STRUCTURES["pair"]() | {name: contents}))


def test_the_type_of_the_model_overrules_the_files_only_beside_the_model(tmp_path):
    train_bpe(counted(TRAINING, "llama3"), 300).save(tmp_path)
    write_files(tmp_path, {"config.json": {"model_type": "qwen2"}})
    assert load_tokenizer(tmp_path).pre_tokenizer.name == "qwen"
    assert load_tokenizer(tmp_path, beside_model=False).pre_tokenizer.name == "llama3"


def test_a_sentencepiece_model_that_an_unknown_class_may_renumber_is_not_edited(tmp_path):
    base = load_tokenizer(write_files(tmp_path, STRUCTURES["fairseq"]() | {"config.json": {"model_type": "camembert"}}))
    with pytest.raises(InputError, match=r"CamembertTokenizer may number.*save_pretrained"):
        prune(base, streams_of("a"), 300)


def test_an_id_that_stands_for_nothing_is_saved_as_a_filler_and_loads_as_a_gap(tmp_path):
    start = train_bpe(counted("ab"), 256)
    with_gap = replace(start, model=replace(start.model, tokens=[*start.tokens, "", "ab"]))
    with_gap.save(tmp_path)
    vocab = json.loads((tmp_path / "tokenizer.json").read_bytes())["model"]["vocab"]
    assert sorted(vocab.values()) == list(range(258))
    assert load_tokenizer(tmp_path).tokens == with_gap.tokens


def mistrals_ids(file, texts):
    """As mistral-common encodes: with tiktoken, on the ranks that fit, and then shifted past the special tokens."""
    contents = json.loads(file.read_bytes())
    config = contents["config"]
    first = config["default_num_special_tokens"]
    entries = contents["vocab"][: config["default_vocab_size"] - first]
    ranks = {base64.b64decode(entry["token_bytes"]): entry["rank"] for entry in entries}
    encoding = tiktoken.Encoding("", pat_str=config["pattern"], mergeable_ranks=ranks, special_tokens={})
    return [[first + rank for rank in encoding.encode(text)] for text in texts]


@pytest.mark.parametrize("name", ["small", pytest.param("mistral", marks=pytest.mark.exhaustive)])
def test_tekken_json_loads_and_is_edited(tmp_path, name):
    base = load_tokenizer(
        write_files(tmp_path / "base", {"tekken.json": tekken() if name == "small" else from_wheel("tekken")})
    )
    assert (len(base), base.bos_id, base.eos_id) == (590 if name == "small" else 131_072, 1, 2)
    assert base.tokens[9] == ("<SPECIAL_9>" if name == "small" else "[TOOL_CALLS]")
    text = made_up_text("te", 0)
    edits = {"extended": extend(base, streams_of(text), 50), "pruned": prune(base, streams_of(text), len(base) - 200)}
    for kind, edited in edits.items():
        edited.save(tmp_path / kind)
    for kind, tokenizer in {"base": base, **{kind: edited.tokenizer for kind, edited in edits.items()}}.items():
        ours = [tokenizer.encode(line).tolist() for line in [*AWKWARD, text]]
        assert ours == mistrals_ids(tmp_path / kind / "tekken.json", [*AWKWARD, text]), kind


def test_the_tiktoken_example_of_the_docs_follows_a_folder_that_is_saved_again(tmp_path, monkeypatch):
    page = Path(ROOT, "docs/tokenizers.md").read_text()
    [example] = [block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "import tiktoken" in block]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    for text in TRAINING[1:3]:
        tokenizer, names = train_bpe(counted(text), 400), {}
        tokenizer.save("tokenizer")
        exec(example, names)
        assert names["encoding"].encode(text) == tokenizer.encode(text).tolist()
