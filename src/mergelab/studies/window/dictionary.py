"""The jobs that read and write dict.txt."""

from pathlib import Path

from mergelab.counting.spelling import read_dict_txt, write_dict_txt
from mergelab.counting.word_counts import WordCounts


def import_dictionary(files: list[str], counts: Path) -> None:
    (text,) = files
    WordCounts.from_counts(read_dict_txt(text), "gpt2").save(counts)


def export_dictionary(counts: Path, text: Path) -> None:
    write_dict_txt(WordCounts.load(counts).to_counts(), text)
