from contextlib import suppress

import pytest
from generate import generated_files
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from mergelab.errors import InputError
from mergelab.pipeline.loading import load_config

CLEAN = """\
corpora:
  text:
    - {path: a.txt, topic: 007}
split: {seed: 1, train: 0.5}
fairness:
  corpus: text
  languages: [no, on, nan]
  vocab_size: 10000
  weights: [[1, 2, 3]]
window:
  corpus: text
  inverted: [false, true]
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("text")

    def load(text):
        (tmp_path / "config.yaml").write_bytes(text.encode())
        return load_config(["config.yaml"])

    return load


def test_words_that_yaml_would_convert_stay_text(load):
    config = load(CLEAN)
    assert (config.fairness.languages, config.corpora["text"][0].topic) == (["no", "on", "nan"], "007")
    assert config.window.split == config.fairness.split == config.split


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("corpora", "\ufeffcorpora"),
        ("corpora", "---\n# comment\ncorpora"),
        ("\n", "  \n\n"),
        ("[no, on,", "[NO, ' on ',"),
        ("10000", "10_000"),
        ("10000", "'10000'"),
        ("0.5", ".50"),
        ("[false, true]", "[no, yes]"),
        ("a.txt", "./a.txt"),
    ],
)
def test_a_config_as_people_type_it_is_the_same(load, old, new):
    assert load(CLEAN.replace(old, new)).model_dump() == load(CLEAN).model_dump()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("vocab_size", "vocabsize", "fairness: unknown key 'vocabsize'. Did you mean 'vocab_size'"),
        ("fairness", "farness", "Did you mean 'fairness'"),
        ("[1, 2, 3]", "[1, 2]", r"weights\[0\] has 2 weights, for 3"),
        ("[1, 2, 3]", "[1, 0, 3]", r"fairness.weights\[0\]\[1\].*greater than 0"),
        ("10000", "10,000", "fairness.vocab_size.*10,000"),
        ("10000", "10000000000", "fairness.vocab_size.*16000000"),
        ("a.txt", "b.txt", r"corpora.text\[0\]: no file matches b.txt.*a.txt"),
        ("  text:", "  ../up:", "becomes a file name"),
        ("nan]", "'$(id)']", "becomes a file name"),
        ("corpus: text\n  lang", "corpus: txt\n  lang", "Did you mean 'text'"),
        ("window:", "fairness:", "'fairness' is repeated"),
        ("  corpus: text\n  inv", "\tcorpus: text\n  inv", "line 11"),
        ("inverted: [false, true]", "counterfactual_size: 52000", "52,000 tokens.*55,256.*Cutoff 46,999"),
        ("inverted: [false, true]", "cutoff: 5100", "starts at id 100.*at least 5,256"),
        ("inverted: [false, true]", "gold: b.tsv", "window.gold: there is no file b.tsv"),
        ("0.5", "0.9", "no test topics"),
        ("window:", "bias: {}\nwindow:\n  split: none", "cannot have 'split: none'"),
        ("window:", "bias:\nwindow:", "bias: .*empty"),
        ("007", "!!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_key(load, old, new, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        load(CLEAN.replace(old, new))


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.sampled_from([*":-[]{},&*!|'\n\0", "null", "[]", "{}", "-1"]))
def test_a_damaged_config_is_read_or_refused(load, position, length, insert):
    with suppress(InputError):
        assert load(CLEAN[:position] + insert + CLEAN[position + length :]).studies


@pytest.mark.parametrize("study", sorted((ROOT / "workflow" / "studies").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_studies_are_valid(data, study):
    assert load_config([study], {"data": str(data)}).results == f"results/studies/{study.stem}"


def test_the_generated_files_are_current():
    for file, text in generated_files().items():
        assert file.read_text(encoding="utf-8") == text, f"{file.name} is out of date: run `make generated`"
