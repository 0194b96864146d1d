"""Small tokenizers of every kind that `train` makes, for the tests of runtimes."""

from tokenizer_support import TRAINING

import mergelab
from mergelab.counting.patterns import DESIGNS

END = mergelab.SpecialTokens(eos="<|endoftext|>")
KINDS = {design: {"design": design} for design in DESIGNS} | {
    "characters": {"design": "qwen35", "alphabet": "characters"},
    "NFC": {"design": "qwen35", "normalization": "NFC"},
    "NFKC": {"design": "qwen35", "normalization": "NFKC"},
    "unigram": {"design": "metaspace", "method": "unigram"},
    "fewest": {"design": "qwen35", "method": "fewest"},
    "superword": {"design": "qwen35", "method": "superword"},
    "sentencepiece": {"method": "sentencepiece"},
}


def trained(folder, vocab_size=900, texts=TRAINING, **options):
    """Train on code and on made-up English, Hindi, Telugu and Japanese, and save in `folder`."""
    file = folder.with_name(f"{folder.name}.txt")
    file.write_text("\n".join(texts), encoding="utf-8")
    special = {} if options.get("method") == "sentencepiece" else {"special_tokens": END}
    tokenizer = mergelab.train(file, vocab_size=vocab_size, threads=1, **special | options)
    tokenizer.save(folder)
    return tokenizer
