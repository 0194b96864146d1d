"""What the designs cost in tokens, and how long `mergelab check` takes.

python benchmarks/runtimes.py [designs] [checking]
"""

import gzip
import json
from functools import partial

from harness import DATA, PEERS, SCRATCH, compare, run_chosen, whole_process

import mergelab

VOCAB_SIZE = 32_000
ENGLISH = "wiki_en/articles.jsonl.gz"
CORPORA = (ENGLISH, "bible_indic/hi.jsonl.gz", "bible_indic/te.jsonl.gz", "bible_indic/ml.jsonl.gz")


def designs() -> None:
    """Every tenth document is counted, and the others are trained on."""
    for corpus in CORPORA:
        with gzip.open(DATA / corpus, "rt", encoding="utf-8") as lines:
            documents = [json.loads(line)["text"] for line in lines]
        training = [text for number, text in enumerate(documents) if number % 10 != 9]
        tokens = {}
        for design in ("qwen35", "multilingual", "o200k", "llama3"):
            tokenizer = mergelab.train_bpe(mergelab.count_texts(training, design), VOCAB_SIZE)
            tokens[design] = len(tokenizer.encode_each(documents[9::10]).ids)
        print(corpus, *(f"{design} {count:,}" for design, count in tokens.items()), sep="  ")


def checking() -> None:
    """Put llama.cpp on the PATH to time it too."""
    folder = SCRATCH / "checked"
    mergelab.train([DATA / corpus for corpus in CORPORA], "qwen35", VOCAB_SIZE).save(folder)
    tokenizers = {"32,000 tokens of ours": folder, "GPT-2": "hf:openai-community/gpt2", "o200k_base": "o200k_base"}
    tokenizers["XLM-R"] = "hf:FacebookAI/xlm-roberta-base"
    # A difference is a result here, and not a failure.
    command = ["sh", "-c", '"$@" || test $? = 1', "sh", PEERS, "-c", "from mergelab.cli import main; main()", "check"]
    compare("mergelab check", {name: partial(whole_process, [*command, spec]) for name, spec in tokenizers.items()})


if __name__ == "__main__":
    run_chosen(designs, checking)
