"""Every section in one run, on text and names that would be markup or formulas if they were not escaped."""

import csv
import json
import re
import shutil
import subprocess
import unicodedata
from collections import Counter
from urllib.parse import unquote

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

PHONE_WIDTH, DESKTOP_WIDTH, A4_TEXT_WIDTH = 390, 1280, 688  # in CSS pixels
OFFLINE_FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def run_everything(folder, cores, **options):
    write_every_section(folder)
    return snakemake(folder, cores=cores, **options)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    return folder, run_everything(folder, cores=2)


@pytest.mark.exhaustive
def test_one_core_in_another_folder_gives_the_same_bytes(study, tmp_path):
    run_everything(tmp_path, cores=1, env=None)  # a real command has a hash seed of its own
    one, two = outputs(tmp_path), outputs(study[0])
    assert one.keys() == two.keys()
    assert [name for name in one if one[name] != two[name]] == []


def test_the_findings_follow_their_schema(study):
    validator = jsonschema.Draft202012Validator(
        json.loads((ROOT / "workflow/schemas/findings.schema.json").read_text())
    )
    found = findings(study[0])
    validator.validate(found)
    assert len(found) == 11
    assert found["provenance"]["config"]["window"]["counterfactual_size"] == 700
    del found["fairness"]["submission"]["pages"]["spread"]
    assert not validator.is_valid(found)


def test_a_run_ends_with_the_answers_and_the_report(study):
    _, output = study
    answers, _, recommendation = output.strip().rpartition("\n\n")
    answers, (headline, *facts, last) = answers.rpartition("\n\n")[2].split("\n"), recommendation.split("\n")
    by_study = dict(line.split(": ", 1) for line in answers)
    assert list(by_study) == [name for name in STUDIES if name not in ("compare", "adapt")]  # the facts hold compare's
    assert "invalid" in by_study["bias"]
    assert headline.split()[3].strip(":") == findings(study[0])["recommended"]["name"]
    assert (len(facts) > 4, last) == (True, "Report: results/report.html")
    assert len(output.split("\n")) < 120


def test_tables_hold_the_unrounded_findings(study):
    with (study[0] / "results/report/tables/fertility-heldout_test.csv").open(encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        spread = next(heading for heading in rows.fieldnames if heading.startswith("spread"))
        spreads = {row["tokenizer"]: float(row[spread]) for row in rows}
    block = findings(study[0])["fairness"]
    assert spreads == {name: block[name]["heldout_test"]["spread"] for name in block["tokenizers"]}
    table = mergelab.load_study(study[0] / "results").tables["fertility-heldout_test"]
    assert dict(zip(table["tokenizer"], table["spread"], strict=True)) == spreads


def test_a_formula_stays_text_in_a_spreadsheet():
    table = Table("name", "caption", [Column("@a"), Column("b", ".1f")], [["=1+1", -2.5], ["-x", None]])
    assert as_csv(table) == "'@a,b\n'=1+1,-2.5\n'-x,\n"


def test_a_table_keeps_its_intervals_and_units_and_drops_empty_columns():
    interval = Column("95%", ".1f", is_interval=True, unit="nats")
    columns = [Column("a_b"), Column("none", ".1f"), interval, Column("n", ",d"), Column("gain", ".0%")]
    rows = [[r"\input{x}", None, (-1.0, 2.25), 1000, 0.5], ["y-z", None, None, None, None]]
    table = Table("name", "caption", columns, rows)
    assert as_csv(table).split("\n")[:2] == [
        "a_b,95% lower (nats),95% upper (nats),n,gain (share)",
        r"\input{x},-1.0,2.25,1000,0.5",
    ]
    assert as_latex(table).split("\n")[3:7] == [
        r"a\_b & 95\% & n & gain \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} & $-$1.0 to 2.2 & 1,000 & 50\% \\",
        r"y-z & -- & -- & -- \\",
    ]


def awkward_table():
    """Wide and long, with three names to a row that LaTeX would read as commands or cannot set."""
    headings = [Column("tokenizer"), Column("against"), Column("language")]
    for number in range(9):
        headings += [Column(f"a_rather_long_tokenizer_name-{number}", "+.2%"), Column("95%", "+.2%", is_interval=True)]
    names = ["[base]-superword-multilingual-characters-128000", "*50% #1 $x^2$ ~ & {", "हिन्दी (Norwegian Bokmål)"]
    rows = [[names[row % 3], names[0], f"{names[2]} {row}", *[-1.234, (-1.2345, -1.2345)] * 9] for row in range(70)]
    return Table("awkward", "caption", headings, rows)


def test_groups_of_columns_keep_the_names_and_every_other_column_once():
    table = awkward_table()
    groups = table.column_groups(160)
    assert {tuple(group[:3]) for group in groups} == {(0, 1, 2)}
    assert [position for group in groups for position in group[3:]] == list(range(3, 21))
    assert not any(table.columns[group[3]].is_interval for group in groups)


def test_the_latex_tables_compile_and_fit_a4(study, tmp_path):
    pdflatex = shutil.which("pdflatex") or pytest.skip("pdflatex is not on PATH")
    tables = [file.read_text() for file in (study[0] / "results/report/tables").glob("*.tex")]
    assert len(tables) > 20
    body = "\n".join([*tables, as_latex(awkward_table())])
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs}"
    (tmp_path / "tables.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    run = subprocess.run([pdflatex, "-interaction=nonstopmode", "tables"], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall("(?m)^(?:!|Overfull).*", run.stdout) == []
    assert run.returncode == 0


def test_snakemakes_own_report_is_made(study):
    snakemake(study[0], None, "--report", "workflow.html")
    assert "findings.json" in (study[0] / "workflow.html").read_text()


@pytest.fixture(scope="module")
def report(study, tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("report"), findings(study[0])
    found["fairness"]["submission"]["example"]["en"] = [MARKUP]  # as one token, however training cut it
    (folder / "findings.json").write_text(json.dumps(found))
    write_report(folder / "findings.json", ROOT / "workflow/report/report.html.jinja", folder / "report.html")
    return folder / "report.html"


@pytest.fixture(scope="module")
def tables(study):
    sections = mergelab.load_study(study[0] / "results").sections.values()
    return [part.filled() for section in sections for part in section.parts if isinstance(part, Table) and part.rows]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS) as launched,
    ):
        yield launched


