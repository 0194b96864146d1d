"""Jobs that a killed Snakemake left on a cluster. They go on without it, and none of them should run twice.

A new run lets them end before it plans anything, and the ledger then tells what they have made.
"""

import getpass
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Protocol

from mergelab.files import write_text
from mergelab.fingerprint import digest_of
from mergelab.pipeline import ledger
from mergelab.pipeline.engine import Engine

SECONDS_BETWEEN_CHECKS = 5
LONGEST_SLURM_PREFIX = 50  # characters, which the executor plugin allows at the start of a job's name


class Cluster(Protocol):
    """The jobs that write to one results folder."""

    def unfinished_jobs(self) -> list[str]:
        """The ids of those that are queued or running."""

    def track_new_jobs(self) -> None:
        """Let a later run find the jobs that this one submits."""


class Slurm:
    """Jobs are found by a mark in their names, so even one that was being submitted at the moment of the kill."""

    def __init__(self, engine: Engine, results: Path) -> None:
        self.engine, self.mark = engine, digest_of(str(results.resolve()))

    def unfinished_jobs(self) -> list[str]:
        command = ["squeue", "--all", "--noheader", "--user", getpass.getuser(), "--format", "%i %j"]
        squeue = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if squeue.returncode:
            sys.exit(f"mergelab: squeue cannot tell whether an earlier run left jobs: {squeue.stderr.strip()}")
        return [line.split()[0] for line in squeue.stdout.splitlines() if self.mark in line]

    def track_new_jobs(self) -> None:
        room = LONGEST_SLURM_PREFIX - len(self.mark) - 1
        self.engine.change_job_names(lambda prefix: f"{(prefix or 'mergelab')[:room]}-{self.mark}")


class GenericCluster:
    """Each unfinished job has a file with its id, for the profile's status command to ask about."""

    def __init__(self, engine: Engine, results: Path) -> None:
        self.engine, self.notes = engine, results / ledger.FOLDER / "submitted"

    def _is_unfinished(self, job_id: str) -> bool:
        command = f"{self.engine.status_command} {shlex.quote(job_id)}"
        return subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True).stdout.strip() == "running"

    def unfinished_jobs(self) -> list[str]:
        ids = {note: note.read_text(encoding="utf-8") for note in self.notes.glob("[!.]*")}
        unfinished = set(filter(self._is_unfinished, set(ids.values())))
        for note, job_id in ids.items():
            if job_id not in unfinished:
                note.unlink(missing_ok=True)
        return sorted(unfinished)

    def track_new_jobs(self) -> None:
        self.engine.watch_submissions(
            submitted=lambda outputs, job_id: write_text(self.notes / digest_of(outputs), job_id),
            ended=lambda outputs: (self.notes / digest_of(outputs)).unlink(missing_ok=True),
        )


def cluster_of(engine: Engine, results: Path) -> Cluster | None:
    """The cluster that this run submits to, if it can be asked about its jobs."""
    if engine.executor == "slurm":
        return Slurm(engine, results)
    if engine.executor == "cluster-generic" and engine.status_command:
        return GenericCluster(engine, results)
    return None


def wait_for_earlier_jobs(cluster: Cluster) -> None:
    if job_ids := cluster.unfinished_jobs():
        print(f"Waiting for the jobs that an earlier run submitted: {' '.join(job_ids)}", file=sys.stderr, flush=True)
        while cluster.unfinished_jobs():
            time.sleep(SECONDS_BETWEEN_CHECKS)
