"""Every rule's and command's time and memory on small and large inputs. Rules' come from Snakemake's own files."""

import csv
import json
import shutil
import string
from collections import defaultdict
from pathlib import Path
from typing import Any

import texts
from harness import MERGELAB, ROOT, SCRATCH, SNAKEMAKE, run_chosen, whole_process

from mergelab.files import write_bytes

FOLDER = SCRATCH / "rules"
METHODS = ("fewest", "unigram", "superword")


def _run(title: str, config: dict[str, Any]) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    (FOLDER / "config.yaml").write_text(json.dumps(config))
    print(f"{title}: {whole_process([*SNAKEMAKE, '-s', ROOT / 'Snakefile'], FOLDER).seconds:.0f} s in all")
    jobs = defaultdict(list)
    for file in sorted((FOLDER / "results/benchmarks").rglob("*.tsv")):
        (row,) = csv.DictReader(file.read_text().splitlines(), delimiter="\t")
        rule = Path(file.relative_to(FOLDER / "results/benchmarks").parts[0]).stem
        jobs[rule].append([float(row[key].replace("NA", "0")) for key in ("s", "max_rss")])
    for rule, measured in jobs.items():
        seconds, memory = zip(*measured, strict=True)
        each = f"at most {max(seconds):6.1f} s and {max(memory):5.0f} MB each"
        print(f"  {rule:<24}{len(measured):4} jobs, {sum(seconds):7.1f} s in all, {each}", flush=True)
    disk = sum(file.stat().st_size for file in (FOLDER / "results").rglob("*") if file.is_file())
    print(f"  The results take {disk / 1e6:,.0f} MB.")


def every_rule() -> None:
    window = {"cutoff": 8192, "half_width": 1000, "alignments": [0, 50], "inverted": False}
    for file in (texts.japanese(), texts.grown_english(240)):
        config = {
            "corpora": {"text": [{"path": str(file), "lang": "xx", "documents": "lines"}]},
            "fairness": {"corpus": "text", "languages": ["xx"]},
            "window": {"corpus": "text", **window, "morfessor": {"types": 10_000}},
            "sentencepiece": {"corpus": "text", "vocab_size": 16_000},
            "tokenizers": {"base": {"corpus": "text", "vocab_size": 16_000}},
            "compare": {"corpus": "text", "tokenizers": ["base"]},
            "efficiency": {"corpus": "text"},
            "bias": {"steps": 10, "evaluations": 1, "model": {"width": 16, "layers": 1}},
        }
        _run(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB", config)


def every_command() -> None:
    base, out = SCRATCH / "commands/base", SCRATCH / "commands/out"
    for file in (texts.japanese(), texts.code(100)):
        commands = {
            "train": ["train", file, "--out", base],
            **{f"train {method}": ["train", file, "--method", method, "--out", out] for method in METHODS},
            "extend": ["extend", base, file, "--add", 4000, "--out", out],
            "prune": ["prune", base, file, "--vocab-size", 16_000, "--out", out],
            "encode": ["encode", base, file, "--out", out / "shards"],
            "evaluate": ["evaluate", base, file],
            "show": ["show", base, "--text", "A sentence."],
        }
        print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB")
        for name, arguments in commands.items():
            shutil.rmtree(out, ignore_errors=True)
            seconds, peak_mb = whole_process([MERGELAB, *arguments])
            print(f"  {name:<24}{seconds:6.1f} s and {peak_mb:5.0f} MB", flush=True)


def _ten_gigabytes() -> str:
    """200 files: a gigabyte of English, ten times over. Each copy has its letters rotated, so its words are new."""
    text, letters = texts.grown_english(1000).read_bytes(), string.ascii_lowercase.encode()
    cuts = [0, *(text.index(b"\n", len(text) * part // 20) + 1 for part in range(1, 20)), len(text)]
    for copy in range(10):
        rotation = bytes.maketrans(letters, letters[copy:] + letters[:copy])
        for part in range(20):
            if not (file := SCRATCH / f"ten-gigabytes/{copy}-{part:02}.txt").is_file():
                write_bytes(file, text[cuts[part] : cuts[part + 1]].translate(rotation))
    return str(SCRATCH / "ten-gigabytes/*.txt")


def large_study() -> None:
    config = {
        "corpora": {"text": [{"path": _ten_gigabytes(), "lang": "en", "documents": "lines"}]},
        "split": {"by": "hash", "train": 0.98, "validation": 0},
        "tokenizers": {"base": {"corpus": "text", "vocab_size": 32_000}},
        "compare": {"corpus": "text", "tokenizers": ["base"]},
    }
    _run("10 GB in 200 files", config)


if __name__ == "__main__":
    run_chosen(every_rule, every_command, large_study)
