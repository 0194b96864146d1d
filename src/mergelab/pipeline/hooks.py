"""What happens around a run: the lock on its results, the check that they are current, and its last lines."""

import atexit
import os
import sys
from contextlib import chdir
from pathlib import Path

from filelock import FileLock, Timeout

from mergelab.errors import InputError
from mergelab.locations import PACKAGE
from mergelab.pipeline import terminal
from mergelab.pipeline.engine import Engine
from mergelab.pipeline.freshness import Freshness
from mergelab.pipeline.plan import Plan
from mergelab.pipeline.restarting import cluster_of, wait_for_earlier_jobs


class Hooks:
    """The Snakefile's `onstart` and `onerror`, and the end of the process. Make it after all rules are defined."""

    def __init__(self, plan: Plan, engine: Engine) -> None:
        self.engine, self.folder, self.results = engine, plan.results, plan.results.path
        self.findings, self.report = plan.path("findings.json"), plan.path("report.html")
        self.engine.give_logs(plan.script, self.results)
        self.engine.after_deleting_outputs(self._delete_the_rest)
        self.freshness = Freshness(self.engine, self.folder.ledger, [self.findings, self.report], self._join_cluster)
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
        if cluster := cluster_of(self.engine, self.results):
            self._take_lock()  # the jobs of a run that still lives are not ours to wait for
            wait_for_earlier_jobs(cluster)
            self.engine.forget_files()
            cluster.track_new_jobs()

    def _delete_the_rest(self, is_dry_run: bool) -> None:
        """`--delete-all-output` knows only the files that rules declare, and not the shards or exports beside them."""
        self.folder.remove(self.freshness.files_written(), is_dry_run)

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
        self.engine.drop_default_job_rate()
        self.engine.filter_terminal(terminal.ProgressOnly())
        # The file system's clock, which on a cluster may differ from this host's.
        self.folder.lock.touch()
        self.started = self.folder.lock.stat().st_mtime_ns

    def fail(self) -> None:
        self.has_failed = True

    def _end(self, working_directory: Path) -> None:
        if self.started is None and not self.engine.has_finished():
            return
        with chdir(working_directory):
            if self.started:
                self.folder.restore()
            if self.has_failed:
                self._show_failures()
            elif self.engine.has_finished():
                self._confirm()

    def _show_failures(self) -> None:
        notice = f"The findings and the report in {self.results} are those of an earlier run."
        failures = terminal.failures(self.results, self.started or 0)
        terminal.show([notice, *failures] if self.folder.is_outdated() else failures)

    def _confirm(self) -> None:
        """A run ends well only if everything that it was asked for is current."""
        try:
            self.freshness.check_results()
        except InputError as error:
            self.folder.mark_outdated()
            terminal.show([f"mergelab: {error}"])
            os._exit(1)  # nothing else changes the exit status this late
        if self.freshness.covers(self.findings):
            self.folder.mark_current()
            if self.started:
                self.folder.remove_partial_files()  # no earlier, as a job of a killed run may still be writing one
        if self.started and self.freshness.covers(self.report):
            terminal.show(terminal.answers(self.results))
