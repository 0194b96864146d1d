"""What earlier releases left: results without a ledger (0.1), and results and token shards from commit 0bcd208."""

import json
import tarfile
from pathlib import Path

import pytest
import yaml
from support import ROOT, cli, outputs, snakemake, write_articles, write_japanese

import mergelab
from mergelab.lm.tokens import TokenFile
from mergelab.pipeline.page import write_report

RELEASED = Path(__file__).with_name("released")


def unpacked(name, folder):
    with tarfile.open(RELEASED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def folder(tmp_path):
    return unpacked("results", tmp_path)


@pytest.fixture
def with_ledger(tmp_path):
    return unpacked("with-ledger", tmp_path)


def vocabulary(files, name):
    model = json.loads(files[f"{name}/tokenizer.json"])["model"]
    return model["vocab"], model["merges"]


def test_its_findings_open_and_give_a_report(folder):
    study = mergelab.load_study(folder / "results")
    assert study.answers.keys() == {"fairness", "window", "sentencepiece", "efficiency", "bias", "ime"}
    assert study.findings["window"].cutoff == 500
    write_report(folder / "results/findings.json", ROOT / "workflow/report/report.html.jinja", folder / "again.html")
    assert study.answers["sentencepiece"] in (folder / "again.html").read_text().replace("&#39;", "'")


def test_a_run_takes_it_over_and_gives_the_same_tokenizers_and_frequencies(folder):
    write_articles(folder)
    write_japanese(folder)
    before = outputs(folder)
    config = yaml.safe_load((RELEASED / "config.yaml").read_text())
    snakemake(folder, {key: value for key, value in config.items() if key not in ("bias", "ime", "efficiency")})
    after = outputs(folder)
    unchanged = [
        "fairness/generalist_same_design/tokenizer.json",
        "fairness/parity_aware/tokenizer.json",
        "window/dict.txt",
        "window/m000/counterfactual/merges.txt",
        "window/m000/model/vocab.json",
        "window/window_frequencies.csv",
        "sentencepiece/tokenizer.model",
        "ime/model/epoch-1.npz",  # of a section that the config no longer has
    ]
    assert [name for name in unchanged if after[name] != before[name]] == []
    assert vocabulary(after, "sentencepiece") == vocabulary(before, "sentencepiece")
    assert after["findings.json"] != before["findings.json"]


def test_findings_from_beside_a_ledger_open_and_give_a_report(with_ledger):
    study = mergelab.load_study(with_ledger / "results")
    assert study.answers.keys() == {"fairness", "tokenizers", "window", "sentencepiece", "compare"}
    page = with_ledger / "again.html"
    write_report(with_ledger / "results/findings.json", ROOT / "workflow/report/report.html.jinja", page)
    assert "balanced" in page.read_text()


def test_a_run_takes_over_an_earlier_ledger_and_still_guards_an_edited_file(with_ledger):
    config, before = yaml.safe_load((RELEASED / "with-ledger.yaml").read_text()), outputs(with_ledger)
    edited = with_ledger / "results/window/dict.txt"
    edited.write_text("mine")
    assert "dict.txt has changed since mergelab wrote it" in snakemake(with_ledger, config, succeeds=False)
    edited.write_bytes(before["window/dict.txt"])
    assert "reason: an earlier release of mergelab ran it" in snakemake(with_ledger, config, "--dry-run")

    snakemake(with_ledger, config)
    after = outputs(with_ledger)
    unchanged = [
        "window/m000/counterfactual/merges.txt",
        "window/window_frequencies.csv",
        "sentencepiece/tokenizer.model",
        "compare/tokenizers/base/tokens/train/tokens-00000.npy",
    ]
    assert [name for name in unchanged if after[name] != before[name]] == []
    for name in ("tokenizers/base", "fairness/parity_aware"):
        assert vocabulary(after, name) == vocabulary(before, name)
    assert "Nothing to be done" in snakemake(with_ledger, config)


def test_earlier_token_shards_open_and_can_be_replaced(with_ledger):
    texts = sorted(with_ledger.glob("articles/en__t*.txt"))
    tokenizer, shards = mergelab.load_tokenizer(with_ledger / "results/tokenizers/base"), with_ledger / "shards"
    documents = [[tokenizer.bos_id, *tokenizer.encode(text.read_text()), tokenizer.eos_id] for text in texts]
    assert TokenFile(shards).tokens.tolist() == [token for document in documents for token in document]
    cli(with_ledger, "encode", "results/tokenizers/base", texts[3], "--out", "shards")
    assert TokenFile(shards).tokens.tolist() == documents[3]
