"""Training, validation and test files for comparing methods. A whole article, book or source file is in one of them."""

import gzip
import json
import random
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import DATA, SCRATCH

from mergelab.files import atomic, write_text

PARTS = ["train"] * 8 + ["validation", "test"]  # topics are dealt out in turn, in order of name
Documents = Iterator[tuple[str, str]]  # the topic and text of each


def _records(pattern: str, *topic_keys: str) -> Documents:
    for path in sorted(DATA.glob(pattern)):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                yield " ".join(record[key] for key in topic_keys), record["text"]


def _english() -> Documents:
    yield from _records("wiki_en/*.jsonl.gz", "title")
    yield from _records("books_en/*.jsonl.gz", "book", "section")


def _indic() -> Documents:
    return _records("bible_indic/*.jsonl.gz", "book")


def _japanese() -> Documents:
    yield from _records("ja_text/jsquad_articles.jsonl.gz", "title")
    yield from _records("ja_text/wikipedia_annotated.jsonl.gz", "doc")


def _code() -> Documents:
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted(library.rglob("*.py")):
        name = path.relative_to(library)
        if not {"site-packages", "test", "tests", "idle_test"} & set(name.parts):
            yield str(name), path.read_text(encoding="utf-8", errors="replace")


CORPORA: dict[str, Callable[[], Documents]] = {
    "english": _english,
    "indic": _indic,
    "japanese": _japanese,
    "code": _code,
}


def text_file(corpus: str, part: str) -> Path:
    path = SCRATCH / f"{corpus}-{part}.txt"
    if not path.is_file():
        by_topic = defaultdict(list)
        for topic, text in CORPORA[corpus]():
            by_topic[topic].append(text + "\n")
        topics = [topic for turn, topic in enumerate(sorted(by_topic)) if PARTS[turn % len(PARTS)] == part]
        write_text(path, "".join(text for topic in topics for text in by_topic[topic]))
    return path


def unrepeated_english(megabytes: int) -> Path:
    """Made-up text in which hardly a line occurs twice: the English text, cut into runs of ten words and shuffled."""
    path = SCRATCH / f"unrepeated-english-{megabytes}mb.txt"
    if not path.is_file():
        words = text_file("english", "train").read_bytes().split(b" ")
        runs = [b" ".join(words[start : start + 10]) for start in range(0, len(words), 10)]
        shuffler, left = random.Random(0), megabytes * 10**6
        with atomic(path) as partial, partial.open("wb") as file:
            while True:
                shuffler.shuffle(runs)
                text = b" ".join(runs)
                if len(text) >= left:
                    file.write(text[: text.rfind(b"\n", 0, left) + 1])
                    break
                left -= file.write(text)
    return path
