"""Every rule's time and memory on small and large inputs, from Snakemake's own benchmark files."""

import csv
import json
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import texts
from harness import ROOT, SCRATCH, SNAKEMAKE, run_chosen, whole_process

import mergelab
from mergelab.counting.word_counts import WordCounts

FOLDER = SCRATCH / "rules"


def _run(title: str, config: dict[str, Any]) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    (FOLDER / "config.yaml").write_text(json.dumps(config))
    print(f"{title}: {whole_process([*SNAKEMAKE, '-s', ROOT / 'Snakefile'], FOLDER).seconds:.0f} s in all")
    jobs = defaultdict(list)
    for file in sorted((FOLDER / "results/benchmarks").rglob("*.tsv")):
        (row,) = csv.DictReader(file.read_text().splitlines(), delimiter="\t")
        rule = Path(file.relative_to(FOLDER / "results/benchmarks").parts[0]).stem
        jobs[rule].append((float(row["s"]), float(row["max_rss"].replace("NA", "0"))))
    for rule, measured in jobs.items():
        seconds, memory = map(max, zip(*measured, strict=True))
        print(f"  {rule:<24}{len(measured):3} jobs, at most {seconds:6.1f} s and {memory:5.0f} MB", flush=True)


def every_rule() -> None:
    window = {"cutoff": 8192, "half_width": 1000, "alignments": [0, 50], "inverted": False}
    for file in (texts.japanese(), texts.english(), texts.grown_english(240)):
        config = {
            "corpora": {"text": [{"path": str(file), "lang": "xx", "documents": "lines"}]},
            "fairness": {"corpus": "text", "languages": ["xx"]},
            "window": {"corpus": "text", **window, "morfessor": {"types": 10_000}},
            "sentencepiece": {"corpus": "text", "vocab_size": 16_000},
            "efficiency": {"corpus": "text"},
            "bias": {"steps": 10, "evaluations": 1, "model": {"width": 16, "layers": 1}},
        }
        _run(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB", config)


def shards() -> None:
    """Run this one under a cap on memory."""
    file = texts.grown_english(5000)
    window = {"corpus": "text", "alignments": [0], "inverted": False}
    _run(file.name, {"corpora": {"text": [{"path": str(file)}]}, "split": "none", "window": window})
    sharded = WordCounts.load(FOLDER / "results/corpora/text/whole/train-gpt2.npz")
    is_same = sharded.to_counts() == mergelab.count_files(file).to_counts()
    print(f"  {len(sharded):,} types, {'equal to' if is_same else 'NOT equal to'} those of one unsharded count")


if __name__ == "__main__":
    run_chosen(every_rule, shards)
