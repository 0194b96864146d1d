"""The bits that a bigram model needs for each topic of a text."""

import numpy as np

from mergelab.corpus.store.joined import JoinedText
from mergelab.metrics.bigram.model import BigramModel
from mergelab.metrics.windows import signed_passages
from mergelab.tokenizer.tokenizer import Tokenizer


def _document_starts(text: JoinedText) -> np.ndarray:
    """A text that does not list its documents has one for each topic."""
    return np.asarray(text.starts if text.document_starts is None else text.document_starts)[:-1]


def topic_bytes(text: JoinedText) -> np.ndarray:
    """The bytes of each topic's documents, without the newlines that join them."""
    ends = np.append(text.starts[1:-1], len(text.data) + 1).astype(np.int64)
    return np.diff(ends - np.searchsorted(_document_starts(text), ends), prepend=0)


def topic_bits(
    model: BigramModel, tokenizer: Tokenizer, text: JoinedText, shard: int = 0, shards: int = 1
) -> np.ndarray:
    """Each document is encoded on its own, and starts after the begin token. The shards' results add up."""
    bits, topic_starts = np.zeros(len(text.topics)), np.array(text.starts[:-1])
    document_starts = _document_starts(text)
    for start, end, sign in signed_passages(text.data, shard, shards):
        later = document_starts[slice(*np.searchsorted(document_starts, [start, end], side="right"))]
        starts, ends = np.append(start, later), np.append(later - 1, end)
        documents = [text.data[first:last].decode() for first, last in zip(starts.tolist(), ends.tolist(), strict=True)]
        topics = np.searchsorted(topic_starts, starts, side="right") - 1
        np.add.at(bits, topics, sign * model.bits(tokenizer.encode_each(documents)))
    return bits
