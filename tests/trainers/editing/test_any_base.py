"""In transformers, an edited tokenizer beside its model's config.json is the base with another vocabulary.

MERGELAB_TRANSFORMERS may name the Python of an environment with another transformers, such as 4.57.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from editing_bases import IN_WHEELS, ON_THE_HUB, STRUCTURES, real_base, write_files
from editing_support import streams_of
from sentencepiece import SentencePieceProcessor
from support import PEERS, ROOT, made_up_text

from mergelab.tokenizer.loading import copy_tokenizer, load_tokenizer
from mergelab.tokenizer.models import WordPiece
from mergelab.tokenizer.specs import SENTENCEPIECE_NAMES, checked_spec
from mergelab.trainers.editing.edited import open_base
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune

TEXT = f"{made_up_text('te', 0, 60)}\n{made_up_text('en', 0, 30)} 2024, a."
ENGLISH = [*made_up_text("en", 1, 5).split("\n"), "It's 1234567, (a) b.\nNext: x**2"]
LINES = [*ENGLISH, *made_up_text("te", 1, 5).split("\n"), "ﬁne e\u0301 \u095c 日本語 😀 <tool> a"]
LINES += [" leads", "a  b   12\t\r\n\n c "]
REAL = [*ON_THE_HUB, *IN_WHEELS]
QUICK = ["smollm2", "t5"]
NAMES = [*STRUCTURES, *QUICK, *(pytest.param(name, marks=pytest.mark.exhaustive) for name in REAL if name not in QUICK)]
WIDENED = {"phi4", "falcon", "lowercase", "qwen3", "pair", "gpt2", "smollm2", "roberta", "llama3"}
KEPT = {"qwen2", "pair-with-space", "whisper", "qwen"}


class Summary(NamedTuple):
    """What the tests need of a tokenizer. All the real ones together would take gigabytes."""

    tokens: list[str]
    roles: dict[str, str | None]
    encoded: list[list[int]]

    @classmethod
    def of(cls, tokenizer):
        roles = {role: getattr(tokenizer.special_tokens, role) for role in ("bos", "eos", "pad")}
        return cls(tokenizer.tokens, roles, [tokenizer.encode(line).tolist() for line in LINES])


class Case(NamedTuple):
    folder: Path
    base: Summary
    edits: dict[str, Summary]
    pattern: str | None  # what extending did to it, where it cuts Telugu words


def _case(name, folder):
    source = (
        write_files(folder / "base", STRUCTURES[name]()) if name in STRUCTURES else real_base(name, folder / "base")
    )
    base, pattern = open_base(source), None
    edits = {"pruned": prune(base, streams_of(TEXT), base.vocab_size - 120 if name in STRUCTURES else 8000)}
    if not isinstance(base.model, WordPiece):
        extended = edits["extended"] = extend(base, streams_of(TEXT), 150)
        pattern = "widened" if extended.is_widened else extended.kept_pattern and "kept"
    for kind, edited in edits.items():
        edited.save(folder / kind)
        shutil.copytree(folder / kind, folder / f"{kind}-alone")
        for config in source.glob("config.json"):
            shutil.copy(config, folder / kind)
    return Case(folder, Summary.of(base), {kind: Summary.of(each.tokenizer) for kind, each in edits.items()}, pattern)


@pytest.fixture(scope="module")
def loaded(request, tmp_path_factory):
    """The cases that were selected, and what transformers makes of their folders. It takes seconds to start."""
    names = {item.callspec.params["name"] for item in request.session.items if "case" in item.fixturenames}
    cases = {}
    for name in sorted(names):
        try:
            cases[name] = _case(name, tmp_path_factory.mktemp(name))
        except pytest.skip.Exception as reason:
            cases[name] = reason
    made = [case for case in cases.values() if isinstance(case, Case)]
    folders = [str(case.folder / kind) for case in made for kind in ("base", *case.edits)]
    command = [os.environ.get("MERGELAB_TRANSFORMERS", PEERS), ROOT / "tests/peers/auto_tokenizer.py"]
    asked = json.dumps({"folders": folders, "lines": LINES})
    result = subprocess.run(command, input=asked, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return cases, json.loads(result.stdout)


@pytest.fixture
def case(loaded, name):
    if not isinstance(loaded[0][name], Case):
        raise loaded[0][name]
    return loaded[0][name]


@pytest.mark.parametrize("name", NAMES)
def test_transformers_sees_the_base_plus_the_edit(loaded, case, name):
    seen = {kind: loaded[1]["folders"][str(case.folder / kind)] for kind in ("base", *case.edits)}
    is_version_5 = not loaded[1]["version"].startswith("4.")  # 4 reads some bases otherwise, but not what is written
    for kind, ours in ({"base": case.base, **case.edits} if is_version_5 else case.edits).items():
        theirs, base = seen[kind], seen["base"]
        assert (theirs["ids"], theirs["tokens"], theirs["size"]) == (ours.encoded, ours.tokens, len(ours.tokens)), kind
        assert ours.roles.items() <= theirs["behaviour"]["roles"].items(), kind
        assert (theirs["behaviour"], theirs["decoded"][:5]) == (base["behaviour"], base["decoded"][:5]), kind
        if is_version_5:
            assert theirs["added"] == base["added"], kind
            assert theirs["class"] == base["class"] or (kind, case.pattern) == ("extended", "widened"), kind
    if extended := case.edits.get("extended"):
        assert extended.tokens[:-150] == case.base.tokens
        assert (case.pattern == "widened", case.pattern == "kept") == (name in WIDENED, name in KEPT)


@pytest.mark.parametrize("name", NAMES)
def test_the_files_load_again_without_the_model_and_the_base_as_a_studys_copy(case, name):
    copy_tokenizer(checked_spec(str(case.folder / "base")), case.folder / "copy/tokenizer")
    assert Summary.of(load_tokenizer(case.folder / "copy/tokenizer")) == case.base
    for kind, ours in case.edits.items():
        assert Summary.of(load_tokenizer(case.folder / f"{kind}-alone")) == ours, kind


@pytest.mark.parametrize("name", NAMES)
def test_every_id_in_every_file_is_the_new_one(case, name):
    for kind, ours in case.edits.items():
        folder = case.folder / kind
        files = {path.name: json.loads(path.read_bytes()) for path in folder.glob("*.json")}
        listed = [(token["content"], token["id"]) for token in files["tokenizer.json"]["added_tokens"]]
        decoder = files["tokenizer_config.json"].get("added_tokens_decoder", {})
        listed += [(token["content"], int(number)) for number, token in decoder.items()]
        listed += [*files.get("added_tokens.json", {}).items(), *files.get("vocab.json", {}).items()]
        for path in folder.glob("vocab.txt"):
            listed += [(token, number) for number, token in enumerate(path.read_text().split("\n")[:-1])]
        assert [(token, number) for token, number in listed if ours.tokens[number] != token] == []
        assert files["tokenizer_config.json"].get("vocab_size", len(ours.tokens)) == len(ours.tokens)
        if (kind, case.pattern) != ("extended", "widened"):
            assert {path.name for path in (case.folder / "base").iterdir()} <= {path.name for path in folder.iterdir()}
        for path in filter(os.path.exists, (folder / each for each in SENTENCEPIECE_NAMES)):
            pieces = SentencePieceProcessor(model_file=str(path)).encode(LINES[0], out_type=str)
            assert pieces == [ours.tokens[number] for number in ours.encoded[0]]
