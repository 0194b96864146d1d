"""Freezing a benchmark from its items and candidates. Answers are never added to the candidates."""

from pathlib import Path
from typing import Any

from mergelab.corpus.store import Corpus
from mergelab.files import PathLike, sha256_of
from mergelab.studies.ime.benchmark import load_benchmark, save_benchmark
from mergelab.studies.ime.converter import convert
from mergelab.studies.ime.development import development_cases
from mergelab.studies.ime.items import read_export, read_items, with_exported_candidates
from mergelab.studies.ime.settings import BenchmarkSettings


def freeze_benchmark(settings: BenchmarkSettings, corpus: Corpus, folder: PathLike) -> None:
    """Only a development benchmark reads `corpus`."""
    if settings.frozen:
        manifest, cases = load_benchmark(settings.frozen)
        save_benchmark(folder, cases, {key: manifest[key] for key in ("sources", "converter")})
        return
    if settings.readings:
        cases = development_cases(corpus, settings.readings)
    elif settings.items and settings.candidates:
        cases = with_exported_candidates(read_items(settings.items), settings.candidates)
    else:
        cases = read_items(settings.items) if settings.items else read_export(str(settings.candidates))
    converter: dict[str, Any] = {"name": "supplied"}
    if settings.converter:
        cases, converter = convert(cases, settings.n_best)
    sources = [{"file": Path(file).name, "sha256": sha256_of(file)} for file in settings.files]
    save_benchmark(folder, cases, {"sources": sources, "converter": converter})
