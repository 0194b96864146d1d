"""Every section in one run, on text and names that would be markup or formulas if they were not escaped."""

import csv
import json
import shutil

import jsonschema
import pytest
from playwright.sync_api import sync_playwright
from support import (
    MARKUP,
    ROOT,
    findings,
    outputs,
    snakemake,
    write_every_section,
)

import mergelab
from mergelab.pipeline.config import STUDIES
from mergelab.pipeline.page import write_report
from mergelab.report.exporting import as_csv, as_latex
from mergelab.report.parts import Column, Table

PHONE_WIDTH, A4_TEXT_WIDTH = 390, 688  # in CSS pixels


def run_everything(folder, cores):
    write_every_section(folder)
    return snakemake(folder, cores=cores)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    return folder, run_everything(folder, cores=2)


@pytest.mark.exhaustive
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
    assert len(found) == 10
    assert found["provenance"]["config"]["window"]["counterfactual_size"] == 700
    del found["fairness"]["submission"]["pages"]["spread"]
    assert not validator.is_valid(found)


def test_a_run_ends_with_the_answers_and_the_report(study):
    _, output = study
    *answers, last = output.strip().split("\n")[-9:]
    assert [line.partition(":")[0] for line in answers] == STUDIES
    assert "fairness/balanced/tokenizer.json" in answers[0]
    assert "invalid" in answers[STUDIES.index("bias")]
    assert last == "Report: results/report.html"
    assert len(output.split("\n")) < 120


def test_tables_hold_the_unrounded_findings(study):
    with (study[0] / "results/report/tables/fertility-heldout_test.csv").open(encoding="utf-8-sig") as file:
        spreads = {row["tokenizer"]: float(row["spread"]) for row in csv.DictReader(file)}
    block = findings(study[0])["fairness"]
    assert spreads == {name: block[name]["heldout_test"]["spread"] for name in block["tokenizers"]}
    table = mergelab.load_study(study[0] / "results").tables["fertility-heldout_test"]
    assert dict(zip(table["tokenizer"], table["spread"], strict=True)) == spreads


def test_a_formula_stays_text_in_a_spreadsheet():
    table = Table("name", "caption", [Column("@a"), Column("b", ".1f")], [["=1+1", -2.5], ["-x", None]])
    assert as_csv(table) == "'@a,b\n'=1+1,-2.5\n'-x,\n"


def test_a_table_keeps_its_intervals_and_drops_empty_columns():
    columns = [Column("a_b"), Column("none", ".1f"), Column("95%", ".1f", is_interval=True), Column("n", ",d")]
    table = Table("name", "caption", columns, [[r"\input{x}", None, (1.0, 2.25), 1000], ["y", None, None, None]])
    assert as_csv(table) == "a_b,95% lower,95% upper,n\n\\input{x},1.0,2.25,1000\ny,,,\n"
    assert as_latex(table).split("\n")[2:5] == [
        r"a\_b & 95\% & n \\",
        r"\midrule",
        r"\textbackslash input\{x\} & 1.0 to 2.2 & 1,000 \\",
    ]


def test_snakemakes_own_report_is_made(study):
    snakemake(study[0], None, "--report", "workflow.html")
    assert "findings.json" in (study[0] / "workflow.html").read_text()


def test_in_a_browser_nothing_fails_loads_or_runs(study, tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    found = findings(study[0])
    found["fairness"]["submission"]["example"]["en"] = [MARKUP]  # as one token, however training cut it
    report = tmp_path / "report.html"
    (tmp_path / "findings.json").write_text(json.dumps(found))
    write_report(tmp_path / "findings.json", ROOT / "workflow/report/report.html.jinja", report)
    problems = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": PHONE_WIDTH, "height": 800}, bypass_csp=True)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == report.as_uri() or problems.append(request.url))
        page.goto(report.as_uri())
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 0]
        assert MARKUP in page.locator("bdi").all_text_contents()
        assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}
        links = page.evaluate("[...document.querySelectorAll('.files a')].map(link => link.getAttribute('href'))")
        assert {link.rpartition(".")[2] for link in links} == {"svg", "pdf", "csv", "tex"}
        assert [link for link in links if not (tmp_path / link).is_file()] == []
        assert page.locator(".choice a").get_attribute("href") == "fairness/balanced/tokenizer.json"

        table = page.locator(".scroll:visible").first
        table.focus()
        assert table.evaluate("table => table === document.activeElement")
        table.evaluate("table => table.scrollBy(9999, 0)")
        assert table.evaluate("table => table.scrollLeft") > 0
        assert table.locator("tbody th").first.bounding_box()["x"] >= 0  # the row's name stays in sight
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH

        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 800})
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH
    assert problems == []
