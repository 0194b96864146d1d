"""The files that a path stands for: itself, a folder's, or a pattern's, whose placeholders fill `lang` and `topic`."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mergelab.errors import InputError, listing
from mergelab.languages import language_code

WILDCARD = re.compile(r"(\{lang\}|\{topic\}|\*\*/|\*+)")


class Match(NamedTuple):
    path: str
    name: str  # the path below the pattern's fixed folder, so the same wherever the data lies
    lang: str | None = None
    topic: str | None = None
    is_named: bool = False  # by its own path, so it must hold text. A folder or a pattern may take in an empty file
    place: str | None = None  # what messages call it, if not by its path


def printable(name: str) -> str:
    """A file's name need not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def _fixed_folder(pattern: str) -> str:
    head = WILDCARD.split(pattern)[0]
    return head[: head.rfind("/") + 1]


def _expression(pattern: str) -> re.Pattern[str]:
    parts: list[str] = []
    for part in WILDCARD.split(pattern):
        if part in ("{lang}", "{topic}"):
            group = f"(?P<{part[1:-1]}>[^/]+?)"
            parts.append(f"(?P={part[1:-1]})" if group in parts else group)
        elif part == "**/":
            parts.append("(?:.*/)?")
        else:
            parts.append("[^/]*" if part.startswith("*") else re.escape(part))
    return re.compile("".join(parts))


def match_paths(pattern: str, paths: Iterable[str], languages: Iterable[str] = ()) -> list[Match]:
    """Those of `paths` that fit the pattern, in order of name. If there are `languages`, `{lang}` must be one."""
    expression, folder = _expression(pattern), _fixed_folder(pattern)
    wanted = {code.lower() for code in languages}
    matches = []
    for path in sorted(paths):
        if found := expression.fullmatch(path):
            lang, topic = found.groupdict().get("lang"), found.groupdict().get("topic")
            lang = lang and language_code(printable(lang))
            if not (wanted and lang and lang.lower() not in wanted):
                matches.append(Match(path, path.removeprefix(folder), lang, topic, path == pattern))
    return matches


def nothing_matches(pattern: str, present: Iterable[str], place: str) -> InputError:
    return InputError(f"no file matches {pattern}. Correct the path: {place} holds {listing(sorted(present))}.")


def _files_below(folder: str) -> list[Match]:
    """Links are followed, but no folder is entered twice."""
    paths, entered = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        is_new = (real := os.path.realpath(parent)) not in entered
        entered.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        paths += [Path(parent, name) for name in files if is_new and not name.startswith(".")]
    return sorted(Match(str(path), str(path.relative_to(folder))) for path in paths if path.is_file())


def find_files(pattern: str, languages: Iterable[str] = ()) -> list[Match]:
    """The file, the files below the folder, or those that fit the pattern. Hidden files fit no wildcard."""
    pattern = str(PurePosixPath(pattern))
    if Path(pattern).is_dir():
        if matches := _files_below(pattern):
            return matches
        raise InputError(f"the folder '{pattern}' holds no file. Correct the path.")
    if Path(pattern).exists():
        return [Match(pattern, Path(pattern).name, is_named=True)]
    parts = WILDCARD.split(pattern)
    shell = "".join(glob.escape(p) if i % 2 == 0 else "**/" if p == "**/" else "*" for i, p in enumerate(parts))
    files = (path for path in glob.glob(shell, recursive=True) if Path(path).is_file())  # noqa: PTH207
    if matches := match_paths(pattern, files, languages):
        return matches
    start = Path(_fixed_folder(pattern))
    nearest = next(folder for folder in (start, *start.parents) if folder.is_dir())
    raise nothing_matches(pattern, (entry.name for entry in nearest.iterdir()), f"the folder '{nearest}'")
