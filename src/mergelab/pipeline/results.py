"""The results folder, and the guards that keep what is cached there true."""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from mergelab.errors import InputError
from mergelab.files import write_text
from mergelab.pipeline.config import STUDIES

# The subfolders that a study writes. The user may keep anything else in the results folder, other studies too.
OWN_FOLDERS = ("benchmarks", "corpora", "downloads", "logs", "report", "tokenizers", *STUDIES)
STAMP = ".mergelab"
NOT_KEPT = re.compile(r"^fairness/texts/|unfinished/")  # working files, which a successful job may remove


class ResultsFolder:
    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        self.stamp = self.path / STAMP
        self._resolved = self.path.resolve()
        self._kept = self.path / ".kept"

    def check_apart(self) -> None:
        """Refuse a folder that another study writes into, or one in which this study would write into another's."""
        outer = [p.parent for p in (self._resolved, *self._resolved.parents) if p.name in OWN_FOLDERS]
        for other in [*outer, *(self.path / name for name in OWN_FOLDERS)]:
            if (other / STAMP).is_file():
                raise InputError(
                    f"results is {self.path}, and would share files with the study in {other}. Choose another folder."
                )

    def check_input(self, file: str) -> None:
        path = Path(file).resolve()
        if path.is_relative_to(self._resolved) and path.relative_to(self._resolved).parts[0] in OWN_FOLDERS:
            raise InputError(
                f"the input {file} lies among this study's outputs, which runs replace. Copy it elsewhere."
            )

    def renew_foreign_stamp(self) -> None:
        """Outdate all results if this working directory has no record of how they were made.

        Snakemake keeps each job's settings in .snakemake. Without that record, as when results are copied or were
        last written from elsewhere, it would take them as current whatever the config says. The first rules have the
        stamp as an input.
        """
        record = Path(".snakemake", "mergelab", hashlib.sha256(bytes(self.path)).hexdigest()[:16])
        if not (record.is_file() and self.stamp.is_file() and record.read_bytes() == self.stamp.read_bytes()):
            token = os.urandom(16).hex()
            write_text(self.stamp, token)
            write_text(record, token)

    def keep_results(self) -> None:
        """Link each result under a second name, as Snakemake deletes a job's outputs before it runs the job."""
        self.restore_results()
        for file in (file for study in STUDIES for file in (self.path / study).rglob("*")):
            name = file.relative_to(self.path)
            if file.is_file() and not NOT_KEPT.search(name.as_posix()):
                with suppress(OSError):  # some file systems have no links
                    (self._kept / name).parent.mkdir(parents=True, exist_ok=True)
                    (self._kept / name).hardlink_to(file)

    def restore_results(self) -> None:
        """Put back those that failed jobs lost, dated so that the next run makes them anew."""
        for kept in list(self._kept.rglob("*")):
            if kept.is_file() and not (file := self.path / kept.relative_to(self._kept)).exists():
                os.utime(kept, (1, 1))
                file.parent.mkdir(parents=True, exist_ok=True)
                kept.replace(file)
        shutil.rmtree(self._kept, ignore_errors=True)

    def remove_partial_files(self) -> None:
        """Those that killed jobs left."""
        inside = (partial for name in OWN_FOLDERS for partial in (self.path / name).rglob(".partial-*"))
        for partial in [*self.path.glob(".partial-*"), *inside]:
            if partial.is_dir():
                shutil.rmtree(partial)
            else:
                partial.unlink(missing_ok=True)
