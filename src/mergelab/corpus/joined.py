"""A language's text in a split as one string: its documents, in split order, joined by a newline.

Each is a UTF-8 file `LANG.txt`, with `LANG.json` beside it to say where its topics start.
"""

import mmap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mergelab.corpus.text import joinable
from mergelab.errors import InputError, listing
from mergelab.files import PathLike, atomic, read_json, write_json

if TYPE_CHECKING:
    from mergelab.corpus.store import Corpus


class JoinedText(NamedTuple):
    """Topic `i` is `data[starts[i]:starts[i + 1]]`, with the newline that joins it to the next."""

    data: bytes | mmap.mmap
    topics: list[str]
    starts: list[int]


def read_joined(path: PathLike) -> JoinedText:
    """Map the text into memory, without reading it."""
    with Path(path).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return JoinedText(data, **read_json(Path(path).with_suffix(".json")))


def _rows(corpus: "Corpus") -> Iterator[tuple[str, int, str, bytes]]:
    """The language, rank, topic and text of each row, with a newline in front of each document."""
    for lang, rank, topic, continues, piece in corpus.rows("lang", "rank", "topic", "continues"):
        yield lang, rank, topic, joinable(piece, continues)


def write_joined(corpus: "Corpus", name: str, languages: Sequence[str], paths: Sequence[PathLike]) -> None:
    """Write each language's text. One pass measures the topics, and a second puts each row in its place."""
    selection = corpus.select(languages=languages)
    sizes: dict[str, Counter[tuple[int, str]]] = {lang: Counter() for lang in languages}
    for lang, rank, topic, text in _rows(selection):
        sizes[lang][rank, topic] += len(text)
    positions = {}
    for lang, path in zip(languages, paths, strict=True):
        if not sizes[lang]:
            present = {code for table in corpus.tables(["lang"]) for code in table["lang"].to_pylist()}
            place = f"the {corpus.part} split of the corpus" if corpus.part else "the corpus"
            raise InputError(
                f"{place} '{name}' has no text in the language '{lang}', only in {listing(sorted(present), 30)}. "
                "Add text, change the split, or leave the language out."
            )
        starts, topics = [0], []
        for rank, topic in sorted(sizes[lang], key=itemgetter(0)):
            topics.append(topic)
            positions[lang, rank] = starts[-1] - 1  # the first document has no newline in front
            starts.append(starts[-1] + sizes[lang][rank, topic])
        starts[-1] -= 1
        write_json(Path(path).with_suffix(".json"), {"topics": topics, "starts": starts})
    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(path)) for path in paths]
        files = {lang: stack.enter_context(path.open("wb")) for lang, path in zip(languages, partials, strict=True)}
        for lang, rank, _, text in _rows(selection):
            position = positions[lang, rank]
            positions[lang, rank] += len(text)
            files[lang].seek(max(position, 0))
            files[lang].write(text[1:] if position < 0 else text)
