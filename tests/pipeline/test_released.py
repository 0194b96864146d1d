"""A results folder as release 0.1 left it."""

import json
import tarfile
from pathlib import Path

import pytest
import yaml
from support import ROOT, outputs, snakemake, write_articles, write_japanese

import mergelab
from mergelab.pipeline.page import write_report

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(RELEASED / "results.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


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
    old, new = (json.loads(files["sentencepiece/tokenizer.json"])["model"] for files in (before, after))
    assert (new["vocab"], new["merges"]) == (old["vocab"], old["merges"])
    assert after["findings.json"] != before["findings.json"]
