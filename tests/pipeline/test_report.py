"""All six studies in one run, on text and names that would be markup or formulas if they were not escaped."""

import csv
import json
import shutil

import jsonschema
import pytest
from playwright.sync_api import sync_playwright
from support import (
    ROOT,
    TINY_FAIRNESS,
    TINY_MODEL,
    TINY_WINDOW,
    findings,
    made_up_text,
    outputs,
    snakemake,
    write_japanese,
)

from mergelab.pipeline.page import write_report
from mergelab.report.parts import Table

MARKUP = "<script>window.ran=1</script><img/src=x/onerror=window.ran=1>"


def run_everything(folder, cores):
    (folder / "data").mkdir()
    rows = [
        {"lang": lang, "topic": f"=1+{topic}", "text": "\n".join([MARKUP] * 50 + [made_up_text(lang, topic)])}
        for lang in ("en", "hi")
        for topic in range(10)
    ]
    (folder / "data/text.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for lang in ("en", "hi"):
        (folder / f"data/{lang}.page").write_text(made_up_text(lang, "page"))
    (folder / "gold.tsv").write_text("scripts\tscript s\n")
    config = {
        "data": str(folder / "data"),
        "corpora": {
            "text": [{"path": "{data}/text.jsonl", "credit": MARKUP}],
            "pages": [{"path": f"{folder}/data/{{lang}}.page"}],
            "ja": write_japanese(folder),
        },
        "fairness": {**TINY_FAIRNESS, "target": {"corpus": "pages"}, "baselines": ["sentencepiece"]},
        "window": {**TINY_WINDOW, "alignments": [0, 50], "gold": str(folder / "gold.tsv")},
        "sentencepiece": {"corpus": "text", "vocab_size": 400, "model_type": "unigram"},
        "efficiency": {"corpus": "text", "tokenizers": ["sentencepiece", "submission"]},
        "bias": {"model": TINY_MODEL, "steps": 4, "evaluations": 1},
        "ime": {"corpus": "ja", "sentencepiece": {"vocab_size": 350}, "model": TINY_MODEL, "epochs": 1},
    }
    config["fairness"]["tokenizers"] = ["generalist_same_design", "generalist_solved", "submission"]
    config["ime"]["benchmarks"] = {"supplied": {"candidates": "export.json"}}
    return snakemake(folder, config, cores=cores)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    return folder, run_everything(folder, cores=2)


def test_one_core_in_another_folder_gives_the_same_bytes(study, tmp_path):
    run_everything(tmp_path, cores=1)
    one, two = outputs(tmp_path), outputs(study[0])
    assert one.keys() == two.keys()
    assert [name for name in one if one[name] != two[name]] == []


def test_the_findings_follow_their_schema(study):
    validator = jsonschema.Draft202012Validator(
        json.loads((ROOT / "workflow/schemas/findings.schema.json").read_text())
    )
    found = findings(study[0])
    validator.validate(found)
    assert len(found) == 8
    assert found["provenance"]["config"]["window"]["counterfactual_size"] == 700
    del found["fairness"]["submission"]["pages"]["spread"]
    assert not validator.is_valid(found)


def test_a_run_ends_with_the_answers_and_the_report(study):
    folder, output = study
    *answers, last = output.strip().split("\n")[-7:]
    assert [line.partition(":")[0] for line in answers] == [
        "fairness",
        "window",
        "bias",
        "sentencepiece",
        "efficiency",
        "ime",
    ]
    assert f"Use {findings(folder)['fairness']['recommended']}" in answers[0]
    assert "invalid" in answers[2]
    assert last == "Report: results/report.html"


def test_tables_hold_the_unrounded_findings(study):
    with (study[0] / "results/report/tables/fertility-heldout_test.csv").open(encoding="utf-8-sig") as file:
        spreads = {row["tokenizer"]: float(row["spread"]) for row in csv.DictReader(file)}
    block = findings(study[0])["fairness"]
    assert spreads == {name: block[name]["heldout_test"]["spread"] for name in block["tokenizers"]}


def test_a_formula_stays_text_in_a_spreadsheet():
    table = Table("name", "caption", [("@a", ""), ("b", ".1f")], [["=1+1", -2.5], ["-x", None]])
    assert table.as_csv() == "'@a,b\n'=1+1,-2.5\n'-x,\n"


def test_snakemakes_own_report_is_made(study):
    snakemake(study[0], None, "--report", "workflow.html")
    assert "fertility-by-language" in (study[0] / "workflow.html").read_text()


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser_nothing_fails_loads_or_runs(study, tmp_path, width):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    found = findings(study[0])
    found["fairness"]["submission"]["example"]["en"] = [MARKUP]  # as one token, however training cut it
    report = tmp_path / "report.html"
    write_report(found, ROOT / "workflow/report/report.html.jinja", report, tmp_path, tmp_path)
    problems = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == report.as_uri() or problems.append(request.url))
        page.goto(report.as_uri())
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 0]
        assert MARKUP in page.locator("bdi").all_text_contents()
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 10
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert problems == []
