"""What happens around a run: the lock on its results, the check that they are current, and its last lines."""

import atexit
import os
import re
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mergelab.errors import InputError
from mergelab.locations import PACKAGE
from mergelab.pipeline.freshness import Freshness
from mergelab.pipeline.plan import Plan
from mergelab.pipeline.restarting import cluster_of, wait_for_earlier_jobs
from mergelab.pipeline.scheduling import drop_default_job_rate, give_logs
from mergelab.pipeline.terminal import show_progress_only

MOST_FAILURES = 5
LOG_RECORD = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ ([A-Z]+) ", re.MULTILINE)
STOPPED = "It was stopped before it could say why: interrupted, or out of memory or time."


def failure_in(log: str) -> str | None:
    """What went wrong according to a job's log, or None if the job finished."""
    _, *fields = LOG_RECORD.split(log)
    records = [(level, message.strip()) for level, message in zip(fields[::2], fields[1::2], strict=True)]
    if not records or ("INFO", "finished") in records:
        return None
    return next((message for level, message in reversed(records) if level == "ERROR"), STOPPED)


class Hooks:
    """The Snakefile's `onstart` and `onerror`, and the end of the process. Make it after all rules are defined."""

    def __init__(self, study: Plan, workflow: Any) -> None:
        self.workflow, self.folder, self.results = workflow, study.results, study.results.path
        self.findings, self.report = study.path("findings.json"), study.path("report.html")
        give_logs(workflow, study.script, self.results)
        self.freshness = Freshness(workflow, self.folder.ledger, [self.findings, self.report], self._join_cluster)
        self.lock = FileLock(self.folder.lock)
        self.started: int | None = None
        self.has_failed = False
        os.environ["MERGELAB_IMPORT_PATH"] = str(PACKAGE.parent)  # see envs/pipeline.post-deploy.sh
        # Snakemake calls no handler when it finds nothing to do, nor any handler of a module.
        atexit.register(self._end, Path.cwd())

    def _take_lock(self) -> None:
        """The system releases it when this process ends, however it ends."""
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            sys.exit(f"mergelab: another run is writing to {self.results}. Wait for it, or set another 'results'.")

    def _join_cluster(self) -> None:
        if cluster := cluster_of(self.workflow, self.results):
            self._take_lock()  # the jobs of a run that still lives are not ours to wait for
            wait_for_earlier_jobs(cluster)
            self.workflow.iocache.clear()  # Snakemake may have noted which files existed before
            cluster.track_new_jobs()

    def start(self) -> None:
        self._take_lock()
        try:
            self.freshness.check_graph()
        except InputError as error:
            sys.exit(f"mergelab: {error}")
        self.folder.ledger.take_over()
        self.folder.keep(self.freshness.files_to_replace())
        if self.freshness.has_outdated_jobs():
            self.folder.mark_outdated()
        drop_default_job_rate(self.workflow)
        show_progress_only(self.workflow)
        # The file system's clock, which on a cluster may differ from this host's.
        self.folder.lock.touch()
        self.started = self.folder.lock.stat().st_mtime_ns

    def fail(self) -> None:
        self.has_failed = True

    def _end(self, working_directory: Path) -> None:
        if self.started is None and not self.freshness.has_finished():
            return
        with chdir(working_directory):
            if self.started:
                self.folder.restore()
            if self.has_failed:
                _print(self._failures())
            elif self.freshness.has_finished():
                self._confirm()

    def _confirm(self) -> None:
        """A run ends well only if everything that it was asked for is current."""
        try:
            self.freshness.check_results()
        except InputError as error:
            self.folder.mark_outdated()
            _print([f"mergelab: {error}"])
            os._exit(1)  # nothing else changes the exit status this late
        if self.freshness.covers(self.findings):
            self.folder.mark_current()
            if self.started:
                self.folder.remove_partial_files()  # no earlier, as a job of a killed run may still be writing one
        if self.started and self.freshness.covers(self.report):
            _print(self._answers())

    def _answers(self) -> list[str]:
        from mergelab.pipeline.finished import load_study

        sections = load_study(self.results).sections
        return [*(f"{name}: {section.answer}" for name, section in sections.items()), f"Report: {self.report}"]

    def _failures(self) -> list[str]:
        logs: dict[str, list[Path]] = {}
        for log in sorted(self.results.glob("logs/**/*.log")):
            is_of_this_run = log.stat().st_mtime_ns >= (self.started or 0)
            if is_of_this_run and (message := failure_in(log.read_text(encoding="utf-8", errors="replace"))):
                logs.setdefault(message, []).append(log)
        lines = []
        if self.folder.is_outdated():
            lines.append(f"The findings and the report in {self.results} are those of an earlier run.")
        for message, (first, *others) in list(logs.items())[:MOST_FAILURES]:
            alike = f", and {len(others)} more alike" if others else ""
            lines += [f"mergelab: a job failed ({first}{alike}):", message]
        if len(logs) > MOST_FAILURES:
            lines.append(f"The other {len(logs) - MOST_FAILURES} failures are in {self.results / 'logs'}.")
        return lines


def _print(lines: list[str]) -> None:
    print("", *lines, sep="\n", file=sys.stderr, flush=True)
