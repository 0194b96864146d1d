"""A language's text in a split as one string: its documents, in split order, joined by a newline.

Each is a UTF-8 file `LANG.txt`. Beside it, `LANG.json` says where its topics start, and `LANG.npy` its documents.
"""

import json
import mmap
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate, groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from mergelab.corpus.arrays import to_block, to_numpy
from mergelab.corpus.rows import joined_rows, runs_of
from mergelab.corpus.store import Corpus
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
    if lang.lower() in map(str.lower, Corpus(corpus.path).present_languages()):
        remedy = "Give it more topics ('documents: lines' makes one of each line of a text file), change the split"
    else:
        remedy = "Add text, correct the code"
    return InputError(
        f"{place} '{name}' has no text in the language '{lang}', only in {listing(present, 30)}. "
        f"{remedy}, or leave the language out."
    )


def _topic_sizes(corpus: Corpus) -> defaultdict[str, dict[str, int]]:
    """Each language's topics in order, with their bytes if each document has a newline in front."""
    sizes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    ranks: dict[str, int] = {}
    for table in corpus.tables(["lang", "topic", "continues", "text", *(["rank"] if corpus.split else [])]):
        offsets = to_block(table["text"]).offsets + np.concatenate([[0], np.cumsum(~to_numpy(table["continues"]))])
        positions = offsets.tolist()
        for first, end, lang, topic in runs_of(table, "lang", "topic"):
            sizes[lang][topic] = sizes[lang].get(topic, 0) + positions[end] - positions[first]
        if corpus.split:
            ranks.update((topic, rank) for _, _, topic, rank in runs_of(table, "topic", "rank"))
    for lang, own in sizes.items() if ranks else ():
        sizes[lang] = {topic: own[topic] for topic in sorted(own, key=ranks.__getitem__)}
    return sizes


def _place_rows(
    table: pa.Table, positions: Mapping[str, dict[str, int]], files: Mapping[str, IO[bytes]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Write rows where their topics have got to, and give where their documents start.

    `positions` count the newline in front of a language's first document, which is not written.
    """
    data, offsets, _ = joined_rows(table)
    starts, starts_document = offsets.tolist(), ~to_numpy(table["continues"])

    def shifted_runs() -> Iterator[tuple[tuple[str, int], int, int]]:
        for first, end, lang, topic in runs_of(table, "lang", "topic"):
            shift = positions[lang][topic] - starts[first]
            positions[lang][topic] = starts[end] + shift
            yield (lang, shift), first, end

    for (lang, shift), group in groupby(shifted_runs(), itemgetter(0)):  # runs that stay together are one write
        runs = list(group)
        first, end = runs[0][1], runs[-1][2]
        start = max(starts[first], 1 - shift)
        files[lang].seek(start + shift - 1)
        files[lang].write(data[start : starts[end]].data)
        yield lang, offsets[first:end][starts_document[first:end]] + shift


def write_joined(corpus: Corpus, name: str, languages: Sequence[str], paths: Sequence[PathLike]) -> None:
    """Write each language's text. One pass measures the topics, and a second puts each row in its place.

    Without a split, topics are in the order in which they first appear.
    """
    selection = corpus.select(languages=languages)
    sizes = _topic_sizes(selection)
    positions, document_starts = {}, {}
    for lang, path in zip(languages, paths, strict=True):
        if not sizes[lang]:
            raise no_text_in(corpus, name, lang)
        *starts, end = accumulate(sizes[lang].values(), initial=0)
        positions[lang] = dict(zip(sizes[lang], starts, strict=True))
        document_starts[lang] = array("q", [end - 1])
        index = {"topics": list(sizes[lang]), "starts": [*starts, end - 1]}
        write_text(Path(path).with_suffix(".json"), json.dumps(index))  # indenting is slow
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(path)) for path in paths]
        files = {lang: stack.enter_context(path.open("wb")) for lang, path in zip(languages, partials, strict=True)}
        for table in selection.tables(["lang", "topic", "continues", "text"]):
            for lang, starts_found in _place_rows(table, positions, files):
                document_starts[lang].frombytes(starts_found.tobytes())
    for lang, path in zip(languages, paths, strict=True):
        with atomic(Path(path).with_suffix(".npy")) as partial:
            np.save(partial, np.sort(np.frombuffer(document_starts[lang], np.int64)))
