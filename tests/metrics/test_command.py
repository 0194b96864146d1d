import json

import pytest
from click.testing import CliRunner
from reference import UNIT
from support import cli, made_up_text

from mergelab.cli.evaluate import evaluate

TEXTS = {lang: made_up_text(lang, 1, 6) for lang in ("en", "hi")}


@pytest.fixture
def run(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for lang, text in TEXTS.items():
        (tmp_path / f"{lang}.txt").write_text(text)
    return lambda *arguments: (
        CliRunner().invoke(evaluate, [str(samples["metaspace"].path), *arguments], catch_exceptions=False).output
    )


def test_each_file_is_a_language(run, samples):
    printed = run("en.txt", "hi.txt")
    fertility = [len(samples["metaspace"].encode(text)) / len(UNIT.findall(text)) for text in TEXTS.values()]
    rows = [line.split() for line in printed.splitlines()]
    assert ["en", "hi"] in rows
    assert ["fertility", *(f"{value:.4f}" for value in fertility)] in rows
    assert f"spread {abs(fertility[0] - fertility[1]):.4f}, score" in printed


def test_patterns_tables_and_lines_give_the_same_figures(run, tmp_path):
    rows = [f"{lang.upper()};{line}" for lang, text in TEXTS.items() for line in text.split("\n")]
    (tmp_path / "table.csv").write_text("\r\n".join(["Language;Text", *rows]), encoding="utf-8-sig")
    files, pattern, table, lines = (
        json.loads(run(*arguments, "--json"))
        for arguments in (
            ["en.txt", "hi.txt"],
            ["{lang}.txt"],
            ["table.csv", "--lang-column", "language"],
            ["en.txt", "hi.txt", "--documents", "lines"],
        )
    )
    assert files == pattern
    assert files["fertility"] == table["fertility"] == lines["fertility"]
    assert (files["intervals"], lines["intervals"]["topics"], lines["reference"]) == (None, 6, "en")


def test_files_of_one_stem_stay_apart(run, tmp_path):
    for lang in TEXTS:
        (tmp_path / f"{lang}.txt").rename(tmp_path / f"news.{lang}")
    assert list(json.loads(run("news.en", "news.hi", "--json"))["fertility"]) == ["news.en", "news.hi"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["absent.txt"], "no file matches absent.txt"), (["en.txt", "--languages", "te"], "none of te")],
)
def test_bad_input_gets_a_plain_message(run, samples, tmp_path, arguments, message):
    printed = cli(tmp_path, "evaluate", samples["gpt2"].path, *arguments, succeeds=False)
    assert message in printed
    assert "Traceback" not in printed
