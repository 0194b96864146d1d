"""The jobs that encode a part of a corpus for our own models: whole, or each piece apart and then end to end."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.blocks import TextBlock, block_of
from mergelab.corpus.store import Corpus
from mergelab.files import atomic
from mergelab.lm.encoding import all_blocks, write_encoded
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import ID_BYTES, LABELS, IdLayout, array_path
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer

TOKENS_AT_ONCE = 1 << 22
LABEL_SCHEMA = pa.schema({"lang": pa.large_string(), "topic": pa.large_string()})


def model_layout(tokenizer: Tokenizer) -> IdLayout:
    """A tokenizer that lacks `bos` or `eos` gets two more ids for them."""
    if tokenizer.bos_id is None or tokenizer.eos_id is None:
        return IdLayout(len(tokenizer) + 2, len(tokenizer), len(tokenizer) + 1)
    return IdLayout(len(tokenizer), tokenizer.bos_id, tokenizer.eos_id)


def _write_id_bytes(tokenizer: Tokenizer, layout: IdLayout, path: Path) -> None:
    sizes = np.zeros(layout.vocab_size, np.int32)
    sizes[: len(tokenizer.table.kinds)] = np.diff(tokenizer.table.offsets)
    sizes[np.array([layout.bos, layout.eos])] = 0
    with atomic(path) as partial:
        np.save(partial, sizes)


def _write_labels(corpus: Corpus, path: Path) -> None:
    with atomic(path) as partial, pq.ParquetWriter(partial, LABEL_SCHEMA) as writer:
        for rows in corpus.tables(["lang", "topic", "continues"]):
            writer.write_table(rows.filter(pc.invert(rows["continues"])).select(LABEL_SCHEMA.names).cast(LABEL_SCHEMA))


def _blocks(text: Corpus, documents: str) -> Iterator[TextBlock]:
    """`documents` is `whole` or `lines`."""
    if documents == "lines":
        return (block_of(batch.lines) for batch in text.line_batches())
    return all_blocks(text.streams())


def encode_piece(
    tokenizer: Path,
    shard: Path,
    share: tuple[int, int],
    split: Path | None,
    languages: list[str] | None,
    documents: str,
    index: Path,
) -> None:
    """Write the ids of a piece's training text, without `bos` and `eos`."""
    loaded, text = load_tokenizer(tokenizer), Corpus(shard, split, "train" if split else None, languages, share)
    write_encoded(loaded, _blocks(text, documents), index.parent, IdLayout(len(loaded), None, None))


def _stored_batches(folder: Path) -> Iterator[EncodedBatch]:
    """What `encode_piece` wrote, in runs of whole documents. Each is mapped anew, so that its pages are let go."""
    offsets, sizes = (np.load(array_path(folder, array, 0)) for array in ("offsets", "bytes"))
    firsts = np.searchsorted(offsets[:-1], range(0, offsets[-1] + 1, TOKENS_AT_ONCE)).tolist()
    for first, last in pairwise(sorted({*firsts, len(sizes)})):
        ids = np.load(array_path(folder, "tokens", 0), mmap_mode="r")[offsets[first] : offsets[last]]
        yield EncodedBatch(ids, offsets[first + 1 : last + 1] - offsets[first], sizes[first:last])


def encode_corpus(
    tokenizer: Path,
    corpus: Path,
    split: Path,
    part: str,
    languages: list[str] | None,
    documents: str,
    index: Path,
    pieces: Sequence[Path] = (),
) -> None:
    """Write the token file whose `index` is given. If the part's `pieces` are given, they are only copied into it."""
    loaded, text, folder = load_tokenizer(tokenizer), Corpus(corpus, split, part, languages), index.parent
    layout = model_layout(loaded)
    _write_id_bytes(loaded, layout, folder / ID_BYTES)
    if documents == "whole":
        _write_labels(text, folder / LABELS)
    if pieces:
        write_shards((batch for piece in pieces for batch in _stored_batches(piece.parent)), folder, layout)
    else:
        write_encoded(loaded, _blocks(text, documents), folder, layout)
