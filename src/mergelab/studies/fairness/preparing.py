"""Joining and counting one of the fairness study's texts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import unicodedata2

from mergelab.corpus.joined import read_joined, write_joined
from mergelab.corpus.store import Corpus
from mergelab.corpus.text import BLOCK_BYTES, cut_between_pretokens
from mergelab.counting.counter import count_documents
from mergelab.counting.units import count_units
from mergelab.files import PathLike, write_json
from mergelab.studies.fairness.texts import text_path


def _blocks(text: Any, normalization: str | None, place: str) -> Iterator[bytes]:
    blocks = cut_between_pretokens((text[at : at + BLOCK_BYTES] for at in range(0, len(text), BLOCK_BYTES)), place)
    if not normalization:
        return blocks
    return (unicodedata2.normalize(normalization, block.decode()).encode() for block in blocks)


def prepare_text(
    corpus: Corpus,
    folder: PathLike,
    threads: int,
    name: str,
    languages: Sequence[str],
    design: str,
    normalization: str | None,
) -> None:
    """Write each language's text and dictionary, and an index of the topics and units."""
    write_joined(corpus, name, languages, [text_path(folder, lang) for lang in languages])
    units = {}
    for lang in languages:
        text = read_joined(text_path(folder, lang)).data
        dictionary = count_documents(_blocks(text, normalization, f"{name} ({lang})"), design, threads)
        dictionary.save(Path(folder, f"counts/{lang}.npz"))
        units[lang] = count_units(text)
    write_json(Path(folder, "index.json"), {"units": units, "topics": corpus.topics()})
