"""Jobs that a killed Snakemake left on a cluster. They go on without it, and none of them should run twice."""

import subprocess
import sys
import time
from types import SimpleNamespace
from typing import Any

SECONDS_BETWEEN_CHECKS = 5


def _is_on_slurm(job_id: str) -> bool:
    squeue = subprocess.run(["squeue", "--noheader", "--jobs", job_id], capture_output=True, text=True)
    return bool(squeue.stdout.strip())  # a job that SLURM has forgotten is an error, and prints nothing here


def wait_for_slurm_job(workflow: Any, outputs: Any) -> None:
    """Let a job that is still queued or running end. The generic executor takes such a job back, and SLURM's cannot."""
    if workflow.executor_plugin is None or workflow.executor_plugin.name != "slurm":
        return
    for job_id in filter(None, workflow.persistence.external_jobids(SimpleNamespace(output=outputs))):
        if _is_on_slurm(job_id):
            print(f"Waiting for SLURM job {job_id}, which an earlier run submitted for {outputs[0]}.", file=sys.stderr)
            while _is_on_slurm(job_id):
                time.sleep(SECONDS_BETWEEN_CHECKS)
        workflow.iocache.clear()  # Snakemake has noted which files existed before


def mark_finished(workflow: Any, outputs: Any) -> None:
    """Tell Snakemake that a job which it last saw starting has ended well."""
    if workflow.persistence.external_jobids(SimpleNamespace(output=outputs)):
        for output in outputs:
            workflow.persistence.cleanup_metadata(output)


def allow_reattaching(workflow: Any) -> None:
    """`rerun-incomplete` has done its work once the jobs are chosen. Left on, it would submit running jobs again."""
    workflow.dag_settings.force_incomplete = False
