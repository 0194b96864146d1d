"""Plain BPE against the other trainers: from text, from counts, and through the command line."""

import json
from functools import partial
from pathlib import Path

import texts
from harness import MERGELAB, SCRATCH, THREADS, compare, in_process, peer, peer_command, run_chosen, whole_process

import mergelab

VOCAB_SIZE = 55_296


def _from_text(file: Path, peers: list[str], vocab_size: int = VOCAB_SIZE) -> None:
    contenders = {
        "mergelab": lambda: in_process(
            lambda: mergelab.train(file, "gpt2", vocab_size, threads=THREADS).merge_strings()
        ),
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


def from_counts() -> None:
    dictionary = mergelab.count_files(texts.grown_english(71)).sorted()
    counts = SCRATCH / "counts.json"
    counts.write_text(json.dumps({raw.decode(): count for raw, count in dictionary.to_counts().items()}))
    contenders = {
        "mergelab": lambda: in_process(lambda: mergelab.train_bpe(dictionary, VOCAB_SIZE).merge_strings()),
        "sentencepiece": lambda: peer("sentencepiece", counts=counts, vocab_size=VOCAB_SIZE, threads=THREADS),
        "ffbpe": lambda: peer("ffbpe", counts=counts, vocab_size=VOCAB_SIZE),
    }
    compare(f"Counts to merges: {len(dictionary):,} types", contenders)


def _train_command(file: Path) -> list[object]:
    return [MERGELAB, "train", file, "--vocab-size", VOCAB_SIZE, "--threads", THREADS, "--out", SCRATCH / "trained"]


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
        f"{file.name}, {len(mergelab.count_files(file)):,} types": partial(whole_process, _train_command(file))
        for file in files
    }
    compare("Ten times the text, through mergelab train", contenders)


if __name__ == "__main__":
    run_chosen(from_text, slower_peers, from_counts, command_line, scaling)
