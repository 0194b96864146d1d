"""How a config names a tokenizer, and which file that name stands for. Rule files can import this."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mergelab.errors import InputError, suggestion

if TYPE_CHECKING:
    from mergelab.pipeline.plan import Plan

TIKTOKEN_CHECKSUMS = {
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
}
OWN_MODEL = "sentencepiece"
HUB_PREFIX = "hf:"
HUB_MODEL = r"\w[\w.-]*(?:/\w[\w.-]*)?(?:@\w[\w.-]*)?"
FILE_NAMES = ("tokenizer.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model")  # by preference


def is_file(spec: str) -> bool:
    """Whether a checked spec is a user's file. Those always hold a slash, and so differ from names."""
    return "/" in spec and not spec.startswith(HUB_PREFIX)


def checked_spec(spec: str, own: Iterable[str] = ()) -> str:
    """The spec, with a folder replaced by its tokenizer's file. `own` names the tokenizers that the study makes."""
    names = [*TIKTOKEN_CHECKSUMS, *own]
    if spec in names:
        return spec
    if spec.startswith(HUB_PREFIX):
        if not re.fullmatch(HUB_MODEL, spec.removeprefix(HUB_PREFIX)):
            raise InputError(f"'{spec}' is not a model on the Hub. Write hf:ORG/NAME or hf:ORG/NAME@REVISION.")
        return spec
    path = Path(spec)
    for file in (path, *(path / name for name in FILE_NAMES)):
        if file.is_file():
            return f"{file.parent}/{file.name}"
    if path.is_dir():
        raise InputError(f"the folder {spec} holds none of {', '.join(FILE_NAMES)}. Name the tokenizer's file.")
    raise InputError(
        f"there is no tokenizer or file '{spec}'. Give a path, hf:ORG/NAME or a name. {suggestion(spec, names)}"
    )


def _plain_name(spec: str) -> str:
    name = spec.removeprefix(HUB_PREFIX).rpartition("/")[2]
    if is_file(spec):
        path = Path(spec)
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


def tokenizer_file(study: "Plan", spec: str) -> str:
    """The file to give a rule as input, and then to `load_tokenizer`."""
    if is_file(spec):
        return str(Path(spec))
    if spec in TIKTOKEN_CHECKSUMS:
        return study.path(f"tokenizers/{spec}.tiktoken")
    if spec.startswith(HUB_PREFIX):
        return study.path(f"tokenizers/hub/{spec.removeprefix(HUB_PREFIX)}.tokenizer")
    return study.path("sentencepiece/tokenizer.model" if spec == OWN_MODEL else f"fairness/{spec}/tokenizer.json")


def tokenizer_stamps(study: "Plan", spec: str) -> dict[str, tuple[int, int]]:
    """For a rule's `params`: changes when a user's tokenizer does."""
    return study.stamps([spec] if is_file(spec) else [])
