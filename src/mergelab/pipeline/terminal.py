"""What the terminal shows of a run: its progress, and then its answers or failures. Snakemake's log has the rest."""

import logging
import re
import sys
from pathlib import Path

STEPS_IN_A_FILE = 10  # how many lines of progress to write where they cannot replace each other
MOST_FAILURES = 5
LOG_RECORD = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ ([A-Z]+) ", re.MULTILINE)
STOPPED = "It was stopped before it could say why: interrupted, or out of memory or time."


class ProgressOnly(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._step_shown = 0

    def filter(self, record: logging.LogRecord) -> bool:
        if hasattr(record, "done") and hasattr(record, "total"):
            self._show(record.done, record.total)
        return record.levelno >= logging.WARNING

    def _show(self, done: int, total: int) -> None:
        line, step = f"{done:,} of {total:,} jobs done", done * STEPS_IN_A_FILE // total
        if sys.stderr.isatty():
            print(line, end="\n" if done == total else "\r", file=sys.stderr, flush=True)
        elif step > self._step_shown:
            print(line, file=sys.stderr, flush=True)
        self._step_shown = step


def show(lines: list[str]) -> None:
    print("", *lines, sep="\n", file=sys.stderr, flush=True)


def answers(results: Path) -> list[str]:
    """The recommendation comes last, where it stays on the screen. An answer that it repeats is left to it."""
    from mergelab.pipeline.finished import load_study

    study = load_study(results)
    chosen = study.recommendation
    facts = dict(chosen.facts) if chosen else {}
    lines = [f"{name}: {answer}" for name, answer in study.answers.items() if answer not in facts.values()]
    if note := study.provenance.config.get("note"):
        lines.insert(0, note)
    if chosen:
        lines += ["", f"{chosen.headline}: {results / chosen.file}"]
        lines += [f"  {label}: {sentence}" for label, sentence in facts.items()]
    return [*lines, f"Report: {results / 'report.html'}"]


def failure_in(log: str) -> str | None:
    """What went wrong according to a job's log, or None if the job finished."""
    _, *fields = LOG_RECORD.split(log)
    records = [(level, message.strip()) for level, message in zip(fields[::2], fields[1::2], strict=True)]
    if not records or ("INFO", "finished") in records:
        return None
    return next((message for level, message in reversed(records) if level == "ERROR"), STOPPED)


def failures(results: Path, since_ns: int) -> list[str]:
    """From the logs of the jobs that have run since then."""
    logs: dict[str, list[Path]] = {}
    for log in sorted(results.glob("logs/**/*.log")):
        is_of_this_run = log.stat().st_mtime_ns >= since_ns
        if is_of_this_run and (message := failure_in(log.read_text(encoding="utf-8", errors="replace"))):
            logs.setdefault(message, []).append(log)
    lines = []
    for message, (first, *others) in list(logs.items())[:MOST_FAILURES]:
        alike = f", and {len(others)} more alike" if others else ""
        lines += [f"mergelab: a job failed ({first}{alike}):", message]
    if len(logs) > MOST_FAILURES:
        lines.append(f"The other {len(logs) - MOST_FAILURES} failures are in {results / 'logs'}.")
    return lines
