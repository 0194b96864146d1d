"""The peers of methods.py, run in the peers' environment. Each trains on a text file and saves into a folder."""

import sys
from pathlib import Path


def tokenizers(file: str, vocab_size: int, out: Path, pattern: str | None = None) -> None:
    """Plain byte-level BPE. Without a pattern it has GPT-2's, which is built in and is its fastest."""
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    steps = [pre_tokenizers.Split(Regex(pattern), "isolated")] if pattern else []
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not pattern)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, byte_level])
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train([file], trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=alphabet, show_progress=False))
    tokenizer.save(str(out / "tokenizer.json"))


def sentencepiece(file: str, vocab_size: int, out: Path, threads: str) -> None:
    """Unigram, with the freedom that ours has under metaspace: text is kept as it is, and is cut only at spaces."""
    from sentencepiece import SentencePieceTrainer

    SentencePieceTrainer.train(
        input=file,
        model_prefix=out / "tokenizer",
        vocab_size=vocab_size,
        num_threads=int(threads),
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentence_length=1 << 20,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )


if __name__ == "__main__":
    name, file, vocab_size, out, *rest = sys.argv[1:]
    Path(out).mkdir(parents=True, exist_ok=True)
    globals()[name](file, int(vocab_size), Path(out), *rest)
