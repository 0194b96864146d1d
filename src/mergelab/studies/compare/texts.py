"""The test split as one file for each language, which every tokenizer's jobs map into memory."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import JoinedText, read_joined, write_joined
from mergelab.errors import InputError
from mergelab.metrics.bigram.scoring import topic_bytes
from mergelab.records import Record


class MeasuredText(Record):
    topics: int
    bytes: dict[str, int]  # by language. The file of language number `n` is `n.txt`.


def _paths(index: Path, count: int) -> list[Path]:
    return [index.with_name(f"{number}.txt") for number in range(count)]


def write_test_text(listing: Path, split: Path, name: str, languages: list[str] | None, result: Path) -> MeasuredText:
    test = Corpus(listing, split, "test")
    if not (languages := languages or test.present_languages()):
        raise InputError(f"the test split of the corpus '{name}' has no text. Add topics, or change the split.")
    paths = _paths(result, len(languages))
    write_joined(test, name, languages, paths)
    texts = dict(zip(languages, map(read_joined, paths), strict=True))
    return MeasuredText(
        topics=len({topic for text in texts.values() for topic in text.topics}),
        bytes={lang: topic_bytes(text).sum() for lang, text in texts.items()},
    )


def read_test_text(index: Path) -> dict[str, JoinedText]:
    languages = MeasuredText.read(index).bytes
    return dict(zip(languages, map(read_joined, _paths(index, len(languages))), strict=True))
