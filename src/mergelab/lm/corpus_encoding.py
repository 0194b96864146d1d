"""The job that encodes a part of a corpus for our own models."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.blocks import block_of
from mergelab.corpus.store import Corpus
from mergelab.files import atomic
from mergelab.lm.encoding import all_blocks, write_encoded
from mergelab.lm.tokens import ID_BYTES, LABELS, IdLayout
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer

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


def encode_corpus(
    tokenizer: Path, corpus: Path, split: Path, part: str, languages: list[str] | None, documents: str, index: Path
) -> None:
    """Write the token file whose `index` is given. `documents` is `whole` or `lines`."""
    loaded, text, folder = load_tokenizer(tokenizer), Corpus(corpus, split, part, languages), index.parent
    layout = model_layout(loaded)
    _write_id_bytes(loaded, layout, folder / ID_BYTES)
    if documents == "lines":
        blocks = (block_of(batch.lines) for batch in text.line_batches())
        write_encoded(loaded, blocks, folder, layout)
    else:
        _write_labels(text, folder / LABELS)
        write_encoded(loaded, all_blocks(text.streams()), folder, layout)
