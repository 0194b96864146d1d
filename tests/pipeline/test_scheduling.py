"""The limit on how fast jobs start."""

from types import SimpleNamespace

import pytest
from snakemake.cli import get_argument_parser
from snakemake.scheduling.job_scheduler import JobRateLimiter

from mergelab.pipeline.scheduling import drop_default_job_rate


@pytest.mark.parametrize(("arguments", "is_kept"), [([], False), (["--max-jobs-per-timespan", "10/1m"], True)])
def test_only_a_limit_that_the_user_has_set_is_kept(arguments, is_kept):
    limit = get_argument_parser().parse_args(arguments).max_jobs_per_timespan
    scheduler = SimpleNamespace(job_rate_limiter=JobRateLimiter(limit))
    drop_default_job_rate(SimpleNamespace(scheduler=scheduler))
    assert (scheduler.job_rate_limiter is not None) == is_kept
