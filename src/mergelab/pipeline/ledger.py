"""The ledger: which files in a results folder mergelab wrote, and what each job made them from.

It lies in the results folder itself, so it holds wherever a run is started and when the folder is copied. It decides
what is current and what may be replaced. Snakemake's own record decides neither.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mergelab.errors import InputError
from mergelab.files import BEFORE_REPLACING, PathLike, cache_folder, file_stamp, read_json, sha256_of, write_json
from mergelab.fingerprint import digest_of
from mergelab.pipeline.changes import changed_code, changed_files, changed_settings, settings_of

FOLDER = ".ledger"
OUTDATED_FILE = "OUTDATED.txt"  # stands beside findings that a run has begun to replace
REMOVED = "removed"  # in place of a file's version
FIRST_RELEASE_STAMP = ".mergelab"  # marks the results of release 0.1, which kept no ledger
# Large working files. If they are deleted to save space, they are made again only for a job that reads them.
WORKING_FILES = re.compile(r"(corpora|downloads|(bias|compare|ime)/(.+/)?tokens)/.*")


class Code(NamedTuple):
    """All that a job's function reaches."""

    digest: str
    parts: dict[str, str]  # as `fingerprint.reached_by` gives them


class JobPlan(NamedTuple):
    """One job, as the config asks for it now."""

    name: str  # its log's path, which no other job has
    recipe: str  # a digest of its code, its settings and the names of its inputs
    inputs: list[str]  # what other jobs make
    files: list[str]  # the user's
    outputs: list[str]
    code: Code
    arguments: dict[str, Any]


class FileEntry(NamedTuple):
    """A file that mergelab wrote."""

    size_and_date: list[int]
    sha256: str
    replaced: str | None  # the checksum before, as a job can be killed between this entry and the replacing
    version: str | None  # a digest of all that its job wrote, or None until that job has finished


class JobEntry(NamedTuple):
    """A job that finished. Paths start from the results folder, but for the user's files."""

    recipe: str
    inputs: dict[str, str | None]  # the version of each
    files: dict[str, tuple[list[int], str]]  # the stamp and the checksum of each
    outputs: dict[str, str]  # the checksum of each, with those that the job wrote beside its rule's outputs
    # These serve only to say what has changed. Earlier releases did not keep them.
    code: str | None = None
    settings: dict[str, str] | None = None


Entry = TypeVar("Entry", FileEntry, JobEntry)


