import pytest
from support import write_articles

from mergelab.errors import InputError
from mergelab.pipeline.loading import load_config
from mergelab.tokenizer.specs import checked_spec, named

MODEL = {"corpus": "articles"}
FAIRNESS = {"corpus": "articles", "languages": ["en", "hi"]}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = write_articles(tmp_path, lines=1)
    (tmp_path / "other.txt").write_text("other text")
    corpora = {"articles": sources, "alias": [{"path": "articles/en__*.txt"}], "other": [{"path": "other.txt"}]}
    return lambda **sections: load_config(overrides={"corpora": corpora, **sections})


def test_names_are_distinct_and_hold_no_path():
    specs = [
        "/a/b/tokenizer.json",
        "/c/B/tokenizer.model",
        "hf:org/sweep",
        "./o200k_base.json",
        "o200k_base",
        "x/<a b>.model",
    ]
    assert list(named(specs, ["sweep"])) == ["b", "B-2", "sweep-2", "o200k_base-2", "o200k_base", "_a_b_"]


def test_a_folder_stands_for_its_tokenizer(tmp_path):
    with pytest.raises(InputError, match="holds none of"):
        checked_spec(str(tmp_path))
    (tmp_path / "tokenizer.model").touch()
    assert checked_spec(str(tmp_path)) == f"{tmp_path}/tokenizer.model"


@pytest.mark.parametrize(
    ("spec", "message"),
    [("o200k", "Did you mean 'o200k_base'"), ("hf:../a", "not a model on the Hub"), ("sentencepiece", "add a section")],
)
def test_an_unknown_tokenizer_is_refused_before_any_job(load, spec, message):
    with pytest.raises(InputError, match=f"efficiency.tokenizers: .*{message}"):
        load(efficiency={"corpus": "articles", "tokenizers": [spec]})


@pytest.mark.parametrize(
    ("model", "efficiency", "part", "flagged"),
    [
        ({}, {}, "test", []),
        ({"split": {"seed": 3}}, {}, "test", []),
        ({}, {"corpus": "other"}, "all", []),
        ({}, {"part": "train"}, "train", ["sentencepiece"]),
        ({}, {"corpus": "alias", "part": "all"}, "all", ["sentencepiece"]),
        ({"split": "none"}, {}, "all", ["sentencepiece"]),
    ],
)
def test_the_table_is_held_out_or_flagged(load, model, efficiency, part, flagged):
    config = load(sentencepiece={**MODEL, **model}, efficiency={**MODEL, **efficiency})
    assert (config.efficiency.part, config.efficiency.on_training_text(config.context)) == (part, flagged)
    assert config.efficiency.split == (None if part == "all" else config.sentencepiece.split)


@pytest.mark.parametrize("efficiency", [{"split": {"seed": 1}}, {"split": "none"}, {"corpus": "alias"}])
def test_a_table_on_training_text_must_be_asked_for(load, efficiency):
    with pytest.raises(InputError, match="its own training text"):
        load(sentencepiece=MODEL, efficiency={**MODEL, **efficiency})


def test_the_table_takes_the_split_of_the_fairness_study(load):
    config = load(fairness={**FAIRNESS, "split": {"seed": 4}}, efficiency={**MODEL, "tokenizers": ["parity_aware"]})
    assert (config.efficiency.split.seed, config.efficiency.part) == (4, "test")


@pytest.mark.parametrize(
    "model", [{"split": "none"}, {"split": {"seed": 1}}, {"split": {"train": 0.7}}, {"corpus": "alias"}]
)
def test_a_baseline_must_not_train_on_heldout_topics(load, model):
    fairness = {**FAIRNESS, "baselines": ["sentencepiece"]}
    for safe in (MODEL, {"corpus": "other"}):
        assert load(fairness=fairness, sentencepiece=safe).fairness.baselines == ["sentencepiece"]
    with pytest.raises(InputError, match="would train on topics that the fairness study holds out"):
        load(fairness=fairness, sentencepiece={**MODEL, **model})
