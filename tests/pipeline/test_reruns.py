"""What reruns, and what does not."""

import json
import os
import re
import shutil

import pytest
from support import ROOT, build, error_of, findings, forked, jobs_run, made_up_text, outputs, snakemake, write_articles

from mergelab.pipeline.changes import changed_settings, settings_of
from mergelab.pipeline.ledger import WORKING_FILES

RECIPE = {"corpus": "text", "vocab_size": 400}
CONFIG = {"corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]}, "tokenizers": {"base": RECIPE}}
GATHERING = {"gather_recipes": 1, "findings": 1}


def with_recipe(**keys):
    return {**CONFIG, "tokenizers": {"base": {**RECIPE, **keys}}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_articles(folder)
    snakemake(folder, CONFIG)
    return folder


@pytest.fixture
def built(finished, tmp_path):
    """A copy of a finished study, without Snakemake's own record."""
    return shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))


def planned(folder, config=CONFIG, **options):
    return jobs_run(build(folder, config, "--dry-run", **options))


def reasons(output):
    """What a dry run ends with: the reason by the rules that it holds for."""
    return dict(re.findall(r"^    (.+?): (.+)$", output.partition("Why these jobs will run:")[2], re.MULTILINE))


def everything_in(folder):
    return {file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes()) for file in folder.rglob("*")}


def test_a_further_size_trains_once_and_counts_nothing(built):
    assert planned(built, with_recipe(vocab_size=[300, 350])) == {"train_recipe": 2, **GATHERING}


def test_a_dry_run_names_the_setting_that_has_changed(built):
    output = snakemake(built, with_recipe(vocab_size=300), "--dry-run")
    assert reasons(output) == {
        "train_recipe": "there is a change in the setting vocab_size (400 to 300)",
        "findings": "there is a change in the setting tokenizers.base.vocab_size (400 to 300)",
        "gather_recipes, write_report": "another job makes its input anew",
    }
    assert "reason: there is a change in the setting vocab_size" in output and "Forced" not in output


def test_a_dry_run_names_the_file_that_has_changed(built):
    (built / "articles/en__t1.txt").write_text("other")
    assert reasons(build(built, CONFIG, "--dry-run"))["read_shard"] == "articles/en__t1.txt has changed"
    (built / "articles/hi__t9.txt").rename(built / "articles/hi__u.txt")
    reason = reasons(build(built, CONFIG, "--dry-run"))["read_shard"]
    assert reason == "there is a change in what it reads (now articles/hi__u.txt; no longer articles/hi__t9.txt)"


def test_a_password_stays_out_of_the_ledger_and_the_reasons():
    before, now = (settings_of({"download": {"url": f"ftp://me:{word}@host", "size": 1}}) for word in ("old", "new"))
    assert "old" not in str(before)
    assert changed_settings(before, now) == ["the setting url"]


@pytest.mark.parametrize(
    "name", ["tokenizers/base", "tokenizers/base/tokenizer.json", "tokenizers/base/tokenizer_config.json", "report"]
)
def test_a_deleted_output_is_made_again(built, name):
    before, deleted = outputs(built), built / "results" / name
    shutil.rmtree(deleted) if deleted.is_dir() else deleted.unlink()
    snakemake(built, CONFIG)
    assert outputs(built) == before


def test_deleted_working_files_are_made_again_only_when_they_are_needed(built):
    shutil.rmtree(built / "results/corpora")
    assert "Nothing to be done" in snakemake(built, CONFIG)
    assert planned(built, with_recipe(vocab_size=300))["read_shard"] == 1


def test_no_documented_output_counts_as_a_working_file():
    first_cells = re.findall(r"^\| (`.+?) \|", (ROOT / "docs/outputs.md").read_text(), re.MULTILINE)
    documented = re.findall("`(.+?)`", " ".join(first_cells))
    assert "tokenizers/NAME/" in documented
    assert [path for path in documented if WORKING_FILES.fullmatch(path)] == []


def test_deleting_all_output_leaves_only_the_users_files(built):
    (built / "results/tokenizers/base/notes.txt").write_text("mine")
    before = outputs(built)
    assert "Would delete results/tokenizers/base/tokenizer_config.json" in snakemake(
        built, CONFIG, "--delete-all-output", "-n"
    )
    assert outputs(built) == before
    snakemake(built, CONFIG, "--delete-all-output")
    assert outputs(built) == {"tokenizers/base/notes.txt": b"mine"}
    snakemake(built, CONFIG)
    assert outputs(built) == before


def test_a_new_date_or_mode_reruns_nothing(built):
    (built / "articles/en__t1.txt").chmod(0o600)
    (built / "articles/en__t2.txt").touch()
    assert "Nothing to be done" in snakemake(built, CONFIG)


def test_a_dry_run_from_another_directory_changes_nothing(built, tmp_path):
    before = everything_in(built / "results")
    elsewhere = {**with_recipe(vocab_size=300), "results": str(built / "results")}
    shutil.copytree(built / "articles", tmp_path / "articles")
    assert jobs_run(snakemake(tmp_path, elsewhere, "--dry-run")) == {"train_recipe": 1, **GATHERING, "write_report": 1}
    assert everything_in(built / "results") == before


def test_a_dry_run_of_a_new_study_makes_no_folder(tmp_path):
    write_articles(tmp_path)
    assert planned(tmp_path)["train_recipe"] == 1
    assert not (tmp_path / "results").exists()


