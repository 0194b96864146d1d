"""Counting a joined text without joining it, so that each piece of a corpus is counted alone, and only once.

A pre-token can span the newline between two documents, so the counts depend on the documents' order. But every design
cuts at a space after a word. Between a document's first and last such space lies its middle, whose counts are the same
in any order. The rest is its edges, and only those are joined:

    joined    The cat sat down.\\nIt slept there.
    middles   " cat sat", " slept"
    edges     The down.\\nIt there.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from mergelab.corpus.arrays import to_arrow, to_block, to_numpy, to_strings
from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.corpus.store import Corpus, rows_as_block
from mergelab.corpus.store.by_language import language_streams
from mergelab.corpus.store.writing import HELDOUT_SCHEMA, write_excerpt
from mergelab.counting.units import units_by_span
from mergelab.studies.fairness.texts import save_counts
from mergelab.studies.fairness.word_ends import first_and_last_word_ends


def _take(block: TextBlock, spans: np.ndarray) -> TextBlock:
    """Spans of the documents, numbered three to each: its start, its middle and its end."""
    first, last = first_and_last_word_ends(block)
    offsets = np.append(np.stack([block.offsets[:-1], first, last], axis=1), block.offsets[-1])
    return to_block(to_strings(TextBlock(block.data, offsets)).take(to_arrow(spans)))


def middles_of(block: TextBlock) -> TextBlock:
    return _take(block, np.arange(1, 3 * (len(block.offsets) - 1), 3))


def edges_of(block: TextBlock) -> TextBlock:
    data, offsets, _ = _take(block, np.flatnonzero(np.tile([True, False, True], len(block.offsets) - 1)))
    return TextBlock(data, offsets[::2].copy())


def _rows_of_edges(table: pa.Table) -> pa.Table:
    """The rows of a document in one row group become one, as they do in the streams whose middles are counted."""
    is_first = ~to_numpy(table["continues"])
    is_first[0] = True
    edges = to_strings(edges_of(rows_as_block(table)))
    return table.filter(to_arrow(is_first)).set_column(table.column_names.index("text"), "text", edges)


def write_edges(shard: Path, share: tuple[int, int], split: Path, excerpt: Path) -> None:
    """Of every language, so that the error for one that is missing can name the others."""
    tables = Corpus(shard, split, "train", share=share).tables(HELDOUT_SCHEMA.names)
    write_excerpt(map(_rows_of_edges, tables), excerpt)


def count_middles(
    shard: Path,
    share: tuple[int, int],
    split: Path,
    languages: list[str],
    design: str | None,
    normalization: str | None,
    result: Path,
    threads: int,
) -> dict[str, int]:
    """As `count_shard` does for a joined text."""
    streams = language_streams(Corpus(shard, split, "train", languages, share))
    units: dict[str, list[int]] = {lang: [] for lang in languages}

    def middles(lang: str, stream: TextStream) -> Iterator[TextBlock]:
        for block in map(middles_of, stream()):
            units[lang].append(int(units_by_span(block.data, block.offsets).sum()))
            yield block

    texts = {lang: [partial(middles, lang, stream) for stream in streams.get(lang, [])] for lang in languages}
    save_counts(texts, design, normalization, result, threads)
    return {lang: sum(by_block) for lang, by_block in units.items()}
