"""The wheel in a clean environment, the workflow as a module, and a run through a cluster profile."""

import os
import re
import stat
import subprocess
import sys
import time

import pytest
import yaml
from support import ROOT, TINY_WINDOW, build, cli, outputs, run, write_articles

# Without a split, a remote job must know of the `whole` folder though no other rule has been evaluated.
CONFIG = {"corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]}, "split": "none", "window": TINY_WINDOW}
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
# A scheduler with PBS's commands, which runs each job in the background and notes what it was asked for.
# Like PBS by default, it keeps no history.
PBS = {
    "qsub": """for script; do :; done
id=$(mktemp .snakemake/pbs.XXXXXX)
cp "$script" "$id.sh"
echo "$@" $(grep -o "target-jobs '[^']*'" "$script") >> submitted
setsid sh -c 'while [ -e held ]; do sleep 0.1; done; sh "$0.sh"; rm "$0"' "$id" > "$id.log" 2>&1 &
echo "$id"
""",
    "qstat": """[ "$1" = -x ] && echo "qstat: PBS is not configured to maintain job history" >&2 && exit 1
[ -e "$2" ] && echo "job_state = R" || echo "qstat: Unknown Job Id $2" >&2
""",
}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    write_articles(folder)
    build(folder, CONFIG)
    return outputs(folder)["findings.json"]


def fill(folder):
    write_articles(folder)
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))


def test_the_installed_wheel_runs_a_study_in_another_folder(local, tmp_path):
    run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT], tmp_path)
    run([sys.executable, "-m", "venv", "clean"], tmp_path)
    programs = tmp_path / "clean/bin"
    pins = ["--constraint", ROOT / "envs/pipeline.txt"]
    run([programs / "pip", "install", "--quiet", "--no-compile", *pins, *tmp_path.glob("*.whl")], tmp_path)
    options = {"env": {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}}
    run([programs / "mergelab", "init", "my study"], tmp_path, **options)
    study = tmp_path / "my study"
    assert "count_window" in run([programs / "snakemake", "--dry-run"], study, **options)
    fill(study)
    output = run([programs / "snakemake", "--cores", "2"], study, **options)
    assert "Report: results/report.html" in output
    assert outputs(study)["findings.json"] == local


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    assert "nothing was written" in cli(tmp_path, "init", ".", succeeds=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_another_workflow_takes_it_in_as_a_module(local, tmp_path):
    write_articles(tmp_path)
    (tmp_path / "host.yaml").write_text(yaml.safe_dump({"other": 1, "mergelab": CONFIG}))
    (tmp_path / "Snakefile").write_text(
        'from mergelab.locations import SNAKEFILE\nconfigfile: "host.yaml"\n'
        'module mergelab:\n    snakefile: SNAKEFILE\n    config: config["mergelab"]\n'
        "use rule * from mergelab as mergelab_*\n"
    )
    run([*SNAKEMAKE, "--cores", "2", "mergelab_all"], tmp_path)
    assert outputs(tmp_path)["findings.json"] == local


def test_a_cluster_gives_the_findings_of_a_local_run_and_a_restart_submits_no_job_twice(local, tmp_path):
    cli(tmp_path, "init", ".")
    fill(tmp_path)
    for name, body in PBS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}")
        (tmp_path / name).chmod(stat.S_IRWXU)
    command = [*SNAKEMAKE, "--profile", "profiles/cluster-generic", "--seconds-between-status-checks", "1"]
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    submitted, held = tmp_path / "submitted", tmp_path / "held"

    def run_until(has_happened):
        process = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL)
        while not has_happened():
            assert process.poll() is None
            time.sleep(0.1)
        return process

    def is_in(folder, text):
        return lambda: any(text in file.read_text() for file in (tmp_path / folder).rglob("*") if file.is_file())

    held.touch()
    try:
        killed = run_until(is_in(".snakemake/incomplete", "pbs."))
        killed.kill()
        killed.wait()
        restarted = run_until(is_in(".snakemake/log", "Resuming incomplete job"))
    finally:
        held.unlink()
    assert restarted.wait(timeout=900) == 0
    assert outputs(tmp_path)["findings.json"] == local
    assert submitted.read_text().count("target-jobs 'read_shard") == 1
    assert "mb:ngpus=0" in submitted.read_text()
    assert "gather_windows" not in submitted.read_text()


def test_the_laptop_profile_limits_memory(tmp_path):
    cli(tmp_path, "init", ".")
    fill(tmp_path)
    output = run([*SNAKEMAKE, "--profile", "profiles/laptop", "--until", "list_shards"], tmp_path)
    assert re.search("Provided resources: .*mem_mb=", output)
