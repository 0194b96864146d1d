"""Keeping Snakemake's scheduler cheap in a study of many jobs."""

from pathlib import Path
from typing import Any

from snakemake.io import WILDCARD_REGEX

DEFAULT_JOB_RATE = (100, 1)  # jobs, seconds


def drop_default_job_rate(workflow: Any) -> None:
    """Lift Snakemake's default --max-jobs-per-timespan, and keep a limit that the user has set.

    Under a limit, each finished job adds a timer that wakes the scheduler every second from then on. After some
    hundred jobs, the scheduler takes a core of its own. The command line has no way to set no limit.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == DEFAULT_JOB_RATE:
        workflow.scheduler.job_rate_limiter = None


def give_logs(workflow: Any, script: str, results: Path) -> None:
    """Name each job's log and benchmark after its rule and wildcards. An inherited `log` cannot know either."""
    for rule in workflow.rules:
        if rule.script == script and not rule.log:
            wildcards = (match["name"] for output in rule.output[:1] for match in WILDCARD_REGEX.finditer(output))
            job = "/".join([rule.name, *(f"{{{name}}}" for name in wildcards)])
            rule.log_modifier = rule.benchmark_modifier = workflow.modifier.path_modifier
            rule.set_log(f"{results}/logs/{job}.log")
            rule.benchmark = f"{results}/benchmarks/{job}.tsv"
