"""The window study's CSV, table of tokens and findings, from those of its tokenizers."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.files import PathLike, atomic, read_json, write_text

PREFIXES = {"all": "", "observed": "observed_", "oov": "oov_"}


def write_frequencies_csv(path: PathLike, block: Mapping[str, Any]) -> None:
    rows = []
    for name, entry in block["tokenizers"].items():
        alignment = f"{entry['alignment'] / 100:.{2 if entry['alignment'] % 10 else 1}f}"
        row = {"tokenizer": name, "alignment": alignment, "cutoff": block["cutoff"], "window": block["half_width"]}
        for side, prefix in PREFIXES.items():
            for statistic, value in entry["frequencies"][side].items():
                row[prefix + statistic] = f"{value:.2f}" if statistic == "mean_freq" else value
        rows.append(row)
    write_text(path, "".join(",".join(map(str, cells)) + "\n" for cells in [rows[0], *(row.values() for row in rows)]))


def join_tables(tables: Sequence[PathLike], path: PathLike) -> None:
    with atomic(path) as partial:
        pq.write_table(pa.concat_tables(pq.ParquetFile(table).read() for table in tables), partial)


def window_findings(
    settings: Mapping[str, Any], measures: Sequence[PathLike], vocabs: Sequence[PathLike], extras: Mapping[str, Any]
) -> dict[str, Any]:
    """`vocabs` are the model tokenizers' vocab.json. `extras` are the study's small JSON results, by name."""
    grid = settings["grid"]
    units = extras.get("units")
    plain = next((set(read_json(vocab)) for vocab, (a, _) in zip(vocabs, grid.values(), strict=True) if not a), None)
    tokenizers = {}
    for (name, (alignment, inverted)), measured, vocab in zip(grid.items(), measures, vocabs, strict=True):
        entry = read_json(measured)
        tokenizers[name] = {
            "alignment": alignment,
            "inverted": inverted,
            "fertility": round(entry["tokens"] / units, 4) if units else None,
            "overlap_with_m000": round(len(plain & set(read_json(vocab))) / len(plain), 4) if plain else None,
            **entry,
        }
    return {
        **{key: settings[key] for key in ("cutoff", "half_width", "count_on", "judged_on")},
        "valid_windows": sum(entry["verdict"]["valid"] for entry in tokenizers.values()),
        "largest_supported_cutoff": next(iter(tokenizers.values()))["verdict"]["largest_supported_cutoff"],
        **{key: extras.get(key) for key in ("segmentation", "gold", "heldout_overlap")},
        "tokenizers": tokenizers,
    }
