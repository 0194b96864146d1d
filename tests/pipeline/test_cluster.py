"""A study through the generic cluster profile, with Snakemake killed on the way. tests/slurm has the same for SLURM."""

import os
import re
import stat
import subprocess
import sys
import time
from collections import Counter

import yaml
from support import ROOT, TINY_WINDOW, build, cli, error_of, outputs, run, write_articles

# Without a split, a remote job must know of the `whole` folder though no other rule has been evaluated.
CONFIG = {"corpora": {"text": [{"path": "articles/{lang}__{topic}.txt"}]}, "split": "none", "window": TINY_WINDOW}
# A scheduler with PBS's commands, which runs each job in the background and notes what it was asked for.
# Like PBS by default, it keeps no history.
PBS = {
    "qsub": """for script; do :; done
id=$(mktemp .snakemake/pbs.XXXXXX)
cp "$script" "$id.sh"
echo "$@" $(grep -o "target-jobs .* --allowed-rules" "$script") >> submitted
setsid sh -c 'sh "$0.sh"; rm "$0"' "$id" > "$id.log" 2>&1 &
echo "$id"
""",
    "qstat": """[ "$1" = -x ] && echo "qstat: PBS is not configured to maintain job history" >&2 && exit 1
[ -e "$2" ] && echo "job_state = R" || echo "qstat: Unknown Job Id $2" >&2
""",
}
# Python runs this as it starts. It holds a job that is already running, for as long as the file `held` exists.
SITECUSTOMIZE = """import pathlib, sys, time
while sys.orig_argv[-1].endswith("run_job.py") and pathlib.Path("held").exists():
    pathlib.Path("running").touch()
    time.sleep(0.1)
"""


def test_a_cluster_gives_the_findings_of_a_local_run_and_a_restart_submits_no_job_twice(tmp_path):
    local, study, programs = (tmp_path / name for name in ("local", "study", "programs"))
    for folder in (local, study, programs):
        folder.mkdir()
    write_articles(local)
    build(local, CONFIG)
    cli(study, "init", ".")
    write_articles(study)
    (study / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    for name, body in PBS.items():
        (programs / name).write_text(f"#!/bin/sh\n{body}")
        (programs / name).chmod(stat.S_IRWXU)
    (programs / "sitecustomize.py").write_text(SITECUSTOMIZE)
    command = [sys.executable, "-m", "snakemake", "--profile", "profiles/cluster-generic"]
    command += ["--seconds-between-status-checks", "1"]
    environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": f"{programs}:{ROOT}/src"}
    printed = tmp_path / "printed"

    def run_until(has_happened):
        with printed.open("w") as file:
            process = subprocess.Popen(command, cwd=study, env=environment, stderr=file)
        while not has_happened():
            assert process.poll() is None, printed.read_text()
            time.sleep(0.1)
        return process

    def submissions():
        return Counter(re.findall(r"'(\w+:[^']*)'", (study / "submitted").read_text()))

    (study / "held").touch()
    try:
        killed = run_until((study / "running").exists)
        assert "another run is writing" in error_of(run(command, study, succeeds=False, env=environment))
        killed.kill()
        killed.wait()
        restarted = run_until(lambda: "Waiting for the jobs" in printed.read_text() or submissions().total() > 1)
    finally:
        (study / "held").unlink()
    assert restarted.wait(timeout=900) == 0, printed.read_text()
    assert outputs(study)["findings.json"] == outputs(local)["findings.json"]
    assert set(submissions().values()) == {1}
    rules = {job.partition(":")[0] for job in submissions()}
    assert rules >= {"read_shard", "count_window"} and "gather_windows" not in rules
    assert "mb:ngpus=0" in (study / "submitted").read_text()
    assert not any((study / "results/.ledger/submitted").iterdir())
