"""What shows a reader a tokenizer at work: a sentence in each language to split, and where it runs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import JoinedText
from mergelab.runtimes.support import obstacles, where_it_runs
from mergelab.studies.shared.findings import Example, Readiness
from mergelab.studies.shared.joining_jobs import common_names
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.validation import are_translations

IDEAL_CHARACTERS = 70
MOST_CHARACTERS = 210
LEAST_LETTER_SHARE = 0.8  # with marks and spaces
LINES_SEARCHED = 200
BYTES_SEARCHED = 1 << 18  # of a topic
ENDINGS = ".!?।॥。！？؟۔።"
MARKUP = re.compile(r"[{}<>\[\]|=_#\\/\t]")
SENTENCE = re.compile(rf"[^{ENDINGS}]+[{ENDINGS}]")


def _topic_lines(text: JoinedText, topic: int) -> list[str]:
    start, end = text.starts[topic], text.starts[topic + 1]
    head = bytes(text.data[start : min(end, start + BYTES_SEARCHED)]).decode(errors="ignore")
    return [line.strip() for line in head.split("\n") if line.strip()][:LINES_SEARCHED]


def _is_sentence(line: str) -> bool:
    letters = sum(unicodedata.category(character)[0] in "LMZ" for character in line)
    is_prose = letters >= LEAST_LETTER_SHARE * len(line) and not MARKUP.search(line)
    return is_prose and line[-1] in ENDINGS and len(line) <= MOST_CHARACTERS


def _oddness(lines: Sequence[str]) -> tuple[int, int]:
    """Least for lines that are all sentences, and then for a first one of handy length."""
    return sum(not _is_sentence(line) for line in lines), abs(len(lines[0]) - IDEAL_CHARACTERS)


def _aligned_lines(texts: Sequence[JoinedText]) -> list[tuple[str, ...]]:
    """The first lines side by side, from the topics that have as many lines in every language."""
    names = common_names([text.topics for text in texts])
    numbers = [{topic: number for number, topic in enumerate(topics)} for topics in names]
    rows: list[tuple[str, ...]] = []
    for topic in texts[0].topics[:LINES_SEARCHED]:
        if len(rows) < LINES_SEARCHED and all(topic in number for number in numbers):
            lines = [_topic_lines(text, number[topic]) for text, number in zip(texts, numbers, strict=True)]
            if len(set(map(len, lines))) == 1:
                rows += zip(*lines, strict=True)
    return rows


def _own_sentence(text: JoinedText) -> str:
    """A line that is a sentence, or else a sentence from a paragraph. Code has neither, and gets some line."""
    lines: list[str] = []
    for topic in range(len(text.topics)):
        if len(lines) < LINES_SEARCHED:
            lines += _topic_lines(text, topic)
    if not any(map(_is_sentence, lines)):
        lines += [sentence.strip() for line in lines for sentence in SENTENCE.findall(line)]
    return min(lines, key=lambda line: _oddness([line]), default="")[:MOST_CHARACTERS]


def opening_of(corpus: Corpus) -> JoinedText:
    """The first documents of one language, for a job that has no joined text to choose from."""
    topics: defaultdict[str, bytes] = defaultdict(bytes)
    for topic, text in islice(corpus.rows("topic"), LINES_SEARCHED):
        topics[topic] += text[: max(BYTES_SEARCHED - len(topics[topic]), 0)] + b"\n"
    return JoinedText(b"".join(topics.values()), list(topics), [0, *accumulate(map(len, topics.values()))])


def choose_example(texts: Mapping[str, JoinedText]) -> Example:
    """One sentence and its translations where the texts have them, and otherwise a sentence from each text."""
    rows = _aligned_lines(list(texts.values()))
    columns = [[line.encode() for line in column] for column in zip(*rows, strict=True)]
    handy = [row for row in rows if _is_sentence(row[0]) and max(map(len, row)) <= MOST_CHARACTERS]
    if handy and are_translations(columns):
        return Example(sentences=dict(zip(texts, min(handy, key=_oddness), strict=True)), is_parallel=True)
    return Example(sentences={lang: _own_sentence(text) for lang, text in texts.items()}, is_parallel=False)


def split_example(example: Example, tokenizer: Tokenizer) -> dict[str, list[str]]:
    return {lang: tokenizer.pieces(sentence) for lang, sentence in example.sentences.items()}


def readiness_of(tokenizer: Tokenizer, file: Path) -> Readiness:
    return Readiness(
        runs_in=where_it_runs(tokenizer, file.parent)[0],
        cannot_run_in=list(obstacles(tokenizer, file.parent)),
        has_end_token=tokenizer.eos_id is not None,
    )
