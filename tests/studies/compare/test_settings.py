import pytest
from support import write_articles

from mergelab.errors import InputError
from mergelab.pipeline.loading import load_config

RECIPE = {"corpus": "text", "vocab_size": 400}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora = {"text": write_articles(tmp_path, lines=1), "alias": [{"path": "articles/en__*.txt"}]}

    def compare(recipe=None, **settings):
        sections = {"tokenizers": {"base": RECIPE | (recipe or {})}}
        sections["compare"] = {"corpus": "text", "tokenizers": ["base"], **settings}
        return load_config(overrides={"corpora": corpora, **sections}).compare

    return compare


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": {"seed": 1}}, "trained or tuned on"),
        ({"corpus": "alias"}, "trained or tuned on"),
        ({"recipe": {"split": "none"}}, "trained or tuned on"),
        ({"split": "none"}, "cannot have 'split: none'"),
        ({"tokenizers": ["bsae"]}, "compare.tokenizers: .*Did you mean 'base'"),
        ({"languages": ["en"], "reference": "hi"}, "compare.reference"),
        ({"languages": ["en"], "weights": {"hi": 2}}, "compare.weights has 'hi'"),
        ({"choose_by": "spread"}, "compare.choose_by"),
        ({"lm": {"epochs": 1, "steps": 5}}, "not both"),
    ],
)
def test_refused_before_any_job(load, settings, message):
    with pytest.raises(InputError, match=message):
        load(**settings)


@pytest.mark.parametrize(
    ("fairness", "compared", "by"),
    [
        ({}, ["o200k_base", "balanced"], "worst_language"),
        ({"split": {"seed": 3}}, ["o200k_base"], "worst_language"),
        ({"corpus": "other"}, ["o200k_base"], "bits_per_byte"),
    ],
)
def test_balanced_contends_where_it_has_the_corpus_and_has_not_seen_the_test_topics(
    tmp_path, monkeypatch, fairness, compared, by
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.txt").write_text("a line")
    corpora = {"text": write_articles(tmp_path, lines=1), "other": [{"path": "other.txt", "lang": "en"}]}
    sections = {"fairness": {"corpus": "text", "languages": ["en"], **fairness}}
    sections["compare"] = {"corpus": "text", "tokenizers": ["o200k_base"], "split": {"seed": 0}}
    compare = load_config(overrides={"corpora": corpora, **sections}).compare
    assert (compare.tokenizers, compare.choose_by) == (compared, by)


def test_it_takes_the_split_of_its_tokenizer(load):
    assert load({"split": {"seed": 7}}).split.seed == 7


def test_each_tokenizer_and_seed_has_a_model(load):
    plans = load(tokenizers=["base", "o200k_base"], lm={"seeds": 2, "model": {"seed": 5}}).model_plans()
    assert [(plan.text.tokenizer, plan.model.seed) for plan in plans] == [
        ("base", 5),
        ("base", 6),
        ("o200k_base", 5),
        ("o200k_base", 6),
    ]
    assert len({plan.folder for plan in plans}) == 4


def test_its_models_learn_gently_unless_the_config_says_otherwise(load):
    models = [load(lm={"model": model}).model_plans()[0].model for model in ({"layers": 1}, {"warmup": 0.05})]
    assert [(model.warmup, model.layer_rate) for model in models] == [(0.25, 0.25), (0.05, 0.25)]


def test_it_holds_out_the_lines_that_sentencepiece_does(tmp_path):
    (tmp_path / "lines.txt").write_text("a line")
    sections = {"sentencepiece": {"corpus": "text"}, "compare": {"corpus": "text", "tokenizers": ["sentencepiece"]}}
    config = load_config(overrides={"corpora": {"text": [{"path": str(tmp_path / "lines.txt")}]}, **sections})
    assert (config.compare.corpus, config.compare.split) == ("text.lines", config.sentencepiece.split)
