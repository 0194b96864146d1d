"""The bits that a bigram model needs for each topic of a text."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mergelab.corpus.store.joined import JoinedText
from mergelab.kernels.threads import map_in_order
from mergelab.metrics.bigram.model import BigramModel
from mergelab.metrics.windows import Window, apart, document_starts, signed_windows
from mergelab.tokenizer.tokenizer import Tokenizer


def topic_bytes(text: JoinedText) -> np.ndarray:
    """The bytes of each topic's documents, without the newlines that join them."""
    ends = np.append(text.starts[1:-1], len(text.data) + 1).astype(np.int64)
    return np.diff(ends - np.searchsorted(document_starts(text), ends), prepend=0)


def topic_bits(model: BigramModel, tokenizer: Tokenizer, text: JoinedText, threads: int = 1) -> np.ndarray:
    """Each document is encoded on its own, and starts after the begin token."""
    bits, topic_starts, all_documents = np.zeros(len(text.topics)), np.array(text.starts[:-1]), document_starts(text)

    def score(window: Window) -> tuple[np.ndarray, np.ndarray]:
        later = window.starts_within(all_documents)
        topics = np.searchsorted(topic_starts, window.start + np.append(0, later), side="right") - 1
        return topics, window.sign * model.bits(tokenizer.encoder.encode_block(apart(window.of(text.data), later)))

    with ThreadPoolExecutor(threads) as pool:
        for topics, found in map_in_order(pool, score, signed_windows(text.data), 4 * threads):
            np.add.at(bits, topics, found)
    return bits
