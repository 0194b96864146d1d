"""The one place that decides whether results are current.

Before a run, each job that the ledger does not know to be current is forced. After it, every job is checked again.
The second check does not trust the first: where a rule fails to plan a job whose output exists, Snakemake drops that
job without a word and uses the old file.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.settings.enums import RerunTrigger

from mergelab.errors import InputError
from mergelab.pipeline.calls import RuleCall
from mergelab.pipeline.ledger import JobPlan, Ledger


class Freshness:
    def __init__(
        self, workflow: Any, ledger: Ledger, final_outputs: list[str], before_planning: Callable[[], None]
    ) -> None:
        self.workflow, self.ledger, self.final_outputs = workflow, ledger, final_outputs
        self._before_planning = before_planning
        self._has_begun = False
        self._is_planning = False
        self._calls: dict[str, RuleCall] = {}  # by rule
        for rule in workflow.rules:
            call = rule.params.get("job")
            if isinstance(call, RuleCall) and call.results == ledger.results:
                self._calls[rule.name] = call
                if workflow.is_main_process:
                    rule.set_input(self._watcher(rule))

    def _watcher(self, rule: Any) -> Any:
        """An input function that adds no input. Snakemake calls it for each job, before it chooses which to run."""

        def force_if_outdated(wildcards: Any) -> list[str]:
            if not self._has_begun:
                self._has_begun = True
                self._before_planning()
                self._leave_the_rest_to_the_ledger()
            if not self._is_planning:
                plan = self._calls[rule.name](wildcards).plan(self._job_ahead(rule, wildcards))
                if self.ledger.why_outdated(plan):
                    self._check_replaceable(plan)
                    self.workflow.dag.forcefiles.update(plan.outputs)
            return []

        return force_if_outdated

    def _leave_the_rest_to_the_ledger(self) -> None:
        """Snakemake would also rerun every job after a reinstall. Rules of the user's own still need its triggers."""
        if all(rule.name in self._calls or not rule.output for rule in self.workflow.rules):
            self.workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])

    def _job_ahead(self, rule: Any, wildcards: Any) -> SimpleNamespace:
        values = dict(wildcards.items())
        self._is_planning = True  # expanding the inputs calls the watcher again
        try:
            inputs, outputs = rule.expand_input(values)[0], rule.expand_output(values)[0]
        finally:
            self._is_planning = False
        return SimpleNamespace(wildcards=wildcards, input=inputs, output=outputs, log=rule.expand_log(values))

    def _check_replaceable(self, plan: JobPlan) -> None:
        try:
            for name in self.ledger.written_by(plan):
                self.ledger.check_replaceable(name)
        except InputError as error:
            sys.exit(f"mergelab: {error}")  # Snakemake would pass over an exception here

    def _plans(self, jobs: Any) -> Iterator[JobPlan]:
        return (self._calls[job.rule.name](job.wildcards).plan(job) for job in jobs if job.rule.name in self._calls)

    def files_to_replace(self) -> list[Path]:
        """What the jobs that are about to run wrote last time."""
        plans = self._plans(self.workflow.dag.needrun_jobs())
        return [self.ledger.results / name for plan in plans for name in self.ledger.written_by(plan)]

    def has_outdated_jobs(self) -> bool:
        """False where jobs run only because they were forced, or to make a deleted file again."""
        return any(map(self.ledger.why_outdated, self._plans(self.workflow.dag.needrun_jobs())))

    def covers(self, output: str) -> bool:
        """Whether this run was asked for `output`, or for something that needs it."""
        return any(output in job.output for job in self.workflow.dag.jobs)

    def has_finished(self) -> bool:
        """Whether this process has really run all the jobs that it was asked for."""
        workflow = self.workflow
        if not workflow.is_main_process or workflow.scheduler is None or workflow.dryrun:
            return False
        return not workflow.remote_execution_settings.immediate_submit and not any(workflow.dag.needrun_jobs())

    def check_graph(self) -> None:
        """Refuse a graph that takes an old result as given, with no job to answer for it."""
        jobs = list(self.workflow.dag.jobs)
        made = {str(output) for job in jobs for output in job.output}
        is_partial = self.workflow.dag_settings.allowed_rules and made.isdisjoint(self.final_outputs)
        for job in [] if is_partial else jobs:
            for file in set(map(str, job.input)) - made:
                if job.rule.name in self._calls or file in self.final_outputs:
                    raise InputError(
                        f"no job could be planned for {file}, which {job.rule.name} needs, so it may be out of date. "
                        "Delete it and run again, to see the cause."
                    )

    def check_results(self) -> None:
        self.check_graph()
        for plan in self._plans(self.workflow.dag.jobs):
            if reason := self.ledger.why_outdated(plan):
                raise InputError(f"{plan.outputs[0]} is out of date, as {reason}. Run again.")
            self.ledger.restamp(plan)
