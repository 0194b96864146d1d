import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import yaml
from support import ROOT, TINY_WINDOW, build, error_of, jobs_run, outputs, write_articles

import mergelab

CONFIG = {
    "corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]},
    "tokenizers": {"base": {"corpus": "text", "vocab_size": 400}},
    "window": TINY_WINDOW,
}
COMMAND = [sys.executable, "-m", "snakemake", "results/findings.json", "-s", ROOT / "Snakefile", "--cores", "2"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    write_articles(folder)
    build(folder, CONFIG)
    return outputs(folder)


@pytest.fixture
def folder(tmp_path):
    write_articles(tmp_path)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))
    return tmp_path


def start(folder):
    """Returns once a job is running, or the run has ended."""
    process = psutil.Popen(COMMAND, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True)
    while process.poll() is None and not jobs_of(process):
        time.sleep(0.02)
    return process


def jobs_of(process):
    with suppress(psutil.Error):
        return [
            child for child in process.children(recursive=True) if ".snakemake/scripts" in " ".join(child.cmdline())
        ]
    return []


def whole_or_absent(folder, clean):
    return {name: data for name, data in outputs(folder).items() if "/.partial-" not in name}.items() <= clean.items()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 8))])
def test_after_kills_at_random_moments_the_next_run_gives_the_same_bytes(folder, clean, seed):
    generator = random.Random(seed)
    for victim in ["job", "everything", "snakemake"] * 2:
        process = start(folder)
        time.sleep(generator.uniform(0, 1.2))
        jobs = jobs_of(process)
        with suppress(psutil.Error, ProcessLookupError):
            if victim == "everything":
                os.killpg(process.pid, signal.SIGKILL)
            elif victim == "job" and jobs:
                jobs[0].kill()
            else:
                process.kill()
        process.wait()
        assert whole_or_absent(folder, clean)
    build(folder)
    assert outputs(folder) == clean
    assert not list(folder.rglob(".partial-*"))


def test_a_full_disk_is_explained_and_leaves_no_partial_result(folder, clean):
    assert "File too large" in error_of(build(folder, succeeds=False, ulimit="-f 20"))
    assert whole_or_absent(folder, clean)
    build(folder)
    assert outputs(folder) == clean


def test_a_second_run_in_the_same_folder_is_refused(folder):
    first = start(folder)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "another run is writing" in build(folder, succeeds=False)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()


def test_a_failed_run_keeps_earlier_results_and_says_that_they_are_out_of_date(folder, clean):
    build(folder)
    mistaken = {**CONFIG, "tokenizers": {"base": {"corpus": "text", "vocab_size": 9}}}
    output = build(folder, mistaken, succeeds=False)
    assert "vocab_size is 9" in error_of(output)
    assert "are those of an earlier run" in output
    assert outputs(folder) == clean
    with pytest.raises(mergelab.InputError, match="out of date"):
        mergelab.load_study(folder / "results")
    assert jobs_run(build(folder, mistaken, "--dry-run"))["train_recipe"] == 1
    build(folder, CONFIG)
    assert mergelab.load_study(folder / "results").findings["tokenizers"].root["base"].vocab == 400

    (folder / "articles/hi__t1.txt").write_bytes(b"ok\n\xff")
    assert "articles/hi__t1.txt, line 2: this is not UTF-8" in error_of(build(folder, succeeds=False))
    assert outputs(folder) == clean


def test_a_mistake_in_the_config_starts_no_job(tmp_path):
    output = build(tmp_path, CONFIG, succeeds=False)
    assert "no file matches articles/{lang}__{topic}.txt" in error_of(output)
    assert not (tmp_path / "results").exists()
