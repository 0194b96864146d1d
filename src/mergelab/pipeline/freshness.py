"""The one place that decides whether results are current.

Before a run, each job that the ledger does not know to be current is forced. After it, every job is checked again.
The second check does not trust the first: where a rule fails to plan a job whose output exists, Snakemake drops that
job without a word and uses the old file.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mergelab.errors import InputError, listing
from mergelab.pipeline.engine import Engine, Job
from mergelab.pipeline.jobs import RuleCall
from mergelab.pipeline.ledger import JobPlan, Ledger

MOST_REASONS = 20


def _summary(rules_by_reason: dict[str, list[str]]) -> str:
    """The last lines of a dry run."""
    lines = []
    for reason, rules in rules_by_reason.items():
        counted = [rule if jobs == 1 else f"{rule} ({jobs} jobs)" for rule, jobs in Counter(rules).items()]
        lines += [f"    {listing(sorted(counted))}: {reason}"] if rules else []
    more = [f"    and {len(lines) - MOST_REASONS} more, each under its job above"] if len(lines) > MOST_REASONS else []
    return "\n".join(["Why these jobs will run:", *sorted(lines)[:MOST_REASONS], *more])


class Freshness:
    def __init__(
        self, engine: Engine, ledger: Ledger, final_outputs: list[str], before_planning: Callable[[], None]
    ) -> None:
        self.engine, self.ledger, self.final_outputs = engine, ledger, final_outputs
        self._before_planning = before_planning
        self._has_begun = False
        self._reasons: dict[str, str] = {}  # why each job is forced, by its log
        self._calls = {
            rule: call
            for rule, call in engine.parameter_by_rule("job").items()
            if isinstance(call, RuleCall) and call.results == ledger.results
        }
        for rule in self._calls:
            engine.before_each_job(rule, self._force_if_needed)

    def _plan(self, job: Job) -> JobPlan:
        return self._calls[job.rule](job.wildcards).plan(job)

    def _plans(self, jobs: Iterable[Job]) -> Iterator[JobPlan]:
        return (self._plan(job) for job in jobs if job.rule in self._calls)

    def _why_needed(self, plan: JobPlan) -> str | None:
        return self.ledger.why_outdated(plan) or self.ledger.why_incomplete(plan)

    def _force_if_needed(self, job: Job) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._before_planning()
            self.engine.go_by_dates_alone(self._calls)
            self.engine.explain(self._reasons.get, _summary)
        plan = self._plan(job)
        if reason := self._why_needed(plan):
            self._check_replaceable(plan)
            self._reasons[plan.name] = reason
            self.engine.force(plan.outputs)

    def _check_replaceable(self, plan: JobPlan) -> None:
        try:
            for name in self.ledger.written_by(plan):
                self.ledger.check_replaceable(name)
        except InputError as error:
            sys.exit(f"mergelab: {error}")  # Snakemake would pass over an exception here

    def _written_by(self, jobs: Iterable[Job]) -> list[Path]:
        return [self.ledger.results / name for plan in self._plans(jobs) for name in self.ledger.written_by(plan)]

    def files_written(self) -> list[Path]:
        """By all the jobs of this run, whether or not their rules declare them."""
        return self._written_by(self.engine.jobs())

    def files_to_replace(self) -> list[Path]:
        """What the jobs that are about to run wrote last time."""
        return self._written_by(self.engine.jobs_to_run())

    def has_outdated_jobs(self) -> bool:
        """False where jobs run only because they were forced, or to make a deleted file again."""
        return any(map(self.ledger.why_outdated, self._plans(self.engine.jobs_to_run())))

    def covers(self, output: str) -> bool:
        """Whether this run was asked for `output`, or for something that needs it."""
        return any(output in job.output for job in self.engine.jobs())

    def check_graph(self) -> None:
        """Refuse a graph that takes an old result as given, with no job to answer for it."""
        jobs = self.engine.jobs()
        made = {str(output) for job in jobs for output in job.output}
        if self.engine.is_kept_to_some_rules and made.isdisjoint(self.final_outputs):
            return
        for job in jobs:
            for file in set(map(str, job.input)) - made:
                if job.rule in self._calls or file in self.final_outputs:
                    raise InputError(
                        f"no job could be planned for {file}, which {job.rule} needs, so it may be out of date. "
                        "Delete it and run again, to see the cause."
                    )

    def check_results(self) -> None:
        self.check_graph()
        for plan in self._plans(self.engine.jobs()):
            if reason := self._why_needed(plan):
                raise InputError(f"{plan.outputs[0]} is out of date, as {reason}. Run again.")
            self.ledger.restamp(plan)
