"""How a config names a tokenizer, and which file that name stands for. Rule files can import this."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from mergelab.errors import InputError, suggestion
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS

HUB_PREFIX = "hf:"
HUB_NAME = r"\w[\w.-]*"
HUB_MODEL = rf"{HUB_NAME}(?:/{HUB_NAME})?(?:@{HUB_NAME}(?:/{HUB_NAME})*)?"
PATTERN_MARK = "::"
COPY_NAME = "tokenizer"  # of a study's copy of any file
COMMIT_FILE = "commit"  # beside a copy of a model on the Hub
SENTENCEPIECE_NAMES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
# By preference. vocab.json stands for itself and merges.txt.
FILE_NAMES = (
    "tokenizer.json",
    *SENTENCEPIECE_NAMES,
    "tekken.json",
    "tokenizer.tiktoken",
    "qwen.tiktoken",
    "vocab.json",
    "vocab.txt",
)
# Companions that hold no ids, and so are saved as they are.
AS_THEY_ARE = (
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates/*.jinja",
    "normalizer.json",
)
# What is read along with a tokenizer's file: its settings, the model's, and the same vocabulary in other formats.
COMPANIONS = (
    "tokenizer_config.json",
    "added_tokens.json",
    *AS_THEY_ARE,
    "config.json",
    *SENTENCEPIECE_NAMES,
    "tekken.json",
    "vocab.json",
    "merges.txt",
    "vocab.txt",
)


class Snapshot(NamedTuple):
    repository: str
    commit: str


def hub_snapshot(folder: Path) -> Snapshot | None:
    """Which model a folder in the Hub's cache holds. Its path there is models--ORG--NAME/snapshots/COMMIT."""
    found = re.search(r"/models--([^/]+)/snapshots/([0-9a-f]{40})$", folder.as_posix())
    return found and Snapshot(found[1].replace("--", "/"), found[2])


def commit_of(copy: Path) -> str | None:
    """The commit on the Hub that a study's copy came from, if it came from there."""
    record = copy.with_name(COMMIT_FILE)
    return record.read_text(encoding="ascii") if copy.name == COPY_NAME and record.is_file() else None


def is_file(spec: str) -> bool:
    """Whether a checked spec is a user's file. Those always hold a slash, and so differ from names."""
    return "/" in spec and not spec.startswith(HUB_PREFIX)


def _exists(path: str) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises an error for a long name, as a pattern makes it)


def split_pattern(spec: str) -> tuple[str, str | None]:
    """The path in a spec, and any pattern that follows it."""
    if _exists(spec):
        return spec, None
    path, _, pattern = spec.partition(PATTERN_MARK)
    return path, pattern or None


def file_in(path: Path) -> Path:
    """The tokenizer's file that a path stands for: itself, or one in that folder."""
    for file in (path, *(path / name for name in FILE_NAMES)):
        if file.is_file():
            return file
    if path.is_dir():
        raise InputError(f"the folder {path} holds none of {', '.join(FILE_NAMES)}. Name the tokenizer's file.")
    raise InputError(f"there is no file or folder {path}. Check the path.")


def companions_of(file: Path) -> list[Path]:
    """The files that are read along with a tokenizer's file. One with an unusual name stands alone."""
    if file.name not in (*FILE_NAMES, "merges.txt", COPY_NAME):
        return []
    return [path for pattern in COMPANIONS for path in sorted(file.parent.glob(pattern)) if path.is_file()]


def files_of(spec: str) -> list[str]:
    """The user's files behind a checked spec: none for a public tokenizer."""
    if not is_file(spec):
        return []
    file = Path(split_pattern(spec)[0])
    return [str(file), *(str(path) for path in companions_of(file) if path != file)]


def _is_users_own(name: str) -> bool:
    """Whether a file or folder here, such as `gpt2`, holds a tokenizer. It then wins over the encoding of that name."""
    return any(file.is_file() for file in (Path(name), *(Path(name, each) for each in FILE_NAMES)))


def checked_spec(spec: str, own: Iterable[str] = ()) -> str:
    """The spec, with a folder replaced by its tokenizer's file. `own` names the tokenizers that the study makes."""
    own = list(own)
    if spec in own or (spec in TIKTOKEN_ENCODINGS and not _is_users_own(spec)):
        return spec
    if spec.startswith(HUB_PREFIX):
        if not re.fullmatch(HUB_MODEL, spec.removeprefix(HUB_PREFIX)):
            raise InputError(f"'{spec}' is not a model on the Hub. Write hf:ORG/NAME or hf:ORG/NAME@REVISION.")
        return spec
    path, pattern = split_pattern(spec)
    if not _exists(path):
        hint = suggestion(spec, [*TIKTOKEN_ENCODINGS, *own])
        raise InputError(f"there is no tokenizer or file '{path}'. Give a path, hf:ORG/NAME or a name. {hint}")
    file = file_in(Path(path))
    return f"{file.parent}/{file.name}" + (PATTERN_MARK + pattern if pattern else "")


def _plain_name(spec: str) -> str:
    model, at, revision = spec.removeprefix(HUB_PREFIX).partition("@")
    name = model.rpartition("/")[2] + at + revision
    if is_file(spec):
        path = Path(split_pattern(spec)[0])
        name = path.parent.name if path.name in FILE_NAMES and path.parent.name else path.stem
    return re.sub(r"[^\w.+-]+", "_", name).lstrip(".+-")[:80] or "tokenizer"


def named(specs: Sequence[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Each spec by a name that is safe as a file name, and differs from the others and from `taken` in any case."""
    fixed = [spec for spec in specs if not (is_file(spec) or spec.startswith(HUB_PREFIX))]
    used = {name.casefold() for name in (*taken, *fixed)}
    by_name = {}
    for spec in specs:
        name, number = _plain_name(spec), 1
        while spec not in fixed and name.casefold() in used:
            number += 1
            name = f"{_plain_name(spec)}-{number}"
        used.add(name.casefold())
        by_name[name] = spec
    return by_name


def distinct_names(specs: Sequence[str]) -> list[str]:
    """A name for each spec. A tokenizer that is listed again, to be compared with itself, gets a number."""
    name_of = {spec: name for name, spec in named(list(dict.fromkeys(specs))).items()}
    names: list[str] = []
    for name in map(name_of.__getitem__, specs):
        taken = {*names, *name_of.values()}
        numbered = (f"{name}-{number}" for number in count(2))
        names.append(next(other for other in numbered if other not in taken) if name in names else name)
    return names
