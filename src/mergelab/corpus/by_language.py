"""Each language's streams from a prepared corpus, without decoding its text once for every language."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile

import numpy as np

from mergelab.corpus.arrays import single, to_arrow, to_numpy
from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.corpus.rows import rows_as_block
from mergelab.corpus.store import Corpus

MOST_DECODINGS = 3  # of a row group, on average. Beyond that it is quicker to sort the text into a scratch file


class _ScratchBlocks:
    """Blocks in an unnamed file."""

    def __init__(self) -> None:
        self.file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def keep(self, block: TextBlock) -> TextStream:
        position = self.file.tell()
        self.file.writelines([block.offsets.data, block.data.data])
        self.file.flush()
        return partial(self._read, position, len(block.offsets), len(block.data), block.continues)

    def _read(self, position: int, offsets: int, size: int, continues: bool) -> Iterator[TextBlock]:
        kept = os.pread(self.file.fileno(), 8 * offsets + size, position)
        yield TextBlock(
            np.frombuffer(kept, np.uint8, size, 8 * offsets), np.frombuffer(kept, np.int64, offsets), continues
        )


def _sorted_into_scratch(corpus: Corpus) -> dict[str, list[TextStream]]:
    scratch = _ScratchBlocks()
    streams: defaultdict[str, list[TextStream]] = defaultdict(list)
    for table in corpus.tables(["lang", "continues", "text"]):
        langs = single(table["lang"])
        codes = to_numpy(langs.indices)
        for code in np.unique(codes):
            block = rows_as_block(table.filter(to_arrow(codes == code)))
            streams[langs.dictionary[code].as_py()].append(scratch.keep(block))
    return dict(streams)


def language_streams(corpus: Corpus) -> dict[str, list[TextStream]]:
    """The languages that the selected rows have, in sorted order, each with its text in corpus order."""
    in_row_groups = [table["lang"].cast("large_string").unique().to_pylist() for table in corpus.tables(["lang"])]
    languages = sorted({lang for present in in_row_groups for lang in present})
    if sum(map(len, in_row_groups)) > MOST_DECODINGS * len(in_row_groups):
        streams = _sorted_into_scratch(corpus)
        return {lang: streams[lang] for lang in languages}
    return {lang: corpus.select(languages=[lang]).streams() for lang in languages}
