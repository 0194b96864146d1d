"""`mergelab encode` on 100 MB, beside a script that has tokenizers 1.x alone encode the same text."""

import sys
from functools import partial

from harness import MERGELAB, SCRATCH, THREADS, compare, run_chosen, whole_process
from texts import english, grown_english

# It takes lines, or one document in stretches of whole lines. The second gives other ids at a few of its cuts.
TOKENIZERS = """import sys, tokenizers
tokenizer, text, documents, out = sys.argv[1:]
tokenizer = tokenizers.Tokenizer.from_file(tokenizer).compile()

def batches(file):
    if documents == "lines":
        while text := file.read(1 << 22) + file.readline():
            yield list(filter(None, text.split("\\n")))
    while any(texts := [file.read(1 << 17) + file.readline() for _ in range(32)]):
        yield texts

if out:
    import numpy as np
    out = open(out, "wb")
for texts in batches(open(text, encoding="utf-8")):
    encoded = tokenizer.encode_batch(texts, add_special_tokens=False)
    if out:
        np.concatenate([np.from_dlpack(each.ids_dlpack) for each in encoded]).astype(np.uint16).tofile(out)
"""


def shards() -> None:
    folder, text = SCRATCH / "encoding", grown_english(100)
    tokenizer = folder / "tokenizer" / "tokenizer.json"
    if not tokenizer.exists():
        whole_process([MERGELAB, "train", english(), "--design", "gpt2", "--eos", "</s>", "--out", tokenizer.parent])
    for documents in ("file", "lines"):
        ours = [MERGELAB, "encode", tokenizer, text, "--documents", documents, "--out", folder, "--threads", THREADS]
        theirs = [sys.executable, "-c", TOKENIZERS, tokenizer, text, documents]
        contenders = {
            "mergelab encode": partial(whole_process, ours),
            "tokenizers, writing the ids": partial(whole_process, [*theirs, folder / "ids.bin"]),
            "tokenizers, dropping them": partial(whole_process, [*theirs, ""]),
        }
        compare(f"100 MB of English, with --documents {documents}", contenders)


if __name__ == "__main__":
    run_chosen(shards)
