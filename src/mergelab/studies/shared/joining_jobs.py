"""The job that joins one part of a split: a file for each language, which later jobs map into memory."""

from collections.abc import Sequence
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import JoinedText, read_joined, write_joined
from mergelab.errors import InputError
from mergelab.records import Record
from mergelab.studies.study import Joining


class TextIndex(Record):
    """A language's code comes from the data, so its file is named after its place in the list."""

    languages: list[str]
    topics: list[str]  # in split order


def _files(index: Path, languages: Sequence[str]) -> list[Path]:
    return [index.with_name(f"{number}.txt") for number in range(len(languages))]


def join_text(listing: Path, split: Path, joining: Joining, result: Path) -> TextIndex:
    text = Corpus(listing, split, joining.part if joining.split else None)
    languages = list(joining.languages or text.present_languages())
    if not languages:
        raise InputError(
            f"the {joining.part} split of the corpus '{joining.corpus}' has no text. Add topics, or change the split."
        )
    write_joined(text, joining.corpus, languages, _files(result, languages))
    return TextIndex(languages=languages, topics=text.topics())


def read_text(index: Path) -> dict[str, JoinedText]:
    """Each language's text, from the file that `plan.joined_text` names."""
    languages = TextIndex.read(index).languages
    return dict(zip(languages, map(read_joined, _files(index, languages)), strict=True))


def common_names(topics: Sequence[list[str]]) -> Sequence[list[str]]:
    """Each language's topics, under names that match those of their translations.

    Under `documents: lines`, topics are named after each language's own file. Files of one length are split alike, so
    there the topics are matched by their order.
    """
    names = [name for each in topics for name in each]
    are_all_distinct = len(set(names)) == len(names)
    return [topics[0]] * len(topics) if are_all_distinct and len(set(map(len, topics))) == 1 else topics
