"""An edited tokenizer, its table of old ids, and what it gains or loses on text that it did not learn from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mergelab.corpus.blocks import TextStream, blocks_of, whole_documents
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.records import Record
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.editing.base import count_for

OLD_IDS_FILE = "old_ids.csv"


class HeldoutTokens(Record):
    """The tokens that held-out text takes under the base, and after the edit."""

    bytes: int
    before: int
    after: int
    is_sampled: bool
    """Whether the text is a sample of the training text. Then `after` is that of the same edit made without it."""

    @property
    def change(self) -> float:
        """As a share of the base's tokens. Below zero is a gain."""
        return self.after / self.before - 1


@dataclass(frozen=True)
class EditedTokenizer:
    tokenizer: Tokenizer
    old_ids: list[list[int]]  # by new id: the same token's id in the base, or else the ids of its parts there
    heldout: HeldoutTokens | None  # None if the text is too short to hold any out

    def save(self, folder: PathLike) -> None:
        """Write the tokenizer's files and old_ids.csv."""
        rows = (f"{number},{' '.join(map(str, old))}\n" for number, old in enumerate(self.old_ids))
        table = "".join(["new_id,old_ids\n", *rows])
        write_folder(folder, {**self.tokenizer.files(), OLD_IDS_FILE: table.encode()})


def _compared(base: Tokenizer, edited: Tokenizer, documents: Iterable[bytes], is_sampled: bool) -> HeldoutTokens | None:
    size, before, after = 0, 0, 0
    for block in blocks_of(documents):
        texts = [text.decode() for text in block.texts()]
        size += len(block.data)
        before += len(base.encode_each(texts).ids)
        after += len(edited.encode_each(texts).ids)
    return HeldoutTokens(bytes=size, before=before, after=after, is_sampled=is_sampled) if before else None


def measure_on(heldout: Sequence[TextStream], base: Tokenizer, edited: Tokenizer) -> HeldoutTokens:
    if tokens := _compared(base, edited, whole_documents(heldout), is_sampled=False):
        return tokens
    raise InputError("the held-out text is empty. Give other files, or none.")


def _without(counts: WordCounts, sample: WordCounts) -> WordCounts:
    """A passage can start inside a pre-token, and so a few of the sample's words are not among the counts."""
    table, numbers = CountTable(len(counts)), np.empty(len(sample), np.int32)
    table.add(counts.data, counts.offsets)
    table.add(sample.data, sample.offsets, numbers=numbers)
    is_counted, remaining = numbers < len(counts), counts.counts.copy()
    remaining[numbers[is_counted]] -= sample.counts[is_counted]
    return replace(counts, counts=np.maximum(remaining, 0))


def measure_twin(
    sample: list[bytes], base: Tokenizer, edit: Callable[[WordCounts], Tokenizer], counts: WordCounts
) -> HeldoutTokens | None:
    """The user's tokenizer learns from all of the text. Its twin is the same edit without `sample`, measured on it."""
    sample_counts = count_for(base, [lambda: blocks_of(sample)], counts.pre_tokenizer, threads=1)
    return _compared(base, edit(_without(counts, sample_counts)), sample, is_sampled=True)
