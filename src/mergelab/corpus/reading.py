"""The text of the files that a command or a Python call names, as streams that threads can read at once.

A stream is a run of small files, a compressed file or an archive, some row groups of a parquet file, or a range of
bytes in a large file of text or JSON lines.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

from mergelab.corpus.blocks import TextBlock, TextStream, without_small_blocks
from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.documents import file_blocks, is_one_document, no_text, text_files
from mergelab.corpus.readers.finding import Inputs, Match, check_language_count, files_and_languages, files_to_read
from mergelab.corpus.readers.formats import format_in, why_not_text
from mergelab.corpus.readers.opening import STANDARD_INPUT, OpenFile, is_archive, open_file, open_range
from mergelab.corpus.readers.text import CHARACTER_END, LINE_END, byte_ranges
from mergelab.errors import InputError
from mergelab.languages import spelled_as

SMALLEST_STREAM_BYTES = 2 << 20
LARGEST_STREAM_BYTES = 32 << 20
STREAMS_WANTED = 64  # enough that the last ones leave no thread idle for long

Reader = Callable[[Skipped], Iterator[TextBlock]]  # a stream that counts what it skips


def _whole_files(matches: Sequence[Match], reading: Reading, skipped: Skipped) -> Iterator[TextBlock]:
    for match in matches:
        has_documents = False
        with open_file(match.path) as opened:
            for _, file in text_files(opened, reading, skipped, match.is_named):
                for block in file_blocks(file, format_in(file, reading), reading, skipped):
                    has_documents = True
                    yield block
        if match.is_named and not has_documents:
            raise no_text(opened, reading)


def _byte_range(
    whole: OpenFile, start: int, end: int, kind: str, reading: Reading, skipped: Skipped
) -> Iterator[TextBlock]:
    with open_range(whole, start, end) as file:
        yield from file_blocks(file, kind, reading, skipped)


def _row_groups(path: str, groups: range, reading: Reading, skipped: Skipped) -> Iterator[TextBlock]:
    with open_file(path) as file:
        yield from file_blocks(file, "parquet", reading, skipped, groups)


def _row_group_cuts(file: OpenFile, step: int) -> list[int]:
    from mergelab.corpus.readers.arrow_tables import row_group_sizes

    sizes = row_group_sizes(file)
    cuts, total = [0], 0
    for group, size in enumerate(sizes, 1):
        total += size
        if total >= step or group == len(sizes):
            cuts.append(group)
            total = 0
    return cuts


def _large_file_readers(match: Match, size: int, step: int, reading: Reading) -> list[Reader]:
    with open_file(match.path) as file:
        kind = format_in(file, reading) if file.path and not (is_archive(file) or why_not_text(file)) else None
        if kind == "parquet":
            cuts = _row_group_cuts(file, step)
            return [partial(_row_groups, match.path, range(*pair), reading) for pair in pairwise(cuts)]
    is_whole = is_one_document(str(kind), reading)
    if kind not in ("text", "jsonl") or (is_whole and reading.skip_invalid):
        return [partial(_whole_files, [match], reading)]
    with open_range(file, 0, size) as whole:
        ranges = list(byte_ranges(whole, CHARACTER_END if is_whole else LINE_END, step))
    return [partial(_byte_range, file, start, end, str(kind), reading) for start, end in ranges]


def _is_regular(match: Match) -> bool:
    return match.path != STANDARD_INPUT and Path(match.path).is_file()


def _readers(matches: Sequence[Match], reading: Reading) -> Iterator[Reader]:
    sizes = [Path(match.path).stat().st_size if _is_regular(match) else 0 for match in matches]
    step = min(max(sum(sizes) // STREAMS_WANTED, SMALLEST_STREAM_BYTES), LARGEST_STREAM_BYTES)
    small: list[Match] = []
    total = 0
    for match, size in zip(matches, sizes, strict=True):
        if small and total + size > step // 4:  # they may be compressed
            yield partial(_whole_files, small, reading)
            small, total = [], 0
        if size > step:
            yield from _large_file_readers(match, size, step, reading)
        else:
            small.append(match)
            total += size
    if small:
        yield partial(_whole_files, small, reading)


class _Streams:
    """Streams that report what they skipped once the last has been read, and whose error is that of the first fault."""

    def __init__(self, matches: Sequence[Match], reading: Reading) -> None:
        self.matches, self.readers = matches, list(_readers(matches, reading))
        self.begun: set[int] = set()
        self.unread, self.skipped, self.lock = set(range(len(self.readers))), Skipped(), Lock()

    def _raise_earlier_fault(self, number: int) -> None:
        """Another thread may be on its way to one."""
        with self.lock:
            earlier = sorted(other for other in self.begun & self.unread if other < number)
        if all(map(_is_regular, self.matches)):  # a pipe cannot be read again
            for other in earlier:
                deque(self.readers[other](Skipped()), maxlen=0)

    def stream(self, number: int) -> Iterator[TextBlock]:
        skipped = Skipped()
        with self.lock:
            self.begun.add(number)
        try:
            yield from without_small_blocks(self.readers[number](skipped))
        except InputError:
            self._raise_earlier_fault(number)
            raise
        with self.lock:
            if number in self.unread:
                self.unread.remove(number)
                self.skipped.invalid += skipped.invalid
                self.skipped.passed_over += skipped.passed_over
                if not self.unread:
                    self.skipped.report()


def _streams(matches: Sequence[Match], reading: Reading) -> list[TextStream]:
    streams = _Streams(matches, reading)
    return [partial(streams.stream, number) for number in range(len(streams.readers))]


def text_streams(inputs: Inputs, reading: Reading, rereadable: bool = False) -> list[TextStream]:
    """The text of files, folders, patterns and `-`. To be `rereadable`, what comes through a pipe is kept on disk."""
    matches = [match for _, own in files_to_read(inputs, reading) for match in own]
    if rereadable and not all(map(_is_regular, matches)):
        from mergelab.corpus.store.by_language import scratch_corpus

        return scratch_corpus(dict.fromkeys(matches, "any"), reading)[0].streams()
    return _streams(matches, reading)


def _is_one_language(match: Match, reading: Reading) -> bool:
    """Whether a file's language is known without reading it."""
    if not _is_regular(match) or reading.lang_column:
        return False
    if reading.lang or match.lang:
        return True
    with open_file(match.path) as file:
        return not (is_archive(file) or why_not_text(file)) and format_in(file, reading) == "text"


def streams_by_language(inputs: Inputs, reading: Reading) -> dict[str, list[TextStream]]:
    """Each language's text, which can be read more than once."""
    files = files_and_languages(inputs, reading)
    if not all(_is_one_language(match, reading) for match in files):
        from mergelab.corpus.store.by_language import language_streams, scratch_corpus

        corpus, languages = scratch_corpus(files, reading)
        streams = language_streams(corpus)
        return {lang: streams[lang] for lang in languages}
    check_language_count(len(set(files.values())), reading)
    by_language: defaultdict[str, list[Match]] = defaultdict(list)
    for match, lang in files.items():
        by_language[spelled_as(lang, by_language)].append(match)
    return {lang: _streams(matches, reading) for lang, matches in by_language.items()}
