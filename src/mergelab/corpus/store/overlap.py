"""How much held-out text also occurs, line for line, in the training text, and how much one topic holds.

Each piece of a corpus writes its lines' 64-bit hashes in sorted runs. The runs are then compared a range of hashes at
a time, so neither step holds more than a few million lines.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from mergelab.corpus.arrays import is_among, single, to_block, to_numpy
from mergelab.corpus.blocks import TextBlock, block_of
from mergelab.corpus.scanning import NEWLINE, has_text, hash_each, split_lines
from mergelab.corpus.store import PARTS, Corpus, joined_rows
from mergelab.errors import InputError
from mergelab.files import atomic
from mergelab.limits import MAX_LINE_BYTES
from mergelab.records import HeldoutOverlap, Record, RepeatedLines

LINES_AT_ONCE = 1 << 22
TOPICS_KEPT = 200  # the largest of a run, for each label. Any other holds under 0.5% of that text


class LineHashes(Record):
    """A run is an array of two rows: the hashes, and each line's label times 2^32 plus its bytes."""

    languages: list[str]
    """A line's label is three times its language's place in this list, plus its part's place in `PARTS`."""
    runs: list[str]
    lines: int
    topic_sizes: list[tuple[int, int, int]] = []
    """The label, hash and bytes of the largest held-out topics. A topic may be listed once for each run."""


def _labelled_lines(corpus: Corpus, languages: dict[str, int]) -> Iterator[tuple[TextBlock, np.ndarray]]:
    """Whole lines, with a row for each of its label and its topic's hash.

    The last line of a row group waits for the next, in which it may go on.
    """
    last_line, last_label = np.empty(0, np.uint8), np.zeros((1, 2), np.int64)
    for table in corpus.tables(["lang", "topic", "part", "continues", "text"]):
        langs, (data, offsets, _) = single(table["lang"]), joined_rows(table)
        numbers = np.array([languages.setdefault(lang, len(languages)) for lang in langs.dictionary.to_pylist()])
        row_labels = numbers[to_numpy(langs.indices)] * len(PARTS) + to_numpy(table["part"])
        row_labels = np.column_stack([row_labels, hash_each(to_block(table["topic"])).view(np.int64)])
        newlines = np.flatnonzero(data == NEWLINE)  # each starts a line, in the row where it stands
        labels = np.concatenate([last_label, row_labels[np.searchsorted(offsets, newlines, "right") - 1]])
        if len(newlines):
            yield split_lines(np.concatenate([last_line, data[: newlines[-1] + 1]])), labels[:-1]
            last_line, last_label = data[newlines[-1] + 1 :], labels[-1:]
        elif len(last_line := np.concatenate([last_line, data])) > MAX_LINE_BYTES:
            raise InputError(f"{table['topic'][0]}: a line is longer than {MAX_LINE_BYTES >> 20} MiB. Add line breaks.")
    yield TextBlock(last_line, np.array([0, len(last_line)])), last_label


def _runs(corpus: Corpus, languages: dict[str, int]) -> Iterator[np.ndarray]:
    """Each with the hashes of the lines' topics as a third row."""
    run: list[np.ndarray] = []
    count = 0
    for lines, labelled in _labelled_lines(corpus, languages):
        labels, topics = labelled.T
        described = (labels << 32 | np.diff(lines.offsets)).astype(np.uint64)
        run.append(np.stack([hash_each(lines), described, topics.view(np.uint64)])[:, has_text(lines)])
        if (count := count + run[-1].shape[1]) >= LINES_AT_ONCE:
            yield np.concatenate(run, axis=1)
            run, count = [], 0
    if count:
        yield np.concatenate(run, axis=1)


def _largest_topics(described: np.ndarray, topics: np.ndarray) -> Iterator[tuple[int, int, int]]:
    labels, sizes = described >> 32, described & 0xFFFFFFFF
    for label in np.flatnonzero(np.bincount(labels)).tolist():
        if PARTS[label % len(PARTS)] != "train":
            own = labels == label
            distinct, numbers = np.unique(topics[own], return_inverse=True)
            totals = np.bincount(numbers, sizes[own])
            yield from ((label, int(distinct[i]), int(totals[i])) for i in np.argsort(totals)[-TOPICS_KEPT:])


def hash_lines(corpus: Corpus, index: Path) -> LineHashes:
    """Write the runs of a split corpus beside the file `index`, which is to hold the result."""
    languages: dict[str, int] = {}
    names, lines = [], 0
    topic_sizes: list[tuple[int, int, int]] = []
    for number, run in enumerate(_runs(corpus, languages)):
        names.append(f"{index.stem}-{number}.npy")
        lines += run.shape[1]
        topic_sizes += _largest_topics(*run[1:].view(np.int64))
        with atomic(index.with_name(names[-1])) as partial:
            np.save(partial, np.ascontiguousarray(run[:2, np.argsort(run[0], kind="stable")]))
    return LineHashes(languages=list(languages), runs=names, lines=lines, topic_sizes=topic_sizes)


