"""Naming what has changed since a job ran: which setting, which code or which library."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mergelab.errors import listing
from mergelab.fingerprint import digest_of

LONGEST_SHOWN = 40  # characters of a setting's value
HIDDEN = "#"  # starts the digest that stands for a value which is too long to show, or may hold a password
MOST_NAMED = 4


def as_plain(value: Any) -> Any:
    """An argument of a job, in the values of JSON."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "_asdict"):
        return as_plain(value._asdict())
    if hasattr(value, "__dataclass_fields__"):
        return {name: as_plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping):
        return {name: as_plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_plain, value))
    if isinstance(value, Path):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"a job cannot take a {type(value).__name__} as an argument")


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The records of a list share their keys."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}", item)
    elif value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for item in value:
            yield from _leaves(key, item)
    else:
        yield key, value


def settings_of(arguments: Mapping[str, Any]) -> dict[str, str]:
    """A job's plain arguments, as the ledger keeps them: a short text for each setting, by its dotted name."""
    values: dict[str, list[Any]] = {}
    for argument, value in arguments.items():
        for key, leaf in _leaves(argument, value):
            values.setdefault(key, []).append(leaf)
    shown = {}
    for key, leaves in values.items():
        text = json.dumps(leaves[0] if len(leaves) == 1 else leaves, ensure_ascii=False)
        shown[key] = text if len(text) <= LONGEST_SHOWN and "://" not in text else HIDDEN + digest_of(text)
    return shown


def _differing(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Those that both have come first."""
    keys = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    return sorted(keys, key=lambda key: key not in before or key not in now)


def changed_settings(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    changes = []
    for key in _differing(before, now):
        old, new = before.get(key, "null"), now.get(key, "null")
        # A record of settings is named for the function's sake, and only its fields as in the config.
        name = key.partition(".")[2] or key
        if old != new:
            changes.append(name if HIDDEN in (old[0], new[0]) else f"{name} ({old} to {new})")
    return [f"the setting{'s' * (len(changes) > 1)} {listing(changes, MOST_NAMED)}"] if changes else []


def changed_code(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Both are as `fingerprint.reached_by` gives them."""
    definitions: dict[str, list[str]] = {}  # by file
    libraries = []
    for key in _differing(before, now):
        file, is_code, name = key.partition(":")
        if is_code:
            definitions.setdefault(file, []).append(name or "what runs on import")
        elif key in before and key in now:
            libraries.append(f"a library ({before[key]} to {now[key]})")
    files = [f"{file} ({listing(names, 2)})" for file, names in definitions.items()]
    return [*([f"the code in {listing(files, MOST_NAMED)}"] if files else []), *libraries]


def changed_files(before: Mapping[str, Any], now: list[str]) -> list[str]:
    added, removed = [name for name in now if name not in before], sorted(before.keys() - set(now))
    changes = [f"{word} {listing(names, 2)}" for word, names in (("now", added), ("no longer", removed)) if names]
    return [f"what it reads ({'; '.join(changes)})"] if changes else []
