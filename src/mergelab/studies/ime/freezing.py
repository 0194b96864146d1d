"""Freezing a benchmark from its items and candidates. Answers are never added to the candidates."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.files import sha256_of
from mergelab.studies.ime.benchmark import load_benchmark, save_benchmark
from mergelab.studies.ime.converter import convert
from mergelab.studies.ime.development import development_cases
from mergelab.studies.ime.items import read_export, read_items, with_exported_candidates
from mergelab.studies.ime.settings import BenchmarkSettings


def freeze_benchmark(
    settings: BenchmarkSettings, manifest: Path, corpus: Path | None = None, split: Path | None = None
) -> None:
    """Write `manifest`, and the cases beside it. Only a development benchmark reads the corpus."""
    folder = manifest.parent
    if settings.frozen:
        earlier = load_benchmark(settings.frozen)
        save_benchmark(folder, earlier.cases, {key: earlier.manifest[key] for key in ("sources", "converter")})
        return
    if settings.readings and corpus:
        cases = development_cases(Corpus(corpus, split), settings.readings)
    elif settings.items and settings.candidates:
        cases = with_exported_candidates(read_items(settings.items), settings.candidates)
    else:
        cases = read_items(settings.items) if settings.items else read_export(str(settings.candidates))
    converter: dict[str, object] = {"name": "supplied"}
    if settings.converter:
        cases, converter = convert(cases, settings.n_best)
    sources = [{"file": Path(file).name, "sha256": sha256_of(file)} for file in settings.files]
    save_benchmark(folder, cases, {"sources": sources, "converter": converter})
