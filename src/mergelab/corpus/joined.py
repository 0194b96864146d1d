"""A language's text in a split as one string: its documents, in split order, joined by a newline.

Each is a UTF-8 file `LANG.txt`. Beside it, `LANG.json` says where its topics start, and `LANG.npy` its documents.
"""

import mmap
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mergelab.corpus.arrays import to_numpy
from mergelab.corpus.rows import joined_rows, runs_of
from mergelab.corpus.store import Corpus
from mergelab.errors import InputError, listing
from mergelab.files import PathLike, atomic, read_json, write_json


class JoinedText(NamedTuple):
    """Topic `i` is `data[starts[i]:starts[i + 1]]`, with the newline that joins it to the next."""

    data: bytes | mmap.mmap
    topics: list[str]
    starts: list[int]
    document_starts: np.ndarray | None = None  # the same for documents, so it ends with the length of `data`


class _Run(NamedTuple):
    """Consecutive rows of one language and topic, with a newline in front of each document."""

    lang: str
    topic: str
    rank: int
    text: np.ndarray
    newlines: np.ndarray  # where those newlines are in `text`


def read_joined(path: PathLike) -> JoinedText:
    """Map the text into memory, without reading it."""
    with Path(path).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    index = read_json(Path(path).with_suffix(".json"))
    return JoinedText(data, index["topics"], index["starts"], np.load(Path(path).with_suffix(".npy")))


def _runs(corpus: Corpus) -> Iterator[_Run]:
    for table in corpus.tables(["lang", "topic", "continues", "text", *(["rank"] if corpus.split else [])]):
        data, offsets, _ = joined_rows(table)
        continues = to_numpy(table["continues"])
        ranks = to_numpy(table["rank"]) if corpus.split else np.zeros(len(table), int)
        for first, end, lang, topic in runs_of(table, "lang", "topic"):
            newlines = offsets[first:end][~continues[first:end]] - offsets[first]
            yield _Run(lang, topic, int(ranks[first]), data[offsets[first] : offsets[end]], newlines)


def no_text_in(corpus: Corpus, name: str, lang: str) -> InputError:
    """The error for a language that the selected rows lack."""
    present = replace(corpus, languages=None).present_languages()
    place = f"the {corpus.part} split of the corpus" if corpus.part else "the corpus"
    if lang.lower() in map(str.lower, Corpus(corpus.path).present_languages()):
        remedy = "Give it more topics ('documents: lines' makes one of each line of a text file), change the split"
    else:
        remedy = "Add text, correct the code"
    return InputError(
        f"{place} '{name}' has no text in the language '{lang}', only in {listing(present, 30)}. "
        f"{remedy}, or leave the language out."
    )


def write_joined(corpus: Corpus, name: str, languages: Sequence[str], paths: Sequence[PathLike]) -> None:
    """Write each language's text. One pass measures the topics, and a second puts each row in its place.

    Without a split, topics are in the order in which they first appear.
    """
    selection = corpus.select(languages=languages)
    sizes: dict[str, Counter[tuple[int, str]]] = {lang: Counter() for lang in languages}
    for run in _runs(selection):
        sizes[run.lang][run.rank, run.topic] += len(run.text)
    positions: dict[str, dict[str, int]] = {}  # as if the first document had its newline too
    for lang, path in zip(languages, paths, strict=True):
        if not sizes[lang]:
            raise no_text_in(corpus, name, lang)
        order = sorted(sizes[lang], key=lambda rank_and_topic: rank_and_topic[0])
        *starts, end = accumulate((sizes[lang][key] for key in order), initial=0)
        positions[lang] = {topic: start for (_, topic), start in zip(order, starts, strict=True)}
        write_json(Path(path).with_suffix(".json"), {"topics": list(positions[lang]), "starts": [*starts, end - 1]})
    document_starts = {lang: array("q", [sizes[lang].total() - 1]) for lang in languages}
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(path)) for path in paths]
        files = {lang: stack.enter_context(path.open("wb")) for lang, path in zip(languages, partials, strict=True)}
        for lang, topic, _, text, newlines in _runs(selection):
            position = positions[lang][topic]
            positions[lang][topic] += len(text)
            files[lang].seek(max(position - 1, 0))
            files[lang].write((text if position else text[1:]).data)
            document_starts[lang].frombytes((position + newlines).tobytes())
    for lang, path in zip(languages, paths, strict=True):
        with atomic(Path(path).with_suffix(".npy")) as partial:
            np.save(partial, np.sort(np.frombuffer(document_starts[lang], np.int64)))
