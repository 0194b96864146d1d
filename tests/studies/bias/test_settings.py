"""What a config plans, and how any BPE tokenizer serves as the counterfactual."""

import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, TINY_WINDOW, build, made_up_text, write_articles

import mergelab
from mergelab.errors import InputError
from mergelab.pipeline.loading import load_config
from mergelab.pipeline.model_paths import ModelPaths
from mergelab.pipeline.plan import Plan
from mergelab.studies.bias.occurrences import Finder
from mergelab.studies.bias.settings import WindowSpec

RECIPE = {"corpus": "text", "vocab_size": 700}
OWN_WINDOW = {"tokenizers": ["base"], "cutoff": 500, "half_width": 60}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"corpora": {"text": write_articles(tmp_path)}, "tokenizers": {"base": RECIPE}}


def test_all_models_train_as_long_as_the_first_and_on_the_recipes_split(config):
    config["tokenizers"] = {"base": RECIPE | {"split": {"seed": 5}}}
    bias = load_config(overrides=config | {"bias": OWN_WINDOW | {"seeds": 2, "direct_check": True}}).bias
    first, *others = bias.model_plans()
    assert first.watches_validation
    assert (first.text.corpus, first.text.split.seed) == ("text", 5)
    assert [(plan.model.seed, plan.as_long_as) for plan in others] == [(seed, first.record) for seed in (1, 0, 1)]


def test_without_validation_topics_a_model_reads_the_text_once(config):
    (plan,) = load_config(overrides=config | {"split": {"validation": 0}, "bias": OWN_WINDOW}).bias.model_plans()
    assert (plan.length.epochs, plan.watches_validation) == (1, False)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"bias": {"tokenizers": ["base"]}}, "needs a window section, or its own"),
        ({"bias": OWN_WINDOW | {"cutoff": 690}}, "base: the counterfactual has 700 tokens"),
        ({"bias": OWN_WINDOW | {"split": {"seed": 1}}}, "would learn the scored text"),
        ({"bias": {"split": {"seed": 1}}, "window": TINY_WINDOW}, "would learn the scored text"),
        ({"bias": OWN_WINDOW | {"steps": 5, "max_steps": 9}}, "give steps for a fixed length"),
        ({"bias": OWN_WINDOW | {"max_steps": 9}, "split": {"validation": 0}}, "needs validation topics"),
        ({"bias": OWN_WINDOW | {"tokenizers": ["model"]}, "tokenizers": {"model": RECIPE}}, "Rename the tokenizer"),
    ],
)
def test_mistakes_are_refused_before_any_job(config, sections, message):
    with pytest.raises(InputError, match=message):
        load_config(overrides=config | sections)


def test_only_model_jobs_ask_for_a_gpu(config, tmp_path):
    listed = build(tmp_path, config | {"bias": OWN_WINDOW | {"model": {"device": "gpu"}}}, "--dry-run", "--verbose")
    asking = re.findall(r"^rule (\w+):\n(?:    .*\n)*?    resources: .*gpu=1", listed, re.MULTILINE)
    assert sorted(asking) == ["score_heldout", "train_model"]


def test_the_time_request_follows_the_steps(config):
    def requests(steps):
        study = Plan(config | {"bias": OWN_WINDOW | {"steps": steps}}, None, ROOT)
        asked = ModelPaths(study).resources(lambda _: study.config.bias.model_plans()[0], "train")
        assert asked["gpu"](None) == 0
        return asked["runtime"](None, SimpleNamespace(size_mb=0), 1)

    assert requests(2_000_000) == pytest.approx(2 * requests(1_000_000), rel=0.01)


@pytest.mark.parametrize(("design", "alphabet"), [("multilingual", "characters"), ("metaspace", None), ("o200k", None)])
def test_window_tokens_are_found_within_any_patterns_pretokens(tmp_path, design, alphabet):
    (tmp_path / "text.txt").write_text(made_up_text("hi", 0, 200) + made_up_text("en", 0, 200))
    whole = mergelab.train([tmp_path / "text.txt"], design, 900, alphabet=alphabet, special_tokens={"eos": "</s>"})
    whole.save(tmp_path / "whole")
    finder = Finder(tmp_path / "whole/tokenizer.json", WindowSpec("whole", 600, 100, 600))
    model, window = finder.tokenizer, finder.window
    assert len(model) == 600
    made = {tuple(parts): id_ for id_, parts in zip(window.ids, window.parts, strict=True) if id_ >= 600}
    text = made_up_text("hi", 1) + " ✓ " + made_up_text("en", 1)
    prepared, expected = model.pre_tokenizer.prepare(text.encode()), []
    for start, end in pairwise(model.pre_tokenizer.split(prepared)):
        ids = model.encode(prepared[start:end].decode()).tolist()
        expected += [*ids, *(made.get(pair) for pair in pairwise(ids))]
    expected = [id_ for id_ in expected if id_ in window.ids[window.usable]]
    found, _ = finder.find(model.encode(text))
    assert sorted(found.ids) == sorted(expected)
    assert 10 < np.count_nonzero(found.is_pair) < len(expected) - 10


def test_a_unigram_tokenizer_is_no_counterfactual(tmp_path):
    (tmp_path / "text.txt").write_text(made_up_text("en", 0, 200))
    mergelab.train([tmp_path / "text.txt"], vocab_size=400, method="fewest").save(tmp_path / "fewest")
    with pytest.raises(InputError, match=r"is not BPE.*bias\.tokenizers"):
        Finder(tmp_path / "fewest/tokenizer.json", WindowSpec("fewest", 300, 10, 300))
