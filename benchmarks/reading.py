"""Training from shards of parquet and compressed JSON lines, against plain text and against decoding alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
import texts
from harness import SCRATCH, THREADS, compare, in_process, run_chosen

import mergelab
from mergelab.files import atomic

SHARDS = 4 * THREADS
LINES_IN_A_DOCUMENT = 8
SUFFIXES = ("parquet", "jsonl.gz", "jsonl.zst")
VOCAB_SIZE = 32_000


def _write_shard(documents: list[str], path: Path) -> None:
    rows = [{"id": f"document-{number}", "text": text} for number, text in enumerate(documents)]
    with atomic(path) as scratch:
        if path.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(rows), scratch, row_group_size=1000)
            return
        with pa.output_stream(scratch) as file:  # its suffix gives the compression
            file.write("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


def _shards(plain: Path, suffix: str) -> list[Path]:
    paths = [SCRATCH / f"{plain.stem}-{number}of{SHARDS}.{suffix}" for number in range(SHARDS)]
    if not paths[-1].is_file():
        lines = plain.read_text().split("\n")
        starts = range(0, len(lines), LINES_IN_A_DOCUMENT)
        documents = ["\n".join(lines[start : start + LINES_IN_A_DOCUMENT]) for start in starts]
        bounds = (len(documents) * number // SHARDS for number in range(SHARDS + 1))
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(_write_shard, (documents[start:end] for start, end in pairwise(bounds)), paths))
    return paths


def _decode(path: Path) -> int:
    """As Arrow does it, with nothing done to the text."""
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read(["text"], use_threads=False).num_rows
    return pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False)).num_rows


def _decode_all(paths: list[Path]) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(_decode, paths))


def _train(paths: list[Path]) -> None:
    mergelab.train(paths, "gpt2", VOCAB_SIZE, threads=THREADS)


def _compare_formats(plain: Path) -> None:
    work = {"training on plain text": partial(_train, [plain])}
    for suffix in SUFFIXES:
        paths = _shards(plain, suffix)
        work[f"training on {suffix}"] = partial(_train, paths)
        work[f"decoding {suffix} with Arrow"] = partial(_decode_all, paths)
    contenders = {name: partial(in_process, call) for name, call in work.items()}
    compare(f"{plain.name}, {plain.stat().st_size / 1e6:.0f} MB in {SHARDS} shards", contenders)


def english() -> None:
    _compare_formats(texts.grown_english(100 * THREADS))


def indic() -> None:
    _compare_formats(texts.indic())


if __name__ == "__main__":
    run_chosen(english, indic)