def test_only_code_that_a_job_reaches_reruns_it(built, tmp_path):
    package = shutil.copytree(ROOT / "src", tmp_path / "src") / "mergelab"
    options = {"env": {**os.environ, "PYTHONPATH": str(tmp_path / "src")}}
    harmless = {
        "limits.py": "# a comment\nUNUSED = 1\n",
        "studies/ime/settings.py": "class ImeSettings(ImeSettings):\n    other: int = 1\n",
    }
    for name, addition in harmless.items():
        (package / name).write_text((package / name).read_text() + addition)
    with (package / "trainers/bpe/queue.py").open("a") as file:
        file.write("FLOOR_STEP = 3\n")
    output = build(built, CONFIG, "--dry-run", **options)
    assert jobs_run(output) == {"train_recipe": 1, **GATHERING}
    assert reasons(output)["train_recipe"] == "there is a change in the code in trainers/bpe/queue.py (FLOOR_STEP)"
    with (package / "counting/matching/unicode-16.json").open("a") as file:
        file.write(" ")
    assert (
        "(unicode-16.json)"
        in build(built, CONFIG, "--dry-run", **options).partition("rule count_piece:")[2].split("\nrule")[0]
    )


def test_a_new_version_of_a_library_reruns_its_jobs(built, tmp_path):
    (tmp_path / "site/matplotlib-99.dist-info").mkdir(parents=True)
    (tmp_path / "site/matplotlib-99.dist-info/METADATA").write_text("Name: matplotlib\nVersion: 99\n")
    path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    output = snakemake(built, CONFIG, "--dry-run", env={**os.environ, "PYTHONPATH": path})
    assert jobs_run(output) == {"findings": 1, "write_report": 1}  # the findings list the versions
    assert reasons(output)["write_report"].endswith(" to matplotlib 99)")


def test_one_rule_can_be_rerun(built):
    assert jobs_run(build(built, CONFIG, "--dry-run", "--forcerun", "train_recipe")) == {"train_recipe": 1, **GATHERING}


def test_studies_in_other_folders_leave_each_other_alone(built):
    other = {**with_recipe(vocab_size=300), "results": "results/other"}
    (built / "other.json").write_text(json.dumps(other))
    command = ["-m", "snakemake", "-s", ROOT / "Snakefile", "-c2", "--configfile", "other.json"]
    forked([*command, "--until", "findings"], built)
    assert findings(built / "results", "other")["tokenizers"]["base"]["vocab"] == 300
    assert planned(built) == {}
    refusal = build(built, {**CONFIG, "results": "results/tokenizers"}, succeeds=False)
    assert "would share files with the study in" in error_of(refusal)
    pruned = {"small": {"corpus": "text", "prune": "results/tokenizers/base", "vocab_size": 300}}
    assert "among this study's outputs" in error_of(build(built, {**CONFIG, "tokenizers": pruned}, succeeds=False))


def test_edited_added_and_removed_files_give_what_a_rebuild_gives(built, tmp_path):
    edited = built / "articles/en__t3.txt"
    times = edited.stat()
    edited.write_text(edited.read_text()[::-1])
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))  # as an unpacked archive would leave it
    assert "train_recipe" in planned(built)
    (built / "articles/en__a {new} topic.txt").write_text(made_up_text("en", "new"))
    (built / "articles/hi__t0.txt").unlink()
    build(built, CONFIG, "--until", "split_corpus")  # a later run must notice what this one has left undone
    assert (built / "results/OUTDATED.txt").is_file()
    build(built, CONFIG)
    shutil.copytree(built / "articles", tmp_path / "articles")
    build(tmp_path, CONFIG)
    assert outputs(tmp_path).items() <= outputs(built).items()
    assert not (built / "results/OUTDATED.txt").exists()


def test_results_in_the_working_directory_follow_the_config(built):
    shutil.rmtree(built / "results")
    snakemake(built, {**CONFIG, "results": "."}, "findings.json")
    more = {"base": {**RECIPE, "vocab_size": 300}, "other": {**RECIPE, "vocab_size": 350}}
    snakemake(built, {**CONFIG, "results": ".", "tokenizers": more})
    assert {name: made["vocab"] for name, made in findings(built, ".")["tokenizers"].items()} == {
        "base": 300,
        "other": 350,
    }
    assert "other" in (built / "report.html").read_text()


@pytest.mark.parametrize("option", [["--touch"], ["--allowed-rules", "all", "findings", "write_report"]])
def test_no_option_makes_old_findings_pass_for_new(built, option):
    assert "out of date" in error_of(snakemake(built, with_recipe(vocab_size=300), *option, succeeds=False))


def test_a_job_that_cannot_be_planned_is_not_passed_over(built):
    """Snakemake drops such a job if its output exists, and would end with "Nothing to be done"."""
    (built / "Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\nworkflow.get_rule('train_recipe').set_input('missing file')\n"
    )
    output = forked(["-m", "snakemake", "--cores", "1", "all"], built, succeeds=False)
    assert "no job could be planned for results/tokenizers/base" in error_of(output)


def test_the_users_files_in_the_results_folder_are_kept(built):
    mine = built / "results/report/figures/mine.png"
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    snakemake(built, with_recipe(vocab_size=300, alphabet="characters"))
    assert mine.read_text() == "mine"
    assert not (built / "results/tokenizers/base/tokenizer.tiktoken").exists()  # it was the earlier tokenizer's
    (built / "results/report.html").write_text("edited")
    assert "report.html has changed since mergelab wrote it" in error_of(snakemake(built, CONFIG, succeeds=False))
    assert (built / "results/report.html").read_text() == "edited"


def test_a_file_that_mergelab_did_not_write_is_not_replaced(tmp_path):
    write_articles(tmp_path)
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/report.html").write_text("mine")
    output = snakemake(tmp_path, {**CONFIG, "results": "paper"}, succeeds=False)
    assert "paper/report.html is not mergelab's" in error_of(output)
    assert [file.read_text() for file in (tmp_path / "paper").iterdir()] == ["mine"]
