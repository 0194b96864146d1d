"""What happens around a run: the lock on its results, and the lines that it ends with."""

import atexit
import os
import re
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from mergelab.locations import PACKAGE
from mergelab.pipeline.results import ResultsFolder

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


def _print_last(lines: list[str]) -> None:
    """Snakemake logs some more after its handlers, so wait until it has ended."""
    atexit.register(print, "", *lines, sep="\n", file=sys.stderr)


class Hooks:
    """The Snakefile's `onstart`, `onsuccess` and `onerror`."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.results = folder, folder.path
        self.lock = FileLock(self.results / ".lock")
        self.started = 0
        os.environ["MERGELAB_IMPORT_PATH"] = str(PACKAGE.parent)  # see envs/pipeline.post-deploy.sh

    def start(self) -> None:
        """Take a lock that the system releases when this process ends, however it ends."""
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            sys.exit(f"mergelab: another run is writing to {self.results}. Wait for it, or set another 'results'.")
        self.folder.remove_partial_files()
        self.folder.keep_results()
        atexit.register(self.folder.restore_results)
        # The file system's clock, which on a cluster may differ from this host's.
        (self.results / ".lock").touch()
        self.started = (self.results / ".lock").stat().st_mtime_ns

    def _is_of_this_run(self, file: Path) -> bool:
        return file.is_file() and file.stat().st_mtime_ns >= self.started

    def succeed(self) -> None:
        from mergelab.files import read_json
        from mergelab.pipeline.sections import sections_of

        if self._is_of_this_run(report := self.results / "report.html"):
            sections = sections_of(read_json(self.results / "findings.json"))
            _print_last([*(f"{name}: {section.answer}" for name, section in sections.items()), f"Report: {report}"])

    def fail(self) -> None:
        logs: dict[str, list[Path]] = {}
        for log in filter(self._is_of_this_run, sorted(self.results.glob("logs/**/*.log"))):
            if message := failure_in(log.read_text(encoding="utf-8", errors="replace")):
                logs.setdefault(message, []).append(log)
        lines = []
        for message, (first, *others) in list(logs.items())[:MOST_FAILURES]:
            alike = f", and {len(others)} more alike" if others else ""
            lines += [f"mergelab: a job failed ({first}{alike}):", message]
        if len(logs) > MOST_FAILURES:
            lines.append(f"The other {len(logs) - MOST_FAILURES} failures are in {self.results / 'logs'}.")
        if lines:
            _print_last(lines)
