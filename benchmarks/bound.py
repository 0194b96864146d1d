"""The bound: its time on each kind of text, and each method's gap."""

from harness import DATA, MERGELAB, THREADS, run_chosen, whole_process
from heldout_texts import text_file, unrepeated_english

import mergelab

VOCAB_SIZE = 32_000
ENGLISH = [DATA / "wiki_en/articles.jsonl.gz", DATA / "books_en/sections.jsonl.gz"]


def _time(name: str, files: list, vocab_size: int = VOCAB_SIZE, *options: str) -> None:
    timing = whole_process([MERGELAB, "bound", *files, "--vocab-size", vocab_size, "--threads", THREADS, *options])
    print(f"{name}, {vocab_size:,} tokens: {timing.seconds:.1f} s, {timing.peak_mb:.0f} MB", flush=True)


def english() -> None:
    for vocab_size in (8000, VOCAB_SIZE):
        _time("English under gpt2", ENGLISH, vocab_size, "--design", "gpt2")


def japanese_and_code() -> None:
    for corpus in ("japanese", "code"):
        _time(corpus, [text_file(corpus, "train")])


def indic() -> None:
    _time("bible_indic", [DATA / "bible_indic/*.jsonl.gz"])


def large() -> None:
    _time("500 MB of shuffled English", [unrepeated_english(500)])


def gaps() -> None:
    """On the training text, under the default pattern."""
    for corpus in ("english", "japanese", "code"):
        file = text_file(corpus, "train")
        methods = ["bpe", "fewest", "unigram"]
        tokenizers = [mergelab.train(file, vocab_size=VOCAB_SIZE, method=method) for method in methods]
        found = mergelab.bound(file, VOCAB_SIZE, against=tokenizers)
        each = [f"{method} {gap.gap:.2%}" for method, gap in zip(methods, found.tokenizers.values(), strict=True)]
        print(f"{corpus}: {found.bound:,} tokens; {', '.join(each)}", flush=True)


if __name__ == "__main__":
    run_chosen(english, japanese_and_code, indic, large, gaps)
