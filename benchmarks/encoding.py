"""`mergelab encode` on 100 MB, beside tokenizers 1.x alone, which reads the same text and writes nothing."""

import sys
from functools import partial

from harness import MERGELAB, SCRATCH, THREADS, compare, run_chosen, whole_process
from texts import english, grown_english

# As lines, or as one document in stretches of whole lines. The second gives other ids at a few of its cuts.
TOKENIZERS_ALONE = """import sys, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
with open(sys.argv[2], encoding="utf-8") as file:
    if sys.argv[3] == "lines":
        while text := file.read(1 << 22) + file.readline():
            tokenizer.encode_batch(list(filter(None, text.split("\\n"))), add_special_tokens=False)
    else:
        while any(texts := [file.read(1 << 17) + file.readline() for _ in range(32)]):
            tokenizer.encode_batch(texts, add_special_tokens=False)
"""


def shards() -> None:
    folder, text = SCRATCH / "encoding", grown_english(100)
    tokenizer = folder / "tokenizer" / "tokenizer.json"
    if not tokenizer.exists():
        whole_process([MERGELAB, "train", english(), "--design", "gpt2", "--eos", "</s>", "--out", tokenizer.parent])
    for documents in ("file", "lines"):
        ours = [MERGELAB, "encode", tokenizer, text, "--documents", documents, "--out", folder, "--threads", THREADS]
        alone = [sys.executable, "-c", TOKENIZERS_ALONE, tokenizer, text, documents]
        contenders = {"mergelab encode": partial(whole_process, ours), "tokenizers": partial(whole_process, alone)}
        compare(f"100 MB of English, with --documents {documents}", contenders)


if __name__ == "__main__":
    run_chosen(shards)