def _training_runs(index: Path, languages: Sequence[str] | None) -> list[tuple[Path, np.ndarray]]:
    """Each run's file, and for each label whether it is that of training text in one of the `languages`."""
    piece = LineHashes.read(index)
    wanted = {lang.lower() for lang in languages or piece.languages}
    is_wanted = np.array([lang.lower() in wanted and part == "train" for lang in piece.languages for part in PARTS])
    return [(index.with_name(name), is_wanted) for name in piece.runs]


def in_training_text(lines: Sequence[bytes], indexes: Sequence[Path], languages: Sequence[str]) -> set[bytes]:
    """Those of `lines` that the training text has in one of the `languages`, going by its hashes."""
    hashes, is_found = hash_each(block_of(list(lines))), np.zeros(len(lines), bool)
    for path, is_wanted in (run for index in indexes for run in _training_runs(index, languages)):
        run, described = np.load(path)
        is_found |= is_among(hashes, run[is_wanted[described >> 32]])
    return set(compress(lines, is_found))


def _in_range(path: Path, number: int, ranges: int) -> np.ndarray:
    run = np.load(path, mmap_mode="r")
    bounds = [(1 << 64) * edge // ranges for edge in (number, number + 1)]
    first, end = (np.searchsorted(run[0], np.uint64(bound)) if bound < 1 << 64 else None for bound in bounds)
    return np.array(run[:, first:end])


def compare_lines(
    indexes: Sequence[Path], training: Sequence[tuple[Path, Sequence[str] | None]] | None = None
) -> HeldoutOverlap:
    """For each held-out part and language: its lines, and the shares of lines and bytes that training text repeats.

    That is the corpus's own, unless `training` has the indexes of other text, each with the languages that are learned.
    """
    pieces = [LineHashes.read(index) for index in indexes]
    spellings = {lang.lower(): lang for piece in reversed(pieces) for lang in piece.languages}
    places = {lang: place for place, lang in enumerate(spellings)}
    runs = [
        (index.with_name(name), np.array([places[lang.lower()] for lang in piece.languages]))
        for index, piece in zip(indexes, pieces, strict=True)
        for name in piece.runs
    ]
    totals = np.zeros((4, len(places) * len(PARTS)))  # lines, bytes, and those of each that are repeated
    training_runs = [run for index, languages in training or () for run in _training_runs(index, languages)]
    training_lines = sum(LineHashes.read(index).lines for index, _ in training or ())
    ranges = 1 + (sum(piece.lines for piece in pieces) + training_lines) // LINES_AT_ONCE
    for number in range(ranges):
        columns = []
        for path, language_places in runs:
            hashes, described = _in_range(path, number, ranges).view(np.int64)
            languages, parts = np.divmod(described >> 32, len(PARTS))
            columns.append((hashes, language_places[languages] * len(PARTS) + parts, described & 0xFFFFFFFF))
        hashes, labels, sizes = map(np.concatenate, zip(*columns, strict=True))
        trained = [hashes[labels % len(PARTS) == PARTS.index("train")] if training is None else hashes[:0]]
        for path, is_wanted in training_runs:
            others, described = _in_range(path, number, ranges).view(np.int64)
            trained.append(others[is_wanted[described >> 32]])
        is_repeated = is_among(hashes, np.sort(np.concatenate(trained)))
        totals += [
            np.bincount(labels, each, totals.shape[1]) for each in (None, sizes, is_repeated, sizes * is_repeated)
        ]
    topic_sizes: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for piece in pieces:
        for label, topic, topic_size in piece.topic_sizes:
            language, part_number = divmod(label, len(PARTS))
            topic_sizes[PARTS[part_number], piece.languages[language].lower()][topic] += topic_size
    overlap: HeldoutOverlap = {}
    for part in ("test", "validation"):
        for lang in sorted(spellings.values()):
            lines, size, repeated, repeated_size = totals[:, places[lang.lower()] * len(PARTS) + PARTS.index(part)]
            if lines:
                overlap.setdefault(part, {})[lang] = RepeatedLines(
                    lines=int(lines),
                    share_of_lines=round(float(repeated / lines), 4),
                    share_of_bytes=round(float(repeated_size / size), 4),
                    largest_topic_share=round(
                        max(topic_sizes[part, lang.lower()].values(), default=0) / float(size), 2
                    ),
                )
    return overlap
