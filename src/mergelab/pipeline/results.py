"""The results folder, and what keeps earlier results safe while a run replaces them."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mergelab.errors import InputError
from mergelab.files import PARTIAL, write_text
from mergelab.pipeline import ledger
from mergelab.pipeline.config import STUDIES

# The subfolders that a study writes into. The user may keep files anywhere, and other studies outside these.
OWN_FOLDERS = ("benchmarks", "corpora", "downloads", "logs", "report", *STUDIES)
OUTDATED_NOTICE = """The findings and the report here are from an earlier config, earlier inputs or earlier code.
A run began to replace them, and has not finished. This file goes when one does.
"""


def _holds_a_study(folder: Path) -> bool:
    return (folder / ledger.FOLDER).is_dir() or (folder / ledger.FIRST_RELEASE_STAMP).is_file()


class ResultsFolder:
    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        self.ledger = ledger.Ledger(self.path)
        self.notice = self.path / ledger.OUTDATED_FILE
        self.lock = self.path / ledger.FOLDER / "lock"
        self._kept = self.path / ledger.FOLDER / "kept"

    def check_apart(self) -> None:
        """Refuse a folder that another study writes into, or one in which this study would write into another's."""
        resolved = self.path.resolve()
        outer = [folder.parent for folder in (resolved, *resolved.parents) if folder.name in OWN_FOLDERS]
        for other in filter(_holds_a_study, [*outer, *(self.path / name for name in OWN_FOLDERS)]):
            raise InputError(
                f"results is {self.path}, and would share files with the study in {other}. Choose another folder."
            )

    def check_input(self, file: str) -> None:
        if self.ledger.has_written(file):
            raise InputError(
                f"the input {file} lies among this study's outputs, which runs replace. Copy it elsewhere, "
                "or give a tokenizer of this study by its name."
            )

    def mark_outdated(self) -> None:
        if (self.path / "findings.json").is_file() and not self.notice.exists():
            write_text(self.notice, OUTDATED_NOTICE)

    def is_outdated(self) -> bool:
        return self.notice.is_file() and self.notice.read_bytes() == OUTDATED_NOTICE.encode()

    def mark_current(self) -> None:
        if self.is_outdated():
            self.notice.unlink()

    def keep(self, files: Iterable[Path]) -> None:
        """Link each file under a second name, as Snakemake deletes a job's outputs before it runs the job."""
        self.restore()
        for file in files:
            second = self._kept / self.ledger.name_of(file)
            with suppress(OSError):  # it may not exist yet, and some file systems have no links
                file.stat()
                second.parent.mkdir(parents=True, exist_ok=True)
                second.hardlink_to(file)

    def restore(self) -> None:
        """Put back the files that failed jobs lost. The ledger still knows what they were made from."""
        for kept in list(self._kept.rglob("*")):
            file = self.path / kept.relative_to(self._kept)
            if kept.is_file() and not file.exists() and self.ledger.is_still_wanted(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                kept.replace(file)
        shutil.rmtree(self._kept, ignore_errors=True)

    def remove(self, files: Iterable[Path], is_dry_run: bool) -> None:
        """All but those that the user has changed."""
        for file in files:
            if file.is_file() and self.ledger.is_ours(self.ledger.name_of(file)):
                print(f"{'Would delete' if is_dry_run else 'Deleting'} {file}", file=sys.stderr)
                if not is_dry_run:
                    file.unlink()

    def remove_partial_files(self) -> None:
        """Those that killed jobs left."""
        folders = [self.path / name for name in (*OWN_FOLDERS, ledger.FOLDER)]
        inside = (partial for folder in folders for partial in folder.rglob(f"{PARTIAL}*"))
        for partial in [*self.path.glob(f"{PARTIAL}*"), *inside]:
            if partial.is_dir():
                shutil.rmtree(partial)
            else:
                partial.unlink(missing_ok=True)
