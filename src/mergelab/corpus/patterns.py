"""Path patterns, whose placeholders fill the `lang` and `topic` columns."""

import glob
import re
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mergelab.errors import InputError, listing

WILDCARD = re.compile(r"(\{lang\}|\{topic\}|\*\*/|\*+)")


class Match(NamedTuple):
    path: str
    name: str  # the path below the pattern's fixed folder, so the same wherever the data lies
    lang: str | None
    topic: str | None


def language_code(code: str) -> str:
    return code.strip().lower()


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


def match_paths(pattern: str, paths: Iterable[str], languages: Container[str] = ()) -> list[Match]:
    """Those of `paths` that fit the pattern, in order of name. If there are `languages`, `{lang}` must be one."""
    expression, folder = _expression(pattern), _fixed_folder(pattern)
    matches = []
    for path in sorted(paths):
        if found := expression.fullmatch(path):
            lang, topic = found.groupdict().get("lang"), found.groupdict().get("topic")
            lang = lang and language_code(lang)
            if not (languages and lang and lang not in languages):
                matches.append(Match(path, path.removeprefix(folder), lang, topic))
    return matches


def nothing_matches(pattern: str, present: Iterable[str], place: str) -> InputError:
    return InputError(f"no file matches {pattern}. Correct the path: {place} holds {listing(sorted(present))}.")


def find_files(pattern: str, languages: Container[str] = ()) -> list[Match]:
    """The files that fit the pattern. Hidden files fit no wildcard."""
    pattern = str(PurePosixPath(pattern))
    parts = WILDCARD.split(pattern)
    shell = "".join(glob.escape(p) if i % 2 == 0 else "**/" if p == "**/" else "*" for i, p in enumerate(parts))
    files = (path for path in glob.glob(shell, recursive=True) if Path(path).is_file())  # noqa: PTH207
    if matches := match_paths(pattern, files, languages):
        return matches
    start = Path(_fixed_folder(pattern))
    nearest = next(folder for folder in (start, *start.parents) if folder.is_dir())
    raise nothing_matches(pattern, (entry.name for entry in nearest.iterdir()), f"the folder '{nearest}'")
