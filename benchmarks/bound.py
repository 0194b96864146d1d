"""The bound: its time on each kind of text, and each method's gap."""

import numpy as np
from harness import DATA, MERGELAB, THREADS, run_chosen, whole_process
from heldout_texts import text_file, unrepeated_english

import mergelab
from mergelab.trainers.bound import dual
from mergelab.trainers.bound.edges import LONGEST_WORD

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
    for corpus in ("english", "indic", "japanese", "code"):
        file = text_file(corpus, "train")
        methods = ["bpe", "fewest", "unigram"]
        tokenizers = [mergelab.train(file, vocab_size=VOCAB_SIZE, method=method) for method in methods]
        found = mergelab.bound(file, VOCAB_SIZE, against=tokenizers)
        each = [f"{method} {gap.gap:.2%}" for method, gap in zip(methods, found.tokenizers.values(), strict=True)]
        print(f"{corpus}: {found.bound:,} tokens; {', '.join(each)}", flush=True)


def shortcut() -> None:
    """What the lattices by character lose, on texts that are small enough for those by byte."""
    for file, vocab_size in [(DATA / "bible_indic/ta.jsonl.gz", 16_000), (text_file("japanese", "train"), VOCAB_SIZE)]:
        words = mergelab.count_files(file)
        by_byte, by_character = (dual.fewest_possible_tokens(words, vocab_size, way) for way in (False, True))
        print(f"{file.name}: by character the bound is {1 - by_character / by_byte:.2%} lower", flush=True)


def _rounded_vocabulary(words: mergelab.WordCounts) -> set[bytes]:
    """The candidates that the dual finds likeliest to have a place."""
    places = VOCAB_SIZE - dual.BYTES
    solution = dual.Dual(words, places, dual.last_saving(words, VOCAB_SIZE), False, THREADS)
    for temperature in np.geomspace(dual.FIRST_TEMPERATURE, dual.LAST_TEMPERATURE, dual.FEWEST_ROUNDS):
        solution.improve(temperature)
    lattice, occurrences = solution.lattice, solution.occurrences
    chosen = occurrences.offsets[np.argsort(-solution.tolls.levels)[:places]]
    edges, owners = occurrences.edges[chosen], occurrences.words[chosen]
    starts = np.searchsorted(lattice.first_edges, edges, "right") - 1 - lattice.offsets[owners]
    types = [word for word in words.types() if len(word) <= LONGEST_WORD]
    spans = zip(owners, starts, starts + lattice.lengths[edges], strict=True)
    return {types[word][start:end] for word, start, end in spans}


def rounding() -> None:
    """Validation tokens under that vocabulary, and under `fewest`."""
    training, validation = text_file("english", "train"), text_file("english", "validation")
    vocabulary, tokens = _rounded_vocabulary(mergelab.count_files(training).sorted()), 0
    for word, count in mergelab.count_files(validation).to_counts().items():
        best = [0]
        for end in range(1, len(word) + 1):
            best.append(1 + min(best[at] for at in range(end) if at == end - 1 or word[at:end] in vocabulary))
        tokens += count * best[-1]
    fewest = mergelab.train(training, vocab_size=VOCAB_SIZE, method="fewest").encode(validation.read_text())
    print(f"Rounding the dual takes {tokens / len(fewest) - 1:+.2%} tokens against fewest")


if __name__ == "__main__":
    run_chosen(english, japanese_and_code, indic, large, gaps, shortcut, rounding)
