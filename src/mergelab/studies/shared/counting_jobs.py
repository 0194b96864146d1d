"""The jobs that count a corpus's words and units: one for each piece of it, and one that adds them up.

Word counts by language are a JSON file that names, for each language, a file beside it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from mergelab.corpus.store import Corpus, joined_rows
from mergelab.corpus.store.by_language import language_streams
from mergelab.corpus.store.joined import no_text_in
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.units import count_units
from mergelab.counting.word_counts import WordCounts, add_saved
from mergelab.errors import InputError
from mergelab.files import PathLike, read_json
from mergelab.languages import spelled_as
from mergelab.studies.study import Counting


def _files(index: PathLike) -> dict[str, Path]:
    return {lang: Path(index).with_name(name) for lang, name in read_json(index).items()}


def load_word_counts(index: PathLike) -> dict[str, WordCounts]:
    """Open the file that `study.word_counts` names. Languages are in the order asked for, or else sorted."""
    return {lang: WordCounts.load(file) for lang, file in _files(index).items()}


def _save(counts: Iterable[tuple[str, WordCounts]], index: Path) -> dict[str, str]:
    """A language's code comes from the data, so it is never part of a path."""
    names = {}
    for number, (lang, words) in enumerate(counts):
        names[lang] = f"{index.stem}.{number}.npz"
        words.save(index.with_name(names[lang]))
    return names


def count_piece(
    shard: Path, share: tuple[int, int], split: Path | None, counting: Counting, result: Path, threads: int
) -> dict[str, str]:
    """Without a `split`, all of the text is for training."""
    pre_tokenizer = (
        PreTokenizer.from_pattern(counting.pattern) if counting.pattern else PreTokenizer.named(str(counting.design))
    )
    streams = language_streams(Corpus(shard, split, counting.part if split else None, counting.languages, share))
    counts = ((lang, count_words(streams[lang], pre_tokenizer, counting.normalization, threads)) for lang in streams)
    return _save(counts, result)


def _files_by_language(pieces: Sequence[Path], counting: Counting, corpus: Corpus) -> dict[str, list[Path]]:
    files: defaultdict[str, list[Path]] = defaultdict(list)
    for piece in pieces:
        for lang, file in _files(piece).items():
            files[spelled_as(lang, counting.languages or corpus.spellings)].append(file)
    for lang in counting.languages or ():
        if lang not in files:
            raise no_text_in(corpus, counting.corpus, lang)
    if not files:
        raise InputError(
            f"the {counting.part} split of the corpus '{counting.corpus}' has no text. Add topics, or change 'split'."
        )
    return {lang: files[lang] for lang in counting.languages or sorted(files)}


def add_pieces(
    pieces: list[Path], listing: Path, split: Path | None, counting: Counting, result: Path
) -> dict[str, str]:
    files = _files_by_language(pieces, counting, Corpus(listing, split, counting.part if split else None))
    return _save(((lang, add_saved(files[lang])) for lang in files), result)


def pool_pieces(pieces: list[Path], listing: Path, split: Path | None, counting: Counting, dictionary: Path) -> None:
    """All languages together."""
    files = _files_by_language(pieces, counting, Corpus(listing, split, counting.part if split else None))
    add_saved([file for own in files.values() for file in own]).save(dictionary)


def count_piece_units(shard: Path, share: tuple[int, int], split: Path | None, part: str) -> int:
    total, last_character = 0, b""
    for table in Corpus(shard, split, part if split else None, share=share).tables(["continues", "text"]):
        text = last_character + joined_rows(table).data.tobytes()  # a word may go on from the row group before
        total += count_units(text) - count_units(last_character)
        last_character = text[-4:].decode(errors="ignore")[-1].encode()
    return total
