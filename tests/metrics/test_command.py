import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from reference import UNIT
from support import cli, made_up_text

from mergelab.cli.evaluate import evaluate
from mergelab.errors import InputError
from mergelab.metrics import evaluating

TEXTS = {lang: made_up_text(lang, 1, 6) for lang in ("en", "hi")}


@pytest.fixture
def run(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for lang, text in TEXTS.items():
        (tmp_path / f"{lang}.txt").write_text(text)

    def printed(*arguments, stdin=None):
        arguments = list(map(str, [samples["metaspace"].path, *arguments]))
        return CliRunner().invoke(evaluate, arguments, stdin, catch_exceptions=False).output

    return printed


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
    assert table["fertility"] == lines["fertility"] != files["fertility"]  # a file's newlines are tokens too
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


def test_files_by_topic_are_one_language_and_standard_input_is_read(run, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(40):
        (tmp_path / "many" / f"{number}.txt").write_text(made_up_text("en", number, 1))
    figures = json.loads(run("many/{topic}.txt", "--json"))
    assert (len(figures["fertility"]), figures["intervals"]["topics"]) == (1, 40)
    piped = json.loads(run("-", "--lang", "hi", "--json", stdin=TEXTS["hi"]))
    assert piped["tokens"] == json.loads(run("hi.txt", "--json"))["tokens"]


def test_scripts_and_missing_languages_are_shown(run):
    printed = run("en.txt", "hi.txt", "--languages", "HI,te")
    table = json.loads(run("hi.txt", "--json"))["efficiency"]
    assert f"indic ({table['vocabulary_by_script']['indic'] / table['vocab']:.1%})" in printed
    assert "te: no data" in printed
    assert "no data in bn, ta, mr" in printed


def test_text_without_spaces_is_printed_in_short_lines(run, tmp_path):
    (tmp_path / "ja.txt").write_text("\x1b日本語" * 20_000)
    printed = run("ja.txt")
    assert max(map(len, printed.splitlines())) < 200
    assert "\x1b" not in printed
    assert "few spaces" in printed


@pytest.fixture
def more_text(tmp_path, run):
    (tmp_path / "train.txt").write_text(made_up_text("en", 2, 100) + "\n" + made_up_text("hi", 2, 100))
    for lang in TEXTS:
        (tmp_path / f"{lang}.txt").write_text(made_up_text(lang, 3, 30))
    (tmp_path / "te.txt").write_text(made_up_text("te", 3, 30))


def test_tokenizers_stand_side_by_side(run, samples, more_text):
    arguments = ["en.txt", "hi.txt", "--documents", "lines", "--train", "train.txt"]
    both = [*arguments, "--against", samples["gpt2"].path]
    figures, alone, printed = (
        json.loads(run(*both, "--json")),
        json.loads(run(*arguments, "--json")),
        run(*both, "--details"),
    )
    assert (figures["tokens"], figures["bigram_bits_per_byte"]) == (alone["tokens"], alone["bigram_bits_per_byte"])
    ours, theirs = (sum(each["tokens"].values()) for each in (figures, figures["against"]["gpt2"]))
    assert f"gpt2 against metaspace: {theirs / ours - 1:+.2%} (" in printed
    assert ["gpt2", *(f"{n:,}" for n in figures["against"]["gpt2"]["tokens"].values())] in map(
        str.split, printed.split("\n")
    )


@pytest.mark.parametrize("documents", [[], ["--documents", "lines"]], ids=["one topic", "many topics"])
def test_a_comparison_leads_with_its_answer_and_a_short_table(run, samples, more_text, documents):
    arguments = ["en.txt", "hi.txt", *documents, "--against", samples["gpt2"].path]
    figures, lines = json.loads(run(*arguments, "--json")), run(*arguments).splitlines()
    ours, theirs = (sum(each["tokens"].values()) for each in (figures, figures["against"]["gpt2"]))
    assert lines[0].startswith("metaspace" if ours < theirs else "gpt2")
    assert ("is shown to be best" in lines[0]) == bool(documents)
    assert lines[4].split()[2:4] == [f"{theirs:,}", f"{theirs / ours - 1:+.2%}"]
    assert len(lines) <= 12
    assert run(*arguments, "--details").splitlines()[:9] == lines[:9]


def test_one_language_has_no_spread(run):
    assert "spread" not in run("en.txt")


def test_a_tokenizer_that_drops_text_cannot_win(run, samples, more_text):
    figures = json.loads(run("te.txt", "--documents", "lines", "--against", samples["no fallback"].path, "--json"))
    assert figures["against"]["no_fallback"]["tokens"]["te"] < figures["tokens"]["te"] / 2
    assert (figures["comparisons"]["tokens"]["winner"], figures["comparisons"]["tokens"]["left_out"]) == (
        None,
        ["no_fallback"],
    )


def test_python_gives_the_figures_as_data_frames(run, samples, more_text):
    tokenizer = samples["metaspace"].tokenizer
    tables = evaluating.evaluate(
        tokenizer,
        ["en.txt", "hi.txt", "te.txt"],
        against=tokenizer,
        languages=["en", "hi"],
        train="train.txt",
        documents="lines",
    ).tables()
    figures = json.loads(run("en.txt", "hi.txt", "--documents", "lines", "--train", "train.txt", "--json"))
    assert tables["languages"].loc["tokenizer", "fertility"].to_dict() == figures["fertility"]
    assert tables["tokenizers"].loc["tokenizer-2", "bigram_bits_per_byte"] == pytest.approx(
        figures["bigram_bits_per_byte"]
    )
    assert tables["words"].loc[("tokenizer", "hi"), "most"] == figures["efficiency"]["languages"]["hi"]["most"]
    assert tables["differences"].shape == (6, 3)
    assert not tables["differences"].to_numpy().any()  # a tokenizer does not differ from itself


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": [None]}, "not a tokenizer"),
        ({"text_colum": "a"}, "Did you mean 'text_column'"),
        ({"sample": 0}, "sample is 0"),
        ({"reference": "fr"}, "reference language 'fr'"),
        ({"train": "./{lang}.txt"}, "also among the files to measure"),
    ],
)
def test_python_refuses_bad_arguments(run, samples, options, message):
    with pytest.raises(InputError, match=message):
        evaluating.evaluate(samples["gpt2"].path, "en.txt", **options)


def test_the_command_needs_no_pandas(run, samples):
    script = "from mergelab.cli import commands; commands(standalone_mode=False)"
    script += "; import sys; assert 'pandas' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", script, "evaluate", samples["gpt2"].path, "en.txt"], check=True, capture_output=True
    )
