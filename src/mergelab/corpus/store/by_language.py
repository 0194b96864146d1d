"""Each language's text apart, from a prepared corpus or a command's files. It waits in scratch files, not in memory."""

import os
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np

from mergelab.corpus.arrays import single, to_arrow, to_numpy
from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.finding import Inputs, Match, check_language_count, files_and_languages
from mergelab.corpus.readers.labelling import read_source
from mergelab.corpus.store import Corpus, rows_as_block
from mergelab.corpus.store.joined import JoinedText, read_joined, write_joined
from mergelab.corpus.store.writing import write_shard
from mergelab.errors import InputError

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


class _ScratchShard:
    """A path in a scratch folder, which is removed when nothing refers to this any more."""

    def __init__(self) -> None:
        folder = TemporaryDirectory(prefix="mergelab-")
        self.path = f"{folder.name}/text.parquet"
        weakref.finalize(self, folder.cleanup)

    def __fspath__(self) -> str:
        return self.path


def scratch_corpus(files: Mapping[Match, str], reading: Reading) -> tuple[Corpus, list[str]]:
    """Read files, each given with its language, into a corpus. Return it and its languages in their order there."""
    skipped = Skipped()
    files_read: Counter[str] = Counter()
    numbered = {}
    for match, lang in files.items():
        files_read[lang] += 1  # unnamed topics are numbered in their language, so that those of parallel files agree
        numbered[match._replace(name=str(files_read[lang]))] = lang
    shard = _ScratchShard()
    _, sizes = write_shard(read_source(numbered, reading, skipped), shard, compression="none")
    skipped.report()
    if not sizes:
        raise InputError("the files hold no text. Fill them or name others.")
    check_language_count(len(sizes), reading)
    return Corpus(shard), list(sizes)


def read_texts(inputs: Inputs, reading: Reading) -> dict[str, JoinedText]:
    """Each language's text, mapped into memory."""
    corpus, languages = scratch_corpus(files_and_languages(inputs, reading), reading)
    paths = [Path(corpus.path).with_name(f"{number}.txt") for number in range(len(languages))]
    write_joined(corpus, "", languages, paths)
    return {lang: read_joined(path) for lang, path in zip(languages, paths, strict=True)}
