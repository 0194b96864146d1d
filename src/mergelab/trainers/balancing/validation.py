"""The text on which fits are compared: validation lines that the training text does not have.

A line that was trained on is cheaper than new text, most of all in a small language, whose cost it would hide.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, groupby
from math import ceil
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mergelab.corpus.readers.text import lines_by_block
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.overlap import in_training_text
from mergelab.errors import InputError, listing

LEAST_CORRELATION = 0.5  # translated sentences have about 0.9, and unrelated ones 0
LEAST_LINES = 10  # fewer could correlate by chance
SAMPLE_BYTES = 4 << 20  # of each language, which bounds the time and memory that comparing fits takes

JudgedPart = Literal["validation", "train"]


class Line(NamedTuple):
    document: int  # its number
    text: bytes  # not blank
    end: bytes = b""  # the line end and any blank lines that follow it in the document


class ValidationText(NamedTuple):
    lines: dict[str, list[Line]]  # by language, in the order of the training text's languages
    not_parallel_because: str | None  # None where line `i` says the same in every language
    part: JudgedPart = "validation"

    def documents(self, lang: str) -> list[bytes]:
        """The documents, less the lines that are left out."""
        by_document = groupby(self.lines[lang], attrgetter("document"))
        return [b"".join(line.text + line.end for line in lines) for _, lines in by_document]


def are_translations(texts: Sequence[Sequence[bytes]]) -> bool:
    """Whether several texts, each a list of lines, say the same line for line.

    A long sentence has a long translation, so the lengths of each text's lines must follow those of the first text.
    """
    if len(texts) < 2 or len({len(lines) for lines in texts}) > 1 or len(texts[0]) < LEAST_LINES:
        return False
    lengths = np.log1p([list(map(len, lines)) for lines in texts])
    if not np.ptp(lengths, axis=1).all():
        return False
    return bool(np.corrcoef(lengths)[0].min() >= LEAST_CORRELATION)


def _lines_of(number: int, blocks: Iterable[tuple[str, bytes]]) -> Iterator[Line]:
    """Of one document."""
    text, blanks = b"", [b""]
    for line in chain.from_iterable(lines_by_block(chain(blocks, [("", b"\n")]))):
        if not line.strip():
            blanks.append(line)
            continue
        if text:
            yield Line(number, text, b"\n".join(blanks) + b"\n")
        text, blanks = line, [b""]
    if text:
        yield Line(number, text, b"\n".join(blanks))


def _lines(corpus: Corpus) -> Iterator[tuple[str, str, Line]]:
    """Each line that is not blank, with its language and topic."""

    def numbered_rows() -> Iterator[tuple[int, str, str, bytes]]:
        number = 0
        for lang, topic, continues, text in corpus.rows("lang", "topic", "continues"):
            number += not continues
            yield number, lang, topic, text

    for (number, lang, topic), rows in groupby(numbered_rows(), itemgetter(0, 1, 2)):
        yield from ((lang, topic, line) for line in _lines_of(number, (row[2:] for row in rows)))


def _why_not_parallel(shapes: Mapping[str, tuple[int, ...]], sample: Mapping[str, list[Line]]) -> str | None:
    """A language's shape is its number of lines in each topic."""
    ((commonest, sharing),) = Counter(shapes.values()).most_common(1)
    if len(shapes) == 1:
        return "there is one language"
    if sharing == 1:
        return "no two languages have the same number of lines in each topic"
    if others := [lang for lang, shape in shapes.items() if shape != commonest]:
        return f"{listing(others)} {'has' if len(others) == 1 else 'have'} other topics or lines than the rest"
    if min(map(len, sample.values())) < LEAST_LINES:
        return f"fewer than {LEAST_LINES} lines cannot show that it is"
    if not are_translations([[line.text for line in lines] for lines in sample.values()]):
        return "the lengths of the languages' lines do not go together as those of translations do"
    return None


def _sample(corpus: Corpus, languages: Sequence[str]) -> ValidationText:
    """Every `n`th line of each language."""
    lines_by_topic: dict[str, Counter[str]] = {lang: Counter() for lang in languages}
    sizes: Counter[str] = Counter()
    for lang, topic, line in _lines(corpus):
        lines_by_topic[lang][topic] += 1
        sizes[lang] += len(line.text)
    # Topics are matched by their sorted order, since those of `documents: lines` are named after each language's file.
    shapes = {lang: tuple(counts[topic] for topic in sorted(counts)) for lang, counts in lines_by_topic.items()}
    same_shape = len(set(shapes.values())) == 1
    largest = max(sizes.values(), default=0)
    steps = {lang: ceil((largest if same_shape else sizes[lang]) / SAMPLE_BYTES) for lang in languages}

    # Lines are numbered through the topics in sorted order, so that translations get the same number.
    numbers: dict[tuple[str, str], int] = {}
    for lang, counts in lines_by_topic.items():
        topics = sorted(counts)
        firsts = accumulate((counts[topic] for topic in topics), initial=0)
        numbers |= {(lang, topic): first for topic, first in zip(topics, firsts, strict=False)}
    taken: dict[str, dict[int, Line]] = {lang: {} for lang in languages}
    for lang, topic, line in _lines(corpus):
        if numbers[lang, topic] % steps[lang] == 0:
            taken[lang][numbers[lang, topic]] = line
        numbers[lang, topic] += 1
    sample = {lang: [lines[number] for number in sorted(lines)] for lang, lines in taken.items()}
    return ValidationText(sample, _why_not_parallel(shapes, sample))


def _without_training_lines(text: ValidationText, training: Corpus, line_hashes: Sequence[Path] = ()) -> ValidationText:
    """On parallel text a line goes in every language if it goes in one, so that all still say the same."""
    wanted = {line.text for lines in text.lines.values() for line in lines}
    if line_hashes:
        seen = in_training_text(list(wanted), line_hashes, list(text.lines))
    else:
        seen = {line for batch in training.line_batches() for line in wanted.intersection(batch.lines)}
    is_new = {lang: [line.text not in seen for line in lines] for lang, lines in text.lines.items()}
    if not text.not_parallel_because:
        is_new_in_all = list(map(all, zip(*is_new.values(), strict=True)))
        is_new = dict.fromkeys(is_new, is_new_in_all)
    return text._replace(lines={lang: list(compress(lines, is_new[lang])) for lang, lines in text.lines.items()})


def unseen_lines(heldout: Corpus, training: Corpus, languages: Sequence[str]) -> ValidationText:
    """A sample of the lines in one corpus that another lacks."""
    return _without_training_lines(_sample(heldout.select(None, languages), languages), training)


def unseen_validation(
    corpus: Corpus, languages: Sequence[str], heldout: Path | None = None, line_hashes: Sequence[Path] = ()
) -> ValidationText:
    """A sample of the new lines in a split corpus's validation topics. Without such topics, of its training text.

    The pipeline gives its `heldout` shards and its `line_hashes`, so that no training text need be read.
    """
    training = corpus.select("train", languages)
    validation = Corpus(heldout or corpus.path, corpus.split, "validation", languages)
    if corpus.split and any((sample := _sample(validation, languages)).lines.values()):
        text = _without_training_lines(sample, training, line_hashes)
    else:
        text = _sample(training, languages)._replace(part="train")
    for lang, lines in text.lines.items():
        if not lines:
            raise InputError(
                f"the language '{lang}' has no line in the validation topics that the training topics lack, so "
                "nothing shows what a balanced tokenizer would cost it. Add text, remove repeated documents, raise "
                "split.validation, or leave the language out."
            )
    return text
