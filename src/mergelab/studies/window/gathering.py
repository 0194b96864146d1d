"""The window study's CSV, table of tokens and findings, from those of its tokenizers."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.files import atomic, read_json, write_text
from mergelab.studies.window.findings import Findings, GoldSummary, Segmentation, WindowEntry, WindowMeasures

PREFIXES = {"all": "", "observed": "observed_", "oov": "oov_"}


def write_frequencies_csv(path: Path, study: Findings) -> None:
    rows = []
    for name, entry in study.tokenizers.items():
        decimals = 2 if entry.alignment % 10 else 1
        alignment = f"{entry.alignment / 100:.{decimals}f}"
        row = {"tokenizer": name, "alignment": alignment, "cutoff": study.cutoff, "window": study.half_width}
        for side, prefix in PREFIXES.items():
            for statistic, value in entry.frequencies[side]:
                row[prefix + statistic] = f"{value:.2f}" if statistic == "mean_freq" else value
        rows.append(row)
    write_text(path, "".join(",".join(map(str, cells)) + "\n" for cells in [rows[0], *(row.values() for row in rows)]))


def _vocabulary(model: Path) -> set[str]:
    return set(read_json(model)["model"]["vocab"])


def _entries(
    grid: Mapping[str, tuple[int, bool]], measures: list[Path], models: list[Path], units: int
) -> dict[str, WindowEntry]:
    unaligned = [model for model, (alignment, _) in zip(models, grid.values(), strict=True) if not alignment]
    plain = _vocabulary(unaligned[0]) if unaligned else None
    entries = {}
    for (name, (alignment, inverted)), file, model in zip(grid.items(), measures, models, strict=True):
        measured = WindowMeasures.read(file)
        entries[name] = WindowEntry(
            **dict(measured),
            alignment=alignment,
            inverted=inverted,
            fertility=round(measured.tokens / units, 4) if units else None,
            overlap_with_m000=round(len(plain & _vocabulary(model)) / len(plain), 4) if plain else None,
        )
    return entries


def gather_windows(
    measures: list[Path],
    tables: list[Path],
    models: list[Path],
    segmentation: Path | None,
    gold: Path | None,
    units: list[Path],
    overlap: Path | None,
    csv: Path,
    table: Path,
    corpus: str | None,
    grid: Mapping[str, tuple[int, bool]],
    cutoff: int,
    half_width: int,
    count_on: str,
    judged_on: str,
    is_imported: bool,
) -> Findings:
    entries = _entries(grid, measures, models, sum(map(read_json, units)))
    supported = set.intersection(*(set(entry.verdict.supported_cutoffs or ()) for entry in entries.values()))
    study = Findings(
        corpus=corpus,
        cutoff=cutoff,
        half_width=half_width,
        count_on=count_on,
        judged_on=judged_on,
        is_imported=is_imported,
        valid_windows=sum(entry.verdict.valid for entry in entries.values()),
        largest_supported_cutoff=max(supported, default=None),
        segmentation=Segmentation.read(segmentation) if segmentation else None,
        gold=GoldSummary.read(gold) if gold else None,
        heldout_overlap=read_json(overlap) if overlap else None,
        tokenizers=entries,
    )
    write_frequencies_csv(csv, study)
    with atomic(table) as partial:
        pq.write_table(pa.concat_tables(pq.ParquetFile(each).read() for each in tables), partial)
    return study