def unfolded(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True)
    page.goto(report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    return page


def test_in_a_browser_nothing_fails_loads_or_runs(study, browser, report):
    page, problems = browser.new_page(bypass_csp=True), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url == report.as_uri() or problems.append(request.url))
    page.goto(report.as_uri())
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 0]
    assert MARKUP in page.locator("bdi").all_text_contents()
    assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}
    links = page.evaluate("[...document.querySelectorAll('.files a, .choice a')].map(a => a.getAttribute('href'))")
    assert {link.rpartition(".")[2] for link in links} >= {"svg", "pdf", "csv", "tex", "json"}
    assert [link for link in links if not (study[0] / "results" / unquote(link)).is_file()] == []
    assert problems == []


def test_on_a_phone_a_row_keeps_its_names(browser, report, tables):
    page = unfolded(browser, report, PHONE_WIDTH)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH
    shown = page.evaluate(
        """[...document.querySelectorAll('.screen .scroll')].map(box => {
            box.scrollBy(9999, 0);
            const inSight = [...box.querySelectorAll('tbody th')].filter(name => name.getBoundingClientRect().x > 0);
            return {caption: box.ariaLabel, scrolled: box.scrollLeft > 0, names: inSight.map(name => name.innerText)};
        })"""
    )
    assert any(group["scrolled"] and "\n" in group["names"][0] for group in shown)
    rows = {table.caption: len(table.rows) for table in tables}
    assert [group["caption"] for group in shown if len(set(group["names"])) != rows[group["caption"]]] == []
    box = page.locator(".scroll:visible").first
    box.focus()
    assert box.evaluate("box => box === document.activeElement")


@pytest.mark.parametrize(("medium", "width"), [("screen", DESKTOP_WIDTH), ("print", A4_TEXT_WIDTH)])
def test_no_column_falls_off_a_desktop_or_a_sheet(browser, report, medium, width):
    page = unfolded(browser, report, width)
    page.emulate_media(media=medium)
    too_wide = "[...document.querySelectorAll('html, .scroll')].filter(box => box.scrollWidth > box.clientWidth)"
    assert page.evaluate(f"{too_wide}.map(box => box.ariaLabel)") == []


def test_the_printed_page_has_the_text_of_every_table(browser, report, tables, tmp_path):
    pdftotext = shutil.which("pdftotext") or pytest.skip("pdftotext is not on PATH")
    page = browser.new_page()
    page.goto(report.as_uri())
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.run([pdftotext, "-raw", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
    printed = "".join(unicodedata.normalize("NFKC", text).split())
    assert any(table.folded for table in tables)
    for table in tables:
        cells = Counter("".join(cell.split()) for row in table.cells() for cell in row)
        start = printed.index("".join(table.caption.split()))
        assert [cell for cell, count in cells.items() if printed.count(cell, start) < count] == [], table.name
    assert '"half_width"' in printed  # the config is folded too
