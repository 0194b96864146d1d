"""The compare study, run as a user runs it."""

import json
import math
import shutil

import pyarrow.parquet as pq
import pytest
from support import TINY_MODEL, build, findings, jobs_run, snakemake, write_articles

from mergelab.corpus.store import Corpus
from mergelab.metrics.evaluating import evaluate
from mergelab.studies.compare.findings import Findings
from mergelab.studies.compare.section import section
from mergelab.tokenizer.loading import load_tokenizer

SPLIT = {"train": 0.5, "validation": 0}
RECIPES = {
    "base": {"corpus": "text", "vocab_size": [400, 900]},
    "wrong": {"corpus": "text", "languages": ["en"], "vocab_size": 400},  # bad on purpose: it has never seen Hindi
}


def config_in(folder, **compare):
    corpora = {"text": write_articles(folder, topics=20, lines=15)}
    return {"corpora": corpora, "split": SPLIT, "tokenizers": RECIPES, "compare": {"corpus": "text", **compare}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    config = config_in(folder, tokenizers=["base", "wrong", "base-900"], bound=True)
    snakemake(folder, config)
    return folder, config


def documents_of(folder, part):
    (split,) = folder.glob("results/corpora/text/*/split.parquet")
    return list(Corpus(folder / "results/corpora/text/corpus.json", split, part).documents())


def test_the_figures_are_those_of_evaluate_on_the_two_splits(finished, tmp_path):
    folder, _ = finished
    for part in ("train", "test"):
        rows = (json.dumps(document._asdict()) for document in documents_of(folder, part))
        (tmp_path / f"{part}.jsonl").write_text("\n".join(rows))
    tokenizer = load_tokenizer(folder / "results/tokenizers/base-400")
    evaluation = evaluate(tokenizer, tmp_path / "test.jsonl", train=tmp_path / "train.jsonl")
    expected, entry = evaluation.tokenizers["tokenizer"], findings(folder)["compare"]["tokenizers"]["base-400"]
    assert (entry["vocab"], entry["tokens"], entry["bits_per_byte"]) == (400, expected.tokens, None)
    assert entry["bigram_bits_per_byte"] == pytest.approx(expected.bigram_bits_per_byte)


def test_each_size_has_a_bound_on_the_training_split(finished):
    folder, _ = finished
    bounds = Findings.model_validate(findings(folder)["compare"]).bounds
    assert {bound.vocab_size: list(bound.tokenizers) for bound in bounds} == {
        400: ["base-400", "wrong"],
        900: ["base-900"],
    }
    texts = [document.text for document in documents_of(folder, "train")]
    good, wrong = bounds[0].tokenizers.values()
    assert good.tokens == len(load_tokenizer(folder / "results/tokenizers/base-400").encode_each(texts).ids)
    assert 0 <= good.gap < wrong.gap
    assert "How far each is from the best possible" in (folder / "results/report.html").read_text()


def test_a_tokenizer_equals_itself_and_a_bad_one_loses(finished):
    study = Findings.model_validate(findings(finished[0])["compare"])
    assert list(study.tokenizers) == ["base-400", "base-900", "wrong", "base-900-2"]
    for comparison in (study.comparisons.tokens, study.comparisons.bigram):
        (itself,) = (d for d in comparison.differences if (d.tokenizer, d.against) == ("base-900-2", "base-900"))
        assert itself.overall.model_dump() == {"mean": 0, "lower": 0, "upper": 0}
        assert (comparison.winner, comparison.loser) == (None, "wrong")
    assert [entry.untrained_languages for entry in study.tokenizers.values()] == [[], [], ["hi"], []]
    assert study.curves == {"base": ["base-400", "base-900"]}


def test_the_report_names_no_winner_and_lists_every_metric(finished):
    folder, _ = finished
    study, page = Findings.read(folder / "results/compare/findings.json"), (folder / "results/report.html").read_text()
    shown = section(study)
    assert shown.answer.startswith("No tokenizer is shown to be best by bigram bits per byte, but wrong is")
    assert "no validation topics to choose on" in shown.answer
    assert (shown.recommendation, findings(folder)["recommended"]) == (None, None)
    assert "wrong was not trained on Hindi (hi)." in page
    assert "Each point is a tokenizer trained at that size" in page
    entry = study.tokenizers["wrong"]
    assert all(row.heading in page for row in entry.by_language() + entry.checks.rows())


def test_shards_give_the_same_findings_and_a_new_tokenizer_measures_only_itself(finished, tmp_path):
    folder, config = finished
    (tmp_path / "articles").symlink_to(folder / "articles")
    paths = [str(folder / "results/tokenizers" / name) for name in ("base-400", "wrong")]
    sharded = {"corpora": config["corpora"], "split": SPLIT, "shards": 2}
    assert (
        jobs_run(build(tmp_path, sharded | {"compare": {"corpus": "text", "tokenizers": paths[:1]}}))["count_bigrams"]
        == 2
    )
    whole, parts = (findings(each)["compare"]["tokenizers"]["base-400"] for each in (folder, tmp_path))
    assert parts.pop("bigram_bits_per_byte") == pytest.approx(whole.pop("bigram_bits_per_byte"), rel=1e-12)
    known_only_of_a_recipe = ("source", "untrained_languages", "file", "heldout_overlap", "repeated_share", "readiness")
    assert parts | {key: whole[key] for key in known_only_of_a_recipe} == whole
    planned = jobs_run(build(tmp_path, sharded | {"compare": {"corpus": "text", "tokenizers": paths}}, "--dry-run"))
    assert (planned["measure_compared"], "join_text" in planned) == (1, False)


def test_transformers_learn_the_same_text_and_the_bad_tokenizer_loses(finished, tmp_path):
    folder, config = finished
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    lm = {"seeds": 2, "steps": 40, "model": {**TINY_MODEL, "batch_size": 16, "learning_rate": 0.02}}
    config = config | {"compare": {"corpus": "text", "tokenizers": ["base-400", "wrong"], "lm": lm}}
    jobs = jobs_run(snakemake(tmp_path, config, "results/compare/findings.json"))
    assert (jobs["train_model"], "measure_compared" in jobs) == (4, False)
    study = Findings.read(tmp_path / "results/compare/findings.json")
    good, bad = (entry.transformer for entry in study.tokenizers.values())
    assert (good.steps, good.non_embedding_parameters) == (bad.steps, bad.non_embedding_parameters)
    assert bad.context > good.context
    assert study.comparisons.transformer.winner == "base-400"
    test_bytes = sum(len(document.text.encode()) for document in documents_of(tmp_path, "test"))
    losses = (
        pq.read_table(path)
        for path in sorted(tmp_path.glob("results/compare/tokenizers/base-400/*/test-losses.parquet"))
    )
    by_seed = [sum(table["nats"].to_pylist()) / math.log(2) / test_bytes for table in losses]
    assert good.bits_per_byte_by_seed == pytest.approx(by_seed)
    estimate = study.tokenizers["base-400"].bits_per_byte
    assert estimate.lower < min(by_seed) < estimate.mean < max(by_seed) < estimate.upper
    shown = section(study)
    assert all(ours.bits_per_byte.mean > ours.bigram_bits_per_byte for ours in study.tokenizers.values())
    assert study.undertrained
    assert shown.answer.startswith("base-400 is shown to be best by bigram bits")
    assert "The transformers are undertrained" in shown.answer
    assert [losses[-1][0] for losses in good.training_losses] == [40, 40]
    (models,) = (part for part in shown.parts if part.caption == "The transformers")
    assert models.frame()["parameters"].tolist() == [good.parameters, bad.parameters]
