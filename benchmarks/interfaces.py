"""Every command's and Python function's time on a small and a large input."""

import math
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import texts
from harness import MERGELAB, SCRATCH, THREADS, in_process, run_chosen, whole_process

import mergelab

METHODS = ("fewest", "unigram", "superword", "sentencepiece")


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


def _uniform(sequences: list[list[int]]) -> list[list[float]]:
    return [[-math.log(32_000)] * (len(ids) - 1) for ids in sequences]


def _calls(file: Path) -> dict[str, Any]:
    """What a call takes is made beforehand. The tokenizer's encoder is built by its first use."""
    out, text = SCRATCH / "commands/out", file.read_text()
    lines, counts = text.split("\n"), mergelab.count_files(file)
    tokenizer = mergelab.train_bpe(counts, 32_000)
    ids, by_type = tokenizer.encode(text), counts.to_counts()
    codec = mergelab.Codec(lambda line: tokenizer.encode(line).tolist(), tokenizer.decode, bos=0, eos=1)
    subset = mergelab.validation_subset(lines, codec, context=128, windows=2000, seed=0)
    return {
        "count_files": partial(mergelab.count_files, file, threads=THREADS),
        "count_texts, by the line": partial(mergelab.count_texts, lines, threads=THREADS),
        "add_dictionaries": partial(mergelab.add_dictionaries, [counts, counts], [1, 2]),
        "to_counts": counts.to_counts,
        "from_counts": partial(mergelab.WordCounts.from_counts, by_type, "qwen35"),
        "train_bpe": partial(mergelab.train_bpe, counts, 32_000),
        "train": partial(mergelab.train, file, threads=THREADS),
        **{f"train {method}": partial(mergelab.train, file, method=method, threads=THREADS) for method in METHODS},
        "extend": partial(mergelab.extend, tokenizer.truncated(16_000), file, 4000),
        "prune": partial(mergelab.prune, tokenizer, file, 16_000),
        "evaluate": partial(mergelab.evaluate, tokenizer, file),
        "encode": partial(mergelab.encode, tokenizer, file, out / "shards"),
        "Tokenizer.encode": partial(tokenizer.encode, text),
        "Tokenizer.encode_each": partial(tokenizer.encode_each, lines),
        "Tokenizer.decode": partial(tokenizer.decode, ids),
        "Tokenizer.pieces": partial(tokenizer.pieces, text),
        "Tokenizer.truncated": partial(tokenizer.truncated, 8000),
        "Tokenizer.save_all": partial(tokenizer.save_all, out / "saved"),
        "load_tokenizer": partial(mergelab.load_tokenizer, out / "saved"),
        "validation_subset": partial(mergelab.validation_subset, lines, codec, context=128, windows=2000, seed=0),
        "its evaluate": partial(subset.evaluate, _uniform),
    }


def every_function() -> None:
    """The first file is run twice, as the first time loads kernels and libraries."""
    for file in (texts.japanese(), texts.japanese(), texts.code(100)):
        shutil.rmtree(SCRATCH / "commands/out", ignore_errors=True)
        print(f"{file.name}, {file.stat().st_size / 1e6:.0f} MB")
        for name, call in _calls(file).items():
            print(f"  {name:<28}{in_process(call).seconds:7.2f} s", flush=True)


if __name__ == "__main__":
    run_chosen(every_command, every_function)