class Ledger:
    def __init__(self, results: PathLike) -> None:
        self.results = Path(results)
        self._root = Path(os.path.abspath(results))  # noqa: PTH100 (a subfolder may be a link to another disk)

    def name_of(self, path: PathLike) -> str:
        return os.path.relpath(path, self._root)

    def _place(self, kind: type[Entry], name: str) -> Path:
        return self._root / FOLDER / kind.__name__ / f"{digest_of(name)}.json"

    def _read(self, kind: type[Entry], name: str) -> Entry | None:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return kind(**read_json(self._place(kind, name)))
        return None

    def _write(self, name: str, entry: Entry) -> None:
        write_json(self._place(type(entry), name), entry._asdict())

    def _checksum(self, name: str) -> str:
        """Of a result as it is now. The file is read only if it may have changed."""
        entry = self._read(FileEntry, name)
        is_untouched = entry and entry.size_and_date == file_stamp(self._root / name)[:2]
        return entry.sha256 if entry and is_untouched else sha256_of(self._root / name)

    def _version(self, name: str) -> str | None:
        entry = self._read(FileEntry, name)
        return entry.version if entry else None

    def has_written(self, path: PathLike) -> bool:
        """Whether mergelab wrote a file of this name, whatever it holds now."""
        return self._read(FileEntry, self.name_of(path)) is not None

    def is_still_wanted(self, path: PathLike) -> bool:
        """False for a file that a finished job has removed, because it no longer writes it."""
        entry = self._read(FileEntry, self.name_of(path))
        return entry is None or entry.version != REMOVED

    def is_ours(self, name: str) -> bool:
        file = self._root / name
        if entry := self._read(FileEntry, name):
            return file.is_file() and self._checksum(name) in (entry.sha256, entry.replaced)
        taken_over = self._root / FOLDER / "taken-over.json"
        if taken_over.is_file():
            return file.stat().st_mtime_ns <= read_json(taken_over)
        return (self._root / FIRST_RELEASE_STAMP).is_file()

    def take_over(self) -> None:
        """Accept the files that release 0.1 left here as ours, and none that come later."""
        stamp = self._root / FIRST_RELEASE_STAMP
        if stamp.is_file():
            stamp.touch()
            write_json(self._root / FOLDER / "taken-over.json", stamp.stat().st_mtime_ns)
            stamp.unlink()

    def check_replaceable(self, name: str) -> None:
        if (self._root / name).exists() and not self.is_ours(name):
            cause = "has changed since mergelab wrote it" if self._read(FileEntry, name) else "is not mergelab's"
            raise InputError(
                f"{self.results / name} {cause}, and this run would replace it. "
                "Move it or delete it, or set 'results' to another folder."
            )

    def written_by(self, plan: JobPlan) -> list[str]:
        """The names that running a job would replace: its outputs, and what it wrote beside them last time."""
        entry = self._read(JobEntry, self.name_of(plan.name))
        return list(dict.fromkeys([*map(self.name_of, plan.outputs), *(entry.outputs if entry else ())]))

    def why_outdated(self, plan: JobPlan) -> str | None:
        """Why a job's results are not what running it would give, or None if they are.

        An output that was deleted is no reason, as those that remain are still right.
        """
        entry = self._read(JobEntry, self.name_of(plan.name))
        declared = set(map(self.name_of, plan.outputs))
        if not entry or not declared <= entry.outputs.keys():
            return "it has not been run yet"
        if entry.recipe != plan.recipe:
            return self._what_has_changed(entry, plan)
        for name, version in entry.inputs.items():
            if version != self._version(name):
                return f"{name} has changed"
        for file, (stamp, checksum) in entry.files.items():
            if not Path(file).is_file() or not _holds(file, stamp, checksum):
                return f"{file} has changed"
        for name, checksum in entry.outputs.items():
            if (self._root / name).is_file() and self._checksum(name) != checksum:
                return f"{name} has changed"
        return None

    def _code_file(self, code: str) -> Path:
        """What a digest of code stands for. Many jobs share one."""
        return self._root / FOLDER / "code" / f"{code}.json"

    def _what_has_changed(self, entry: JobEntry, plan: JobPlan) -> str:
        if entry.code is None or entry.settings is None:
            return "an earlier release of mergelab ran it"
        changes = changed_files(entry.files | entry.inputs, [*plan.files, *map(self.name_of, plan.inputs)])
        if entry.files.keys() == set(plan.files):  # some settings are given for each file
            changes = changed_settings(entry.settings, settings_of(plan.arguments)) + changes
        if entry.code != plan.code.digest:
            before = self._code_file(entry.code)
            named = changed_code(read_json(before), plan.code.parts) if before.is_file() else []
            changes += named or ["its code"]
        return f"there is a change in {', and in '.join(changes or ['the order of its settings or inputs'])}"

    def why_incomplete(self, plan: JobPlan) -> str | None:
        """Which deleted file a job must make again, if any. Snakemake looks only for those that another job reads."""
        declared = set(map(self.name_of, plan.outputs))
        is_taken_as_whole = any((self._root / name).exists() for name in declared)
        for name in self.written_by(plan):
            is_wanted = not WORKING_FILES.fullmatch(name) or (is_taken_as_whole and name not in declared)
            if is_wanted and not (self._root / name).is_file():
                return f"{name} is missing"
        return None

    def restamp(self, plan: JobPlan) -> None:
        """Note the new dates of a current job's unchanged files, so that the next run need not read them."""
        entry = self._read(JobEntry, name := self.name_of(plan.name))
        assert entry
        files = {file: (file_stamp(file), checksum) for file, (_, checksum) in entry.files.items()}
        if any(files[file][0] != stamp for file, (stamp, _) in entry.files.items()):
            self._write(name, entry._replace(files=files))
        for name in entry.outputs:
            if (self._root / name).is_file() and (written := self._read(FileEntry, name)):
                size_and_date = file_stamp(self._root / name)[:2]
                if written.size_and_date != size_and_date:
                    self._write(name, written._replace(size_and_date=size_and_date))

    def _note(self, name: str, contents: Path) -> None:
        earlier = self._read(FileEntry, name)
        replaced = earlier and (self._checksum(name) if (self._root / name).is_file() else earlier.sha256)
        self._write(name, FileEntry(file_stamp(contents)[:2], sha256_of(contents), replaced or None, None))

    @contextmanager
    def recording(self, plan: JobPlan) -> Iterator[None]:
        """Watch a job write. If it finishes, remove what it wrote last time and not now, and enter it as current."""
        inputs = {name: self._version(name) for name in map(self.name_of, plan.inputs)}
        files = {file: (file_stamp(file), sha256_of(file)) for file in plan.files}
        written = set()

        def watch(partial: Path, path: Path) -> None:
            name = self.name_of(path)
            if not name.startswith(("..", FOLDER)) and not path.is_relative_to(cache_folder()):
                self.check_replaceable(name)
                self._note(name, partial)
                written.add(name)

        BEFORE_REPLACING.append(watch)
        try:
            yield
        finally:
            BEFORE_REPLACING.remove(watch)
        if unwritten := [output for output in plan.outputs if self.name_of(output) not in written]:
            raise RuntimeError(f"the job did not write {unwritten[0]} through mergelab.files")
        for name in set(self.written_by(plan)) - written:
            self._remove_left_over(name, plan)
        outputs = {name: self._checksum(name) for name in sorted(written) if (self._root / name).is_file()}
        version = digest_of(outputs)
        for name in written:
            if name in outputs and (entry := self._read(FileEntry, name)):
                self._write(name, entry._replace(version=version))
            else:
                self._place(FileEntry, name).unlink(missing_ok=True)
        if not self._code_file(plan.code.digest).is_file():
            write_json(self._code_file(plan.code.digest), plan.code.parts)
        finished = JobEntry(plan.recipe, inputs, files, outputs, plan.code.digest, settings_of(plan.arguments))
        self._write(self.name_of(plan.name), finished)

    def _remove_left_over(self, name: str, plan: JobPlan) -> None:
        """Unless another job, or the user, has written it since."""
        entry = self._read(JobEntry, self.name_of(plan.name))
        file = self._root / name
        if entry and (not file.is_file() or self._checksum(name) == entry.outputs[name]):
            self._write(name, FileEntry([], entry.outputs[name], None, REMOVED))
            file.unlink(missing_ok=True)


def _holds(file: str, stamp: list[int], checksum: str) -> bool:
    now = file_stamp(file)
    return now == stamp or (now[0] == stamp[0] and sha256_of(file) == checksum)
