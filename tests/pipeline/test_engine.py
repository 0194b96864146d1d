"""Each use of Snakemake's private parts, on a toy workflow. These must pass before its version is raised."""

import re
from textwrap import dedent

import pytest
from support import ROOT, forked, jobs_run

SNAKEFILE = """
import atexit, logging
from pathlib import Path
from mergelab.pipeline.engine import Engine

engine = Engine(workflow)

rule all:
    input: "out/a.1", "out/b.1"

rule make:
    input: "source.txt"
    output: "out/{name}.{number}"
    params: job="the call", flavour=config.get("flavour")
    script: "make.py"
"""


@pytest.fixture
def toy(tmp_path):
    """Runs the workflow with more lines in its Snakefile, and returns what it printed."""
    (tmp_path / "source.txt").touch()
    (tmp_path / "make.py").write_text("open(snakemake.output[0], 'w').close()")

    def run(lines="", *arguments):
        logs = "engine.give_logs('make.py', Path('out'))\n"
        (tmp_path / "Snakefile").write_text(SNAKEFILE + logs + dedent(lines))
        return forked(["-m", "snakemake", "-c1", "--scheduler", "greedy", *arguments], tmp_path)

    return run


def test_no_other_module_touches_the_workflow_object():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "workflow").rglob("*.smk"), ROOT / "Snakefile"]
    private = re.compile(r"\b_?workflow\.(?!html)\w|^\s*(from|import) snakemake(?!\.utils)", re.MULTILINE)
    assert [file.name for file in files if private.search(file.read_text())] == ["engine.py"]


def test_it_finds_an_included_snakefile_and_the_sources_of_the_config(toy, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/Snakefile").write_text("print('in', engine.snakefile_folder.name)")
    (tmp_path / "study.yaml").write_text("lang: no")
    lines = """
        include: "inner/Snakefile"
        files, overrides = engine.config_sources(config)
        print([file.name for file in files], overrides, engine.config_sources({"of": "a host"}))
        print(engine.parameter_by_rule("job"))
        """
    printed = toy(lines, "--dry-run", "--configfile", "study.yaml", "--config", "flavour=1")
    assert "in inner\n['study.yaml'] {'flavour': 1} None\n{'all': None, 'make': 'the call'}\n" in printed


def test_each_job_has_a_log_and_can_be_forced_with_a_reason(toy, tmp_path):
    assert "log: out/logs/make/a/1.log" in toy()
    assert (tmp_path / "out/benchmarks/make/b/1.tsv").is_file()
    lines = """
        def look(job):
            print("saw", job.rule, job.wildcards.name, *job.input, *job.output, *job.log)
            if job.wildcards.name == "b":
                engine.force(job.output)
                engine.explain({"out/logs/make/b/1.log": "it is b"}.get, lambda rules: f"why: {rules['it is b']}")
        engine.before_each_job("make", look)
        """
    printed = toy(lines, "--dry-run")
    assert "saw make a source.txt out/a.1 out/logs/make/a/1.log" in printed
    assert jobs_run(printed) == {"make": 1}
    assert "reason: it is b" in printed and "why: ['make']" in printed


@pytest.mark.parametrize(("ours", "reruns"), [(["make"], {}), ([], {"make": 2})])
def test_only_a_users_own_rule_keeps_snakemakes_triggers(toy, ours, reruns):
    toy()
    lines = f"engine.before_each_job('make', lambda job: engine.go_by_dates_alone({ours}))"
    assert jobs_run(toy(lines, "--dry-run", "--config", "flavour=2")) == reruns


def test_a_file_that_appears_while_jobs_are_chosen_is_seen(toy):
    lines = """
        def appear(job):
            if job.wildcards.name == "a":
                Path("out/a.1").touch(), Path("out/b.1").touch()
                engine.forget_files()
        Path("out").mkdir()
        engine.before_each_job("make", appear)
        """
    assert jobs_run(toy(lines, "--dry-run")) == {}


def test_it_tells_which_jobs_there_are_and_whether_they_have_run(toy):
    lines = """
        atexit.register(lambda: print("state", len(engine.jobs()), engine.is_kept_to_some_rules, engine.has_finished()))
        onstart:
            print("to run", sorted(job.rule for job in engine.jobs_to_run()), engine.executor)
        """
    assert "state 3 False False" in toy(lines, "--dry-run")
    assert "state 1 True True" in toy(lines, "out/a.1", "--allowed-rules", "make")
    assert "to run ['all', 'make'] local" in toy(lines)
    assert "state 3 False True" in toy(lines)  # with nothing to do


def test_deleting_all_output_calls_back(toy):
    lines = "engine.after_deleting_outputs(lambda is_dry_run: print('deleted', is_dry_run))"
    assert "deleted True" in toy(lines, "--delete-all-output", "--dry-run")
    assert "deleted" not in toy(lines, "--delete-temp-output")


@pytest.mark.parametrize(("arguments", "is_kept"), [([], False), (["--max-jobs-per-timespan", "99/1s"], True)])
def test_only_a_job_rate_that_the_user_has_set_is_kept(toy, arguments, is_kept):
    lines = """
        onstart:
            engine.drop_default_job_rate()
            print("limited", bool(workflow.scheduler.job_rate_limiter))
        """
    assert f"limited {is_kept}" in toy(lines, *arguments)


@pytest.mark.parametrize(("arguments", "is_shown"), [([], False), (["--printshellcmds"], True)])
def test_the_terminal_is_filtered_and_the_log_is_not(toy, tmp_path, arguments, is_shown):
    assert ("rule make:" in toy("onstart:\n    engine.filter_terminal(logging.Filter('none'))", *arguments)) == is_shown
    assert "rule make:" in next(tmp_path.glob(".snakemake/log/*")).read_text()


def test_it_hears_of_each_submission_and_its_end(toy):
    lines = """
        onstart:
            print("asks", engine.executor, engine.status_command)
            engine.watch_submissions(lambda *job: print("submitted", *job), lambda outputs: print("ended", outputs))
        """
    cluster = ["--executor", "cluster-generic", "--jobs", "1", "--seconds-between-status-checks", "1"]
    cluster += [
        "--cluster-generic-submit-cmd",
        "mkdir -p out/benchmarks/make/a; touch out/a.1 out/benchmarks/make/a/1.tsv; echo 7 #",
    ]
    printed = toy(lines, "out/a.1", *cluster, "--cluster-generic-status-cmd", "echo success #")
    assert "asks cluster-generic echo success" in printed
    assert printed.index("submitted ['out/a.1'] 7") < printed.index("ended ['out/a.1']")
