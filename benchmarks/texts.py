"""The benchmarks' input files, made once from the real corpora."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from harness import DATA, SCRATCH

from mergelab.corpus.sources import Reading, read_files
from mergelab.files import atomic


def _made(name: str, blocks: Iterable[bytes]) -> Path:
    path = SCRATCH / f"{name}.txt"
    if not path.is_file():
        with atomic(path) as partial, partial.open("wb") as file:
            file.writelines(blocks)
    return path


def _documents(*patterns: str) -> Iterator[bytes]:
    for piece in read_files([path for pattern in patterns for path in sorted(DATA.glob(pattern))], Reading()):
        yield piece.text + b"\n" * (not piece.continues)


def english() -> Path:
    return _made("english", _documents("wiki_en/*.gz", "books_en/*.gz"))


def indic(lang: str = "*") -> Path:
    return _made(f"bible-{lang.replace('*', 'all')}", _documents(f"bible_indic/{lang}.jsonl.gz"))


def japanese() -> Path:
    return _made("japanese", _documents("ja_text/*.gz"))


def grown_english(megabytes: int) -> Path:
    """English whose vocabulary keeps growing, roughly as the square root of its size.

    The real text is repeated. In repeat `k`, each word that occurs only once is, with probability 0.7 / sqrt(k),
    replaced by a coinage: its own first half joined to the second half of a random word.
    """

    def repeats() -> Iterator[bytes]:
        text = english().read_bytes()
        types, running, counts = np.unique(np.array(text.split(b" "), object), return_inverse=True, return_counts=True)
        rare, random = np.flatnonzero(counts[running] == 1), np.random.default_rng(0)
        left, repeat = megabytes * 10**6, 0
        while len(text) < left:
            yield text
            left, repeat = left - len(text), repeat + 1
            words = types[running]
            coined = rare[random.random(len(rare)) < 0.7 / repeat**0.5]
            for place, other in zip(coined.tolist(), random.choice(types, len(coined)), strict=True):
                halves = words[place][: len(words[place]) // 2] + other[len(other) // 2 :]
                words[place] = halves.decode(errors="ignore").encode()
            text = b" ".join(words.tolist())
        yield text[: text.rfind(b"\n", 0, left) + 1]

    return _made(f"english-{megabytes}mb", repeats())
