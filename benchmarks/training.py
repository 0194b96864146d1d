"""Plain BPE against the other trainers: from text, from counts, and through the command line."""

import json
from functools import partial
from pathlib import Path

import texts
from harness import (
    MERGELAB,
    SCRATCH,
    THREADS,
    Timing,
    compare,
    in_process,
    peer,
    peer_command,
    run_chosen,
    whole_process,
)

import mergelab
from mergelab.counting.patterns import DESIGNS

VOCAB_SIZE = 55_296
# Digits grouped from the right, and a space at the end of each word, so that no cut before a space is safe.
USERS_PATTERN = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|[\p{L}\p{M}]+ ?|[^\s\p{L}\p{M}\p{N}]+ ?|\s+"


def _timed_training(file: Path, vocab_size: int = VOCAB_SIZE, **options: str) -> Timing:
    return in_process(lambda: mergelab.train(file, vocab_size=vocab_size, threads=THREADS, **options).merge_strings())


def _from_text(file: Path, peers: list[str], vocab_size: int = VOCAB_SIZE) -> None:
    contenders = {
        "mergelab": partial(_timed_training, file, vocab_size, design="gpt2"),
        "gigabpe": lambda: peer("gigabpe", file=file, vocab_size=vocab_size, threads=THREADS),
        **{name: partial(peer, name, file=file, vocab_size=vocab_size) for name in peers},
    }
    compare(f"Text to merges in process: {file.name}, {file.stat().st_size / 1e6:.0f} MB", contenders)


def from_text() -> None:
    _from_text(texts.english(), [])
    _from_text(texts.grown_english(71), [])
    _from_text(texts.indic(), [], 32_000)
    _from_text(texts.japanese(), [], 32_000)


def slower_peers() -> None:
    _from_text(texts.english(), ["rustbpe", "tokenizers"])


def designs() -> None:
    for file in (texts.grown_english(100), texts.code(100)):
        contenders = {name: partial(_timed_training, file, design=name) for name in dict.fromkeys(["gpt2", *DESIGNS])}
        contenders["gpt2 with NFC"] = partial(_timed_training, file, design="gpt2", normalization="NFC")
        compare(f"Each design, text to merges: {file.name}", contenders)


def users_pattern() -> None:
    file = texts.grown_english(100)
    contenders = {
        "mergelab": partial(_timed_training, file, pattern=USERS_PATTERN),
        "tokenizers": partial(peer, "tokenizers", file=file, vocab_size=VOCAB_SIZE, pattern=USERS_PATTERN),
    }
    compare(f"A user's pattern, text to merges: {file.name}", contenders)


def many_cores() -> None:
    """Run it with THREADS set to the number of cores."""
    file = texts.grown_english(2000)
    _from_text(file, [])
    contenders = {
        f"{threads} threads": partial(in_process, partial(mergelab.count_files, file, "gpt2", threads=threads))
        for threads in sorted({max(THREADS >> halvings, 1) for halvings in range(5)}, reverse=True)
    }
    compare(f"Counting alone: {file.name}", contenders)


def from_counts() -> None:
    dictionary = mergelab.count_files(texts.grown_english(71), "gpt2").sorted()
    counts = SCRATCH / "counts.json"
    counts.write_text(json.dumps({raw.decode(): count for raw, count in dictionary.to_counts().items()}))
    contenders = {
        "mergelab": lambda: in_process(lambda: mergelab.train_bpe(dictionary, VOCAB_SIZE).merge_strings()),
        "sentencepiece": lambda: peer("sentencepiece", counts=counts, vocab_size=VOCAB_SIZE, threads=THREADS),
        "ffbpe": lambda: peer("ffbpe", counts=counts, vocab_size=VOCAB_SIZE),
    }
    compare(f"Counts to merges: {len(dictionary):,} types", contenders)


def _train_command(file: Path) -> list[object]:
    options = ["--design", "gpt2", "--vocab-size", VOCAB_SIZE, "--threads", THREADS]
    return [MERGELAB, "train", file, *options, "--out", SCRATCH / "trained"]


def command_line() -> None:
    for file in (texts.english(), texts.grown_english(500)):
        theirs = peer_command(
            "gigabpe", file=file, vocab_size=VOCAB_SIZE, threads=THREADS, output=SCRATCH / "peer.json"
        )
        contenders = {
            "mergelab train": partial(whole_process, _train_command(file)),
            "gigabpe": partial(whole_process, theirs),
        }
        compare(f"Whole process: {file.name}", contenders)


def scaling() -> None:
    files = [texts.grown_english(megabytes) for megabytes in (500, 5000)]
    contenders = {
        f"{file.name}, {len(mergelab.count_files(file, 'gpt2')):,} types": partial(whole_process, _train_command(file))
        for file in files
    }
    compare("Ten times the text, through mergelab train", contenders)


if __name__ == "__main__":
    run_chosen(from_text, slower_peers, designs, users_pattern, many_cores, from_counts, command_line, scaling)
