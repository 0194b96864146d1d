"""What a command or a Python call names as its files, and the language of those whose language nothing gives."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from mergelab.corpus.formats import stem_of
from mergelab.corpus.opening import STANDARD_INPUT
from mergelab.corpus.options import Reading
from mergelab.corpus.patterns import Match, find_files, printable
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.languages import UNKNOWN_LANGUAGE, language_code
from mergelab.limits import MAX_LANGUAGES

Inputs = PathLike | Iterable[PathLike]
LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([_-][A-Za-z]{2,4})?")


def _found(inputs: Inputs) -> list[tuple[str, list[Match]]]:
    names = [inputs] if isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable) else list(inputs)
    if not names:
        raise InputError("there are no files to read. Name a file, a folder or a pattern.")
    found = []
    for name in names:
        if not isinstance(name, str | os.PathLike) or not os.fspath(name) or "\0" in str(name):
            raise InputError(f"{name!r:.80} is not a path. Name a file, a folder or a pattern.")
        is_input = str(name) == STANDARD_INPUT
        found.append((str(name), [Match(STANDARD_INPUT, "", is_named=True)] if is_input else find_files(str(name))))
    return found


def input_files(inputs: Inputs) -> list[Match]:
    """The files that paths, folders, patterns and `-` stand for."""
    return [match for _, matches in _found(inputs) for match in matches]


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

    A file is a language of its own name. A folder is one too, unless all its files are named like language codes.
    """
    namesakes: dict[Match, str | None] = {}
    for name, matches in _found(inputs):
        is_one = Path(name).is_dir() and not all(LANGUAGE_CODE.fullmatch(stem_of(match.path)) for match in matches)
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
