"""A language's text in a split as one string: its documents, in split order, joined by a newline.

Each is a UTF-8 file `LANG.txt`. Beside it, `LANG.json` says where its topics start, and `LANG.npy` its documents.
"""

import json
import mmap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mergelab.corpus.arrays import single, strings_of, to_arrow, to_block, to_numpy
from mergelab.corpus.store import Corpus, joined_rows, run_bounds
from mergelab.errors import InputError, listing
from mergelab.files import PathLike, atomic, read_json, write_text


class JoinedText(NamedTuple):
    """Topic `i` is `data[starts[i]:starts[i + 1]]`, with the newline that joins it to the next."""

    data: bytes | mmap.mmap
    topics: list[str]
    starts: list[int]
    document_starts: np.ndarray | None = None  # the same for documents, so it ends with the length of `data`


def read_joined(path: PathLike) -> JoinedText:
    """Map the text into memory, without reading it."""
    with Path(path).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    index = read_json(Path(path).with_suffix(".json"))
    return JoinedText(data, index["topics"], index["starts"], np.load(Path(path).with_suffix(".npy")))


def no_text_in(corpus: Corpus, name: str, lang: str) -> InputError:
    """The error for a language that the selected rows lack."""
    present = replace(corpus, languages=None).present_languages()
    place = f"the {corpus.part} split of the corpus" if corpus.part else "the corpus"
    if lang.lower() in map(str.lower, corpus.spellings or Corpus(corpus.path).present_languages()):
        remedy = "Give it more topics ('documents: lines' makes one of each line of a text file), change the split"
    else:
        remedy = "Add text, correct the code"
    return InputError(
        f"{place} '{name}' has no text in the language '{lang}', only in {listing(present, 30)}. "
        f"{remedy}, or leave the language out."
    )


class Runs(NamedTuple):
    """The runs of rows that have one language and one topic, in corpus order."""

    languages: np.ndarray  # places in the list of languages
    topics: pa.Array
    ranks: np.ndarray  # of their topics in the split, or else 0
    sizes: np.ndarray  # in bytes, if each document has a newline in front


def _read_runs(corpus: Corpus, languages: Sequence[str]) -> Runs:
    numbers, ranks, sizes = ([np.empty(0, np.int64)] for _ in range(3))
    topics = []
    for table in corpus.tables(["lang", "topic", "continues", "text", *(["rank"] if corpus.split else [])]):
        bounds = run_bounds(table, "lang", "topic")
        firsts = table.drop_columns("text").take(to_arrow(bounds[:-1]))
        numbers.append(to_numpy(pc.index_in(firsts["lang"].cast(pa.large_string()), strings_of(languages))))
        topics.append(single(firsts["topic"]))
        ranks.append(to_numpy(firsts["rank"]) if corpus.split else np.zeros(len(firsts), np.int64))
        offsets = to_block(table["text"]).offsets + np.concatenate([[0], np.cumsum(~to_numpy(table["continues"]))])
        sizes.append(np.diff(offsets[bounds]))
    all_topics = single(pa.chunked_array(topics, pa.large_string()))
    return Runs(np.concatenate(numbers), all_topics, np.concatenate(ranks), np.concatenate(sizes))


def _lay_out(runs: Runs, own: np.ndarray, positions: np.ndarray, index: Path) -> None:
    """Set the `positions` of one language's `own` runs, and write where its topics start.

    Positions count the newline in front of a language's first document, which is not written.
    """
    topics = runs.topics.take(to_arrow(own)).dictionary_encode()  # numbered as they first appear
    order = np.lexsort((to_numpy(topics.indices), runs.ranks[own]))
    ends = np.cumsum(runs.sizes[own[order]])
    positions[own[order]] = ends - runs.sizes[own[order]]
    firsts = order[np.diff(to_numpy(topics.indices)[order], prepend=-1) != 0]
    names = topics.take(to_arrow(firsts)).dictionary_decode().to_pylist()
    starts = [*positions[own[firsts]].tolist(), int(ends[-1]) - 1]
    write_text(index, json.dumps({"topics": names, "starts": starts}))  # indenting is slow


def _place_rows(
    table: pa.Table, bounds: np.ndarray, positions: np.ndarray, languages: np.ndarray, files: Sequence[IO[bytes]]
) -> Iterator[tuple[int, np.ndarray]]:
    """Write each run at its position in its language's file, and give where each language's documents start."""
    data, offsets, _ = joined_rows(table)
    shifts = positions - offsets[bounds[:-1]]
    # Runs that stay together are one write.
    firsts = np.flatnonzero(np.append(True, np.diff(shifts) | np.diff(languages)))
    spans = pairwise(offsets[bounds[np.append(firsts, len(shifts))]].tolist())
    text = data.data
    for language, shift, (start, end) in zip(languages[firsts].tolist(), shifts[firsts].tolist(), spans, strict=True):
        first_written = max(start, 1 - shift)
        files[language].seek(first_written + shift - 1)
        files[language].write(text[first_written:end])
    first_rows = np.flatnonzero(~to_numpy(table["continues"]))
    run_of_document = np.searchsorted(bounds, first_rows, "right") - 1
    starts = offsets[first_rows] + shifts[run_of_document]
    for language in set(languages[firsts].tolist()):
        yield language, starts[languages[run_of_document] == language]


def write_joined(corpus: Corpus, name: str, languages: Sequence[str], paths: Sequence[PathLike]) -> None:
    """Write each language's text. One pass measures the topics, and a second puts each row in its place.

    Without a split, topics are in the order in which they first appear.
    """
    selection = corpus.select(languages=languages)
    runs = _read_runs(selection, languages)
    positions = np.empty(len(runs.sizes), np.int64)
    document_starts = []
    for number, (lang, path) in enumerate(zip(languages, paths, strict=True)):
        if not len(own := np.flatnonzero(runs.languages == number)):
            raise no_text_in(corpus, name, lang)
        _lay_out(runs, own, positions, Path(path).with_suffix(".json"))
        document_starts.append([np.array([runs.sizes[own].sum() - 1])])
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(path)) for path in paths]
        files = [stack.enter_context(partial.open("wb")) for partial in partials]
        placed = 0
        for table in selection.tables(["lang", "topic", "continues", "text"]):
            bounds = run_bounds(table, "lang", "topic")
            these = slice(placed, placed + len(bounds) - 1)
            for number, starts in _place_rows(table, bounds, positions[these], runs.languages[these], files):
                document_starts[number].append(starts)
            placed = these.stop
    for found, path in zip(document_starts, paths, strict=True):
        with atomic(Path(path).with_suffix(".npy")) as partial:
            np.save(partial, np.sort(np.concatenate(found)))
