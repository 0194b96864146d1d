"""Every use of Snakemake's private parts, each with the reason that nothing public will do.

A release of Snakemake may change any of them, so its version is held to those that tests/pipeline/test_engine.py passes
on. What a setting can do is in profiles/default instead.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.io import WILDCARD_REGEX
from snakemake.settings.enums import RerunTrigger

DEFAULT_JOB_RATE = (100, 1)  # jobs, seconds


class CommandLine(NamedTuple):
    configfiles: Sequence[Path]
    config: Mapping[str, Any]


class Job(NamedTuple):
    """A rule with its wildcards filled in. The fields are named as in a script's `snakemake` object."""

    rule: str
    wildcards: Any
    input: Any
    output: Any
    log: Any


def _plain(job: Any) -> Job:
    return Job(job.rule.name, job.wildcards, job.input, job.output, job.log)


class Engine:
    """Snakemake, as the Snakefile's `workflow` object gives access to it."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    # While the Snakefile is read.

    @property
    def snakefile_folder(self) -> Path:
        """That of our own Snakefile. The public `workflow.basedir` is that of the user's, which includes it."""
        return Path(str(self._workflow.current_basedir))

    def config_sources(self, config: Mapping[str, Any]) -> CommandLine | None:
        """The `--configfile`s and `--config` behind `config`, or None if it is a host workflow's.

        `config` itself will not do, as Snakemake reads the language `no` as false.
        """
        settings = self._workflow.config_settings
        return CommandLine(settings.configfiles, settings.config) if config == settings.overwrite_config else None

    def give_logs(self, script: str, results: Path) -> None:
        """Name the log and the benchmark of each job of a script. An inherited `log` cannot know its rule's name."""
        for rule in self._workflow.rules:
            if rule.script == script and not rule.log:
                wildcards = (match["name"] for output in rule.output[:1] for match in WILDCARD_REGEX.finditer(output))
                job = "/".join([rule.name, *(f"{{{name}}}" for name in wildcards)])
                rule.log_modifier = rule.benchmark_modifier = self._workflow.modifier.path_modifier
                rule.set_log(f"{results}/logs/{job}.log")
                rule.benchmark = f"{results}/benchmarks/{job}.tsv"

    def parameter_by_rule(self, name: str) -> dict[str, Any]:
        """One of the `params` of every rule. `rules` cannot be listed, and lacks the names that a module gives."""
        return {rule.name: rule.params.get(name) for rule in self._workflow.rules}

    def before_each_job(self, rule_name: str, callback: Callable[[Job], None]) -> None:
        """Call back for each of a rule's jobs, before Snakemake chooses which to run. No handler runs that early.

        It is an input function that adds no input. A job on a cluster chooses nothing, and so does not call back.
        """
        rule = self._workflow.get_rule(rule_name)
        is_expanding = False

        def watcher(wildcards: Any) -> list[str]:
            nonlocal is_expanding
            if not is_expanding:
                values = dict(wildcards.items())
                is_expanding = True  # expanding the inputs calls this again
                try:
                    inputs = rule.expand_input(values)[0]
                finally:
                    is_expanding = False
                callback(Job(rule.name, wildcards, inputs, rule.expand_output(values)[0], rule.expand_log(values)))
            return []

        if self._workflow.is_main_process:
            rule.set_input(watcher)

    def after_deleting_outputs(self, callback: Callable[[bool], None]) -> None:
        """Call back after `--delete-all-output`, which calls no handler, with whether it was a dry run."""
        delete_output = self._workflow.delete_output

        def delete_and_call_back(only_temp: bool, dryrun: bool) -> None:
            delete_output(only_temp=only_temp, dryrun=dryrun)
            if not only_temp:
                callback(dryrun)

        self._workflow.delete_output = delete_and_call_back

    # While jobs are chosen.

    def force(self, outputs: Iterable[str]) -> None:
        """As `--forcerun` does. Snakemake's own triggers know nothing of a job's code, nor of a copied folder."""
        self._workflow.dag.forcefiles.update(outputs)

    def go_by_dates_alone(self, rules: Collection[str]) -> None:
        """Unless there are other rules with outputs. Snakemake would otherwise rerun every job after a reinstall.

        `rerun-triggers` in a profile would hold for the user's own rules too, and leave their results stale.
        """
        if all(rule.name in rules or not rule.output for rule in self._workflow.rules):
            self._workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])

    def forget_files(self) -> None:
        """Snakemake notes once which files exist, and the jobs of a killed run may have made more since."""
        self._workflow.iocache.clear()

    def explain(self, reason_for: Callable[[str], str | None], summary: Callable[[dict[str, list[str]]], str]) -> None:
        """Give jobs a reason by their log's name, where Snakemake could say only "Forced execution".

        `summary` words the end of a dry run, from the rule of each job that has a reason.
        """

        def rules_by_reason() -> dict[str, list[str]]:
            found: dict[str, list[str]] = {}
            for job in self._workflow.dag.needrun_jobs(exclude_finished=False):
                own = self._workflow.dag.reason(job)
                # Missing outputs say nothing new of a job whose inputs are being made.
                names = ["another job makes its input anew"] if own.updated_input_run else own.get_names()
                reason = (reason_for(job.log[0]) if job.log else None) or ", ".join(names)
                found.setdefault(reason, []).extend([job.rule.name] if job.output else [])
            return found

        def reword(record: logging.LogRecord) -> bool:
            if hasattr(record, "reason") and (logs := getattr(record, "log", None)):
                record.reason = reason_for(logs[0]) or record.reason
            elif str(record.msg).startswith("Reasons:\n"):
                record.msg = summary(rules_by_reason())
            return True

        self._workflow.logger_manager.logger.addFilter(reword)

    # Once they are chosen. Handlers are told nothing of the jobs.

    def jobs(self) -> list[Job]:
        """All that the run was asked for, and all that those need."""
        return list(map(_plain, self._workflow.dag.jobs))

    def jobs_to_run(self) -> list[Job]:
        return list(map(_plain, self._workflow.dag.needrun_jobs()))

    @property
    def is_kept_to_some_rules(self) -> bool:
        """By `--allowed-rules`."""
        return bool(self._workflow.dag_settings.allowed_rules)

    def has_finished(self) -> bool:
        """Whether this process has really run all its jobs. `onsuccess` is not called if there was nothing to do."""
        workflow = self._workflow
        if not workflow.is_main_process or workflow.scheduler is None or workflow.dryrun:
            return False
        return not workflow.remote_execution_settings.immediate_submit and not any(workflow.dag.needrun_jobs())

    def drop_default_job_rate(self) -> None:
        """Lift Snakemake's default --max-jobs-per-timespan, and keep a limit that the user has set.

        Under any limit, each finished job adds a timer that wakes the scheduler once a timespan from then on. After
        some hundred jobs, the scheduler takes a core of its own. A profile cannot help: no value means no limit, and a
        long timespan delays the end of the run by as much.
        """
        limiter = self._workflow.scheduler.job_rate_limiter
        if limiter and (limiter.max_jobs, limiter.timespan) == DEFAULT_JOB_RATE:
            self._workflow.scheduler.job_rate_limiter = None

    def filter_terminal(self, only: logging.Filter) -> None:
        """Unless `--verbose` or `--printshellcmds` asks for everything. `--quiet` would empty the log file too."""
        settings = self._workflow.output_settings
        if not (settings.verbose or settings.printshellcmds):
            for handler in self._workflow.logger_manager.logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(only)

    # On a cluster. Snakemake cannot find the jobs of a killed run again, so `restarting.py` does.

    @property
    def executor(self) -> str | None:
        return self._workflow.executor_plugin and self._workflow.executor_plugin.name

    @property
    def status_command(self) -> str | None:
        """The generic executor's."""
        return self._workflow.executor_settings.status_cmd

    def change_job_names(self, new_prefix: Callable[[str | None], str]) -> None:
        """On SLURM. A profile cannot set a prefix that follows from the results folder."""
        settings = self._workflow.executor_settings
        settings.jobname_prefix = new_prefix(settings.jobname_prefix)

    def watch_submissions(
        self, submitted: Callable[[list[str], str], None], ended: Callable[[list[str]], None]
    ) -> None:
        """Call back with a job's outputs, and with its id on the cluster.

        Snakemake's own note of that id cannot be used, as the job erases it when it starts.
        """
        persistence = self._workflow.persistence
        started, finished = persistence.started, persistence.finished

        def note_start(job: Any, external_jobid: str | None = None) -> None:
            if external_jobid:
                submitted(list(map(str, job.output)), external_jobid)
            started(job, external_jobid)

        async def note_end(job: Any) -> None:
            await finished(job)
            ended(list(map(str, job.output)))

        persistence.started, persistence.finished = note_start, note_end
