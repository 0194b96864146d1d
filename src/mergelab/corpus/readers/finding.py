"""The files that a path stands for, and the language of each where no column gives one.

A path is a file, a folder, or a pattern whose placeholders fill `lang` and `topic`.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.formats import stem_of
from mergelab.corpus.readers.opening import ABOUT_THE_DATA, STANDARD_INPUT, UNREAD_SUFFIX
from mergelab.errors import InputError, listing
from mergelab.files import PathLike
from mergelab.languages import UNKNOWN_LANGUAGE, language_code
from mergelab.limits import MAX_LANGUAGES

WILDCARD = re.compile(r"(\{lang\}|\{topic\}|\*\*/|\*+)")
Inputs = PathLike | Iterable[PathLike]
LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([_-][A-Za-z]{2,4})?")


class Match(NamedTuple):
    path: str
    name: str  # the path below the pattern's fixed folder, so the same wherever the data lies
    lang: str | None = None
    topic: str | None = None
    is_named: bool = False  # by its own path, so it must hold text. A folder or a pattern may take in an empty file
    place: str | None = None  # what messages call it, if not by its path


class Found(NamedTuple):
    matches: list[Match]
    passed_over: Counter[str]  # the names of the files beside them that describe the data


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


def without_descriptions(matches: list[Match]) -> Found:
    """Leave out READMEs, licences and the like, unless nothing else was asked for."""
    about = [ABOUT_THE_DATA.search(match.name) for match in matches]
    if all(about):
        return Found(matches, Counter())
    kept = [match for match, found in zip(matches, about, strict=True) if not found]
    return Found(kept, Counter(found["name"] for found in about if found))


def _matches(pattern: str, languages: Iterable[str]) -> list[Match]:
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


def search(pattern: str, languages: Iterable[str] = ()) -> Found:
    """The file, the files below the folder, or those that fit the pattern. Hidden files fit no wildcard."""
    return without_descriptions(_matches(pattern, languages))


def find_files(pattern: str, languages: Iterable[str] = ()) -> list[Match]:
    return search(pattern, languages).matches


def _search_each(inputs: Inputs) -> list[tuple[str, Found]]:
    names = [inputs] if isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable) else list(inputs)
    if not names:
        raise InputError("there are no files to read. Name a file, a folder or a pattern.")
    found = []
    for name in names:
        if not isinstance(name, str | os.PathLike) or not os.fspath(name) or "\0" in str(name):
            raise InputError(f"{name!r:.80} is not a path. Name a file, a folder or a pattern.")
        if str(name) == STANDARD_INPUT:
            found.append((STANDARD_INPUT, Found([Match(STANDARD_INPUT, "", is_named=True)], Counter())))
        else:
            found.append((str(name), search(str(name))))
    return found


def input_files(inputs: Inputs) -> list[Match]:
    """The files that paths, folders, patterns and `-` stand for."""
    return [match for _, found in _search_each(inputs) for match in found.matches]


def files_to_read(inputs: Inputs, reading: Reading) -> list[tuple[str, list[Match]]]:
    """Each input with its files. Those that are passed over are reported."""
    searches = _search_each(inputs)
    Skipped(passed_over=sum((found.passed_over for _, found in searches), Counter[str]())).report()
    if reading.skip_invalid and len(searches) > 1:  # the shell may have named them, so none need be text
        return [(name, [match._replace(is_named=False) for match in found.matches]) for name, found in searches]
    return [(name, found.matches) for name, found in searches]


def _are_named_by_language(matches: list[Match]) -> bool:
    """Whether all files are named like language codes, or most by codes that Unicode's locale data lists."""
    stems = [stem_of(match.path) for match in matches if not UNREAD_SUFFIX.search(match.path)]
    codes = [stem[:3].rstrip("_-") for stem in stems if LANGUAGE_CODE.fullmatch(stem)]
    if len(codes) == len(stems):
        return True
    if 2 * len(codes) <= len(stems):
        return False
    from babel.core import Locale, get_global

    known = {*Locale("en").languages, *get_global("language_aliases")}
    return 2 * sum(code in known for code in codes) > len(stems)


def _namesake(name: str, match: Match, is_one_language: bool) -> str | None:
    """The path after which a file's language is named."""
    if match.lang or match.topic or name == STANDARD_INPUT:
        return None
    return str(Path(name).resolve()) if is_one_language else match.path


def _shortest_labels(paths: list[str]) -> dict[str, str]:
    """The paths' stems, names or whole selves: the first that tells them apart."""
    for labels in (map(stem_of, paths), (Path(path).name for path in paths)):
        codes = [language_code(printable(label)) for label in labels]
        if all(codes) and len({code.lower() for code in codes}) == len(paths):
            return dict(zip(paths, codes, strict=True))
    return {path: printable(path) for path in paths}


def files_and_languages(inputs: Inputs, reading: Reading) -> dict[Match, str]:
    """Each file once, with the language of those of its documents that no column gives one.

    A file is a language of its own name. A folder is one too, unless its files are named by language.
    """
    namesakes: dict[Match, str | None] = {}
    for name, matches in files_to_read(inputs, reading):
        is_one = Path(name).is_dir() and not _are_named_by_language(matches)
        namesakes |= {match: None if reading.lang else _namesake(name, match, is_one) for match in matches}
    labels = _shortest_labels(list(dict.fromkeys(filter(None, namesakes.values()))))
    return {
        match: language_code(reading.lang or match.lang or labels.get(namesake or "", UNKNOWN_LANGUAGE))
        for match, namesake in namesakes.items()
    }


def check_language_count(count: int, reading: Reading) -> None:
    if count > MAX_LANGUAGES:
        raise InputError(
            f"the files hold {count:,} languages, and the limit is {MAX_LANGUAGES}. A file whose language nothing "
            f"gives is a language of its own: give {reading.option('lang')}, or use a pattern with {{lang}}."
        )
