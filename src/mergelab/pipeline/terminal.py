"""What the terminal shows while jobs run: their progress, and what goes wrong. Snakemake's log keeps the rest."""

import logging
import sys
from typing import Any

STEPS_IN_A_FILE = 10  # how many lines of progress to write where they cannot replace each other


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


def show_progress_only(workflow: Any) -> None:
    """`--verbose` and `--printshellcmds` ask for everything, and so get it."""
    if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
        for handler in workflow.logger_manager.logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(ProgressOnly())
