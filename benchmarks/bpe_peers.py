"""The other BPE trainers, run in the peers' environment. Prints JSON with the seconds that the training call took."""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
# Each action prepares, and returns the call to time. That call may return a function to run once the clock stops.
Call = Callable[[], Any]


def gigabpe(file: str, vocab_size: int, threads: int, output: str | None = None) -> Call:
    import gigabpe

    options = {"vocab_size": vocab_size, "pretokenizer": "bytelevel", "threads": threads}
    if output:
        return lambda: gigabpe.train_tokenizer([file], output=output, **options)
    return lambda: gigabpe.train_bpe([file], **options)


def rustbpe(file: str, vocab_size: int) -> Call:
    import rustbpe

    return lambda: rustbpe.Tokenizer().train_from_iterator(Path(file).open(), vocab_size, pattern=GPT2_PATTERN)


def tokenizers(file: str, vocab_size: int, pattern: str | None = None) -> Call:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    splits = [pre_tokenizers.Split(Regex(pattern), "isolated")] if pattern else []
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not pattern)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splits, byte_level])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=alphabet, show_progress=False)
    return lambda: tokenizer.train([file], trainer)


def ffbpe(counts: str, vocab_size: int) -> Call:
    import ffbpe

    trainer = ffbpe.BpeTrainer([])
    trainer.add_words(json.loads(Path(counts).read_bytes()))
    return lambda: trainer.train(vocab_size)


def sentencepiece(counts: str, vocab_size: int, threads: int) -> Call:
    import sentencepiece

    table = Path(counts).with_suffix(".tsv")
    words = json.loads(Path(counts).read_bytes())
    table.write_text("".join(f"{word}\t{count}\n" for word, count in words.items() if word.strip()))
    options = {"input_format": "tsv", "model_type": "bpe", "normalization_rule_name": "identity", "minloglevel": 2}
    prefix = Path(tempfile.mkdtemp(dir=table.parent), "model")
    return lambda: sentencepiece.SentencePieceTrainer.train(
        input=table, model_prefix=prefix, vocab_size=vocab_size, num_threads=threads, **options
    )


def _metaspace() -> Any:
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def _pieces(file: str) -> list[str]:
    """One string's pre-tokens, in pieces that the library can share among its threads."""
    words = Path(file).read_bytes().decode().split(" ")
    return [" " * bool(start) + " ".join(words[start : start + 2000]) for start in range(0, len(words), 2000)]


def repeated_sweep(files: list[str], vectors: list[list[int]], vocab_size: int) -> Call:
    from tokenizers.trainers import BpeTrainer

    def sweep() -> None:
        texts = list(map(_pieces, files))
        for vector in vectors:
            trainer = BpeTrainer(vocab_size=vocab_size - 256, min_frequency=2, limit_alphabet=1000, show_progress=False)
            repeated = (piece for text, weight in zip(texts, vector, strict=True) for piece in text * weight)
            _metaspace().train_from_iterator(repeated, trainer)

    return sweep


def parity(files: list[str], vocab_size: int, output: str, dev: list[str] | None = None, ratio: Any = None) -> Call:
    """Saves a tokenizer with byte fallback to `output`, of `vocab_size` tokens in all."""
    from tokenizers.trainers import ParityBpeTrainer

    tokenizer = _metaspace()
    characters = set("".join(Path(file).read_text() for file in files).replace(" ", "▁"))
    trainer = ParityBpeTrainer(num_merges=vocab_size - 256 - len(characters), min_frequency=1, show_progress=False)

    def save() -> None:
        saved = json.loads(tokenizer.to_str())
        model = saved["model"]
        model["vocab"] |= {f"<0x{byte:02X}>": len(model["vocab"]) + byte for byte in range(256)}
        Path(output).write_text(json.dumps({**saved, "model": {**model, "byte_fallback": True}}))

    def train() -> Call:
        guide = {"dev_iterators": list(map(_pieces, dev))} if dev else {"ratio": ratio}
        trainer.train_from_iterator(tokenizer, train_iterators=list(map(_pieces, files)), **guide)
        return save

    return train


if __name__ == "__main__":
    call = globals()[sys.argv[1]](**json.loads(sys.argv[2]))
    start = time.perf_counter()
    afterwards = call()
    seconds = time.perf_counter() - start
    if callable(afterwards):
        afterwards()
    print(json.dumps({"seconds": seconds}))
