"""The four training methods: their held-out tokens, and their time from text to files beside the peers'."""

import os
from functools import partial
from pathlib import Path

from harness import MERGELAB, PEERS, ROOT, SCRATCH, THREADS, Timing, compare, run_chosen, whole_process
from heldout_texts import CORPORA, text_file, unrepeated_english

from mergelab.counting.patterns import QWEN35
from mergelab.tokenizer.loading import load_tokenizer

METHODS = ["bpe", "fewest", "unigram", "superword"]
BY_ALPHABET = {"bytes": ["bpe", "superword"], "characters": ["bpe", "fewest", "unigram"]}
VOCAB_SIZE = 32_000
PART = os.environ.get("PART", "test")  # settings are chosen with PART=validation
OUT = SCRATCH / "methods"
METASPACE = ["--design", "metaspace", "--documents", "lines"]  # as SentencePiece reads a file


def _ours(method: str, file: Path, vocab_size: int = VOCAB_SIZE, *options: object) -> Timing:
    settings = ["--method", method, "--vocab-size", vocab_size, "--threads", THREADS, *options]
    return whole_process([MERGELAB, "train", file, *settings, "--out", OUT / method])


def _peer(name: str, file: Path, *settings: object) -> Timing:
    script = ROOT / "benchmarks" / "method_peers.py"
    return whole_process([PEERS, script, name, file, VOCAB_SIZE, OUT / name, *settings])


def _held_out_tokens(name: str, corpus: str) -> int:
    """Under metaspace each line is encoded apart, and its line end is one more token."""
    tokenizer = load_tokenizer(OUT / name)
    text = text_file(corpus, PART).read_bytes().decode()
    if tokenizer.adds_space:
        return len(tokenizer.encode_each(text.split("\n")).ids) + text.count("\n")
    return len(tokenizer.encode(text))


def _print_tokens(corpus: str, *names: str) -> None:
    tokens = {name: _held_out_tokens(name, corpus) for name in names}
    for name, count in tokens.items():
        print(f"  {name:<34}{count:12,} {PART} tokens{count / tokens[names[0]] - 1:+9.2%}", flush=True)


def held_out_tokens() -> None:
    """Each method against BPE with the same alphabet."""
    for corpus in CORPORA:
        for vocab_size in (8000, VOCAB_SIZE):
            for alphabet, methods in BY_ALPHABET.items():
                print(f"{corpus}, {vocab_size:,} tokens, from {alphabet}")
                for method in methods:
                    _ours(method, text_file(corpus, "train"), vocab_size, "--alphabet", alphabet)
                _print_tokens(corpus, *methods)


def against_tokenizers() -> None:
    file = text_file("english", "train")
    contenders = {
        **{method: partial(_ours, method, file) for method in METHODS},
        "tokenizers, GPT-2's pattern": partial(_peer, "tokenizers", file),
        "tokenizers, the same pattern": partial(_peer, "tokenizers", file, QWEN35),
    }
    compare(f"Whole process: {file.name}, {file.stat().st_size / 1e6:.0f} MB", contenders)
    _print_tokens("english", *METHODS, "tokenizers")


def _against_sentencepiece(corpus: str) -> None:
    file = text_file(corpus, "train")
    contenders = {
        "unigram": partial(_ours, "unigram", file, VOCAB_SIZE, *METASPACE),
        "sentencepiece": partial(_peer, "sentencepiece", file, THREADS),
    }
    compare(f"Whole process under metaspace: {file.name}, {file.stat().st_size / 1e6:.0f} MB", contenders)
    _print_tokens(corpus, "sentencepiece", "unigram")


def against_sentencepiece_english() -> None:
    _against_sentencepiece("english")


def against_sentencepiece_indic() -> None:
    _against_sentencepiece("indic")


def superword_memory() -> None:
    file = unrepeated_english(1000)
    timing = _ours("superword", file, VOCAB_SIZE, "--sample-bytes", file.stat().st_size)
    print(f"superword on all of {file.name}: {timing.seconds:.1f} s, {timing.peak_mb:.0f} MB")


if __name__ == "__main__":
    run_chosen(
        held_out_tokens,
        against_tokenizers,
        against_sentencepiece_english,
        against_sentencepiece_indic,
        superword_memory,
    )
