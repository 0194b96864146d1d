"""A development benchmark from held-out sentences with readings, so that nothing is chosen on a test benchmark."""

import random
import re
from pathlib import Path

from mergelab.corpus.readers.columns import Column
from mergelab.corpus.readers.documents import read_table
from mergelab.corpus.readers.formats import format_of
from mergelab.corpus.store import Corpus
from mergelab.errors import InputError
from mergelab.studies.ime.benchmark import Case
from mergelab.studies.ime.settings import Readings

CLAUSE = re.compile(r"[^、]+、?|、")
KANJI = re.compile(r"[一-鿿]")
LONGEST_READING = 60
LONGEST_CONTEXT = 40


def _heldout_readings(corpus: Corpus, readings: Readings) -> dict[str, str]:
    """The readings of sentences that are a line of the validation split, and of no training topic."""
    path = Path(readings.path)
    rows = read_table(path, [Column(readings.text), Column(readings.reading)], format_of(path))
    given = {text: reading for _, (text, reading) in rows if text and reading}
    heldout = {line.text: given[line.text] for line in corpus.select("validation").lines() if line.text in given}
    for line in corpus.select("train").lines():
        heldout.pop(line.text, None)
    return heldout


def _clauses(text: str, reading: str) -> list[tuple[str, str, str]]:
    """The context, reading and text of each clause that has something to convert."""
    texts, sounds = CLAUSE.findall(text), CLAUSE.findall(reading)
    if len(texts) != len(sounds):
        texts, sounds = [text], [reading]
    return [
        ("".join(texts[:number])[-LONGEST_CONTEXT:], sound, clause)
        for number, (clause, sound) in enumerate(zip(texts, sounds, strict=True))
        if KANJI.search(clause) and not KANJI.search(sound) and len(sound) <= LONGEST_READING
    ]


def development_cases(corpus: Corpus, readings: Readings) -> list[Case]:
    """One clause from each of a seeded sample of sentences. What precedes it in its sentence is its context."""
    generator = random.Random(readings.seed)
    usable = [clauses for pair in _heldout_readings(corpus, readings).items() if (clauses := _clauses(*pair))]
    if not usable:
        raise InputError(
            f"{readings.path} has no sentence with kanji and a reading in kana that is a line of the validation split "
            "of ime.corpus. Make that file one of the corpus's sources."
        )
    drawn = map(generator.choice, generator.sample(usable, min(readings.cases, len(usable))))
    return [Case(str(number), context, sound, [text], []) for number, (context, sound, text) in enumerate(drawn, 1)]
