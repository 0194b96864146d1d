"""The texts of the files that a command names, by language. They wait in scratch files, and not in memory."""

import weakref
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from mergelab.corpus.documents import Skipped, report_skipped
from mergelab.corpus.inputs import Inputs, check_language_count, files_and_languages
from mergelab.corpus.joined import JoinedText, read_joined, write_joined
from mergelab.corpus.options import Reading
from mergelab.corpus.patterns import Match
from mergelab.corpus.sources import read_source
from mergelab.corpus.store import Corpus
from mergelab.corpus.writing import write_shard
from mergelab.errors import InputError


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
    report_skipped(skipped)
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
