"""Keeping Snakemake's scheduler cheap in a study of many jobs."""

from typing import Any

DEFAULT_JOB_RATE = (100, 1)  # jobs, seconds


def drop_default_job_rate(workflow: Any) -> None:
    """Lift Snakemake's default --max-jobs-per-timespan, and keep a limit that the user has set.

    Under a limit, each finished job adds a timer that wakes the scheduler every second from then on. After some
    hundred jobs, the scheduler takes a core of its own. The command line has no way to set no limit.
    """
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and (limiter.max_jobs, limiter.timespan) == DEFAULT_JOB_RATE:
        workflow.scheduler.job_rate_limiter = None
