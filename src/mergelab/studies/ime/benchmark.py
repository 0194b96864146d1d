"""Frozen benchmarks: a folder with cases.jsonl, and manifest.json with its checksum and its provenance."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.errors import InputError
from mergelab.files import Contents, PathLike, replacing, write_json, write_json_lines
from mergelab.studies.ime.settings import BENCHMARK_FILES

FORMAT = 1


class Case(NamedTuple):
    id: str
    context: str
    reading: str
    answers: list[str]
    candidates: list[str]  # in the converter's order


class Benchmark(NamedTuple):
    manifest: dict[str, Any]
    cases: list[Case]


def _checksum(value: Any) -> str:
    """Of the values and not the bytes, so that a checkout that changes line ends does no harm."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def save_benchmark(folder: PathLike, cases: Sequence[Case], provenance: Mapping[str, Any]) -> None:
    records = [case._asdict() for case in cases]
    manifest = {"format": FORMAT, "cases": len(cases), "cases_sha256": _checksum(records), **provenance}
    with replacing(
        folder, Contents("a benchmark", BENCHMARK_FILES, recognise=lambda _folder: set(BENCHMARK_FILES))
    ) as new:
        write_json_lines(new / "cases.jsonl", records)
        write_json(new / "manifest.json", {**manifest, "manifest_sha256": _checksum(manifest)})


def _changed(path: Path) -> InputError:
    return InputError(f"{path} has changed since the benchmark was frozen. Restore it, or freeze the benchmark again.")


def _values(path: Path, by_line: bool) -> list[Any]:
    contents = path.read_bytes()
    try:
        return [json.loads(text) for text in (contents.splitlines() if by_line else [contents]) if text.strip()]
    except (ValueError, RecursionError):
        raise _changed(path) from None


def load_benchmark(folder: PathLike) -> Benchmark:
    """Read a frozen benchmark, and check both of its files."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"{folder!r} is no path. Name the folder of a frozen benchmark.")
    manifest_path, cases_path = Path(folder, "manifest.json"), Path(folder, "cases.jsonl")
    if not (manifest_path.is_file() and cases_path.is_file()):
        raise InputError(f"{folder} is no frozen benchmark. Name a folder with manifest.json and cases.jsonl.")
    manifest = next(iter(_values(manifest_path, by_line=False)), None)
    checksum = manifest.pop("manifest_sha256", None) if isinstance(manifest, dict) else None
    if manifest is None or checksum != _checksum(manifest):
        raise _changed(manifest_path)
    if manifest["format"] != FORMAT:
        raise InputError(f"{manifest_path} has format {manifest['format']}. Upgrade mergelab to read it.")
    records = _values(cases_path, by_line=True)
    if _checksum(records) != manifest["cases_sha256"]:
        raise _changed(cases_path)
    return Benchmark({**manifest, "manifest_sha256": checksum}, [Case(**record) for record in records])
