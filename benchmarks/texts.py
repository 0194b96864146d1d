"""The benchmarks' input files, made once from the real corpora."""

import json
import sysconfig
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from harness import DATA, SCRATCH

from mergelab.corpus.blocks import whole_documents
from mergelab.corpus.options import Reading
from mergelab.corpus.reading import text_streams
from mergelab.files import atomic

DOCUMENT_CHARACTERS = 4000


def _made(name: str, blocks: Iterable[bytes], suffix: str = ".txt") -> Path:
    path = SCRATCH / f"{name}{suffix}"
    if not path.is_file():
        with atomic(path) as partial, partial.open("wb") as file:
            file.writelines(blocks)
    return path


def _documents(*patterns: str) -> Iterator[bytes]:
    files = [path for pattern in patterns for path in sorted(DATA.glob(pattern))]
    for document in whole_documents(text_streams(files, Reading())):
        yield document + b"\n"


def english() -> Path:
    return _made("english", _documents("wiki_en/*.gz", "books_en/*.gz"))


def indic(lang: str = "*") -> Path:
    return _made(f"bible-{lang.replace('*', 'all')}", _documents(f"bible_indic/{lang}.jsonl.gz"))


def japanese() -> Path:
    return _made("japanese", _documents("ja_text/*.gz"))


def code(megabytes: int) -> Path:
    """The Python source of the installed packages."""

    def sources() -> Iterator[bytes]:
        left = megabytes * 10**6
        for path in sorted(Path(sysconfig.get_path("purelib")).rglob("*.py")):
            source = path.read_text(encoding="utf-8", errors="ignore").encode()
            yield source
            if (left := left - len(source)) <= 0:
                return

    return _made(f"code-{megabytes}mb", sources())


def grown_english(megabytes: int, many_words: bool = False) -> Path:
    """English whose vocabulary keeps growing, roughly as the square root of its size.

    The real text is repeated. In repeat `k`, each word that occurs only once is, with probability 0.7 / sqrt(k),
    replaced by a coinage: its own first half joined to the second half of a random word. For `many_words`, so is
    every word that occurs up to three times, in every repeat.
    """

    def repeats() -> Iterator[bytes]:
        text = english().read_bytes()
        types, running, counts = np.unique(np.array(text.split(b" "), object), return_inverse=True, return_counts=True)
        rare, random = np.flatnonzero(counts[running] <= (3 if many_words else 1)), np.random.default_rng(0)
        left, repeat = megabytes * 10**6, 0
        while len(text) < left:
            yield text
            left, repeat = left - len(text), repeat + 1
            words = types[running]
            coined = rare if many_words else rare[random.random(len(rare)) < 0.7 / repeat**0.5]
            for place, other in zip(coined.tolist(), random.choice(types, len(coined)), strict=True):
                halves = words[place][: len(words[place]) // 2] + other[len(other) // 2 :]
                words[place] = halves.decode(errors="ignore").encode()
            text = b" ".join(words.tolist())
        yield text[: text.rfind(b"\n", 0, left) + 1]

    return _made(f"{'many-words' if many_words else 'english'}-{megabytes}mb", repeats())


def spliced_japanese(megabytes: int) -> Path:
    """Random stretches of 4 to 12 characters of the real text, end to end. Plain repeats would repeat its clauses."""

    def batches() -> Iterator[bytes]:
        text, random = japanese().read_text(encoding="utf-8"), np.random.default_rng(0)
        left = megabytes * 10**6
        while left > 0:
            starts, lengths = random.integers(len(text), size=10_000), random.integers(4, 13, 10_000)
            batch = "".join(
                text[start : start + length] for start, length in zip(starts, lengths, strict=True)
            ).encode()
            left -= len(batch)
            yield batch

    return _made(f"japanese-{megabytes}mb", batches())


def json_lines(text: Path, megabytes: int) -> Path:
    """Records of some whole lines each. The text is repeated if it is too short."""

    def records() -> Iterator[bytes]:
        left = megabytes * 10**6
        for path in cycle([text]):
            with path.open(encoding="utf-8") as file:
                while document := file.read(DOCUMENT_CHARACTERS) + file.readline():
                    record = json.dumps({"id": left, "text": document}, ensure_ascii=False).encode() + b"\n"
                    yield record
                    if (left := left - len(record)) <= 0:
                        return

    return _made(f"{text.stem}-as-{megabytes}mb", records(), ".jsonl")
