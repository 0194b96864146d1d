"""Unicode normalisation of many texts at once, outside Python's global lock.

Arrow is slow to load, so import this module only where there is text to normalise.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mergelab.corpus.arrays import to_arrow, to_block, to_numpy, to_strings
from mergelab.corpus.blocks import TextBlock
from mergelab.counting.pretokens import padded
from mergelab.counting.table import CountTable, Spans
from mergelab.kernels.calling import kernel
from mergelab.kernels.instructions import load_eight

NOT_ASCII = np.uint64(0x8080808080808080)
MOST_RUNS, MOST_RUN_BYTES = 400_000, 16 << 20  # that a Normalizer remembers


def _as_arrow(text: np.ndarray, offsets: np.ndarray) -> pa.Array:
    return to_strings(TextBlock(text, offsets))


def normalize(text: np.ndarray, offsets: np.ndarray, form: str) -> tuple[np.ndarray, np.ndarray]:
    """The texts `text[offsets[i]:offsets[i + 1]]` in a normal form, padded, and their offsets."""
    data, new_offsets, _ = to_block(pc.utf8_normalize(_as_arrow(text, offsets), form))
    return padded(data), new_offsets


@kernel
def _find_runs(text: np.ndarray, offsets: np.ndarray, runs: np.ndarray) -> int:
    """Write the start and end of each run of characters outside ASCII, with the character before it."""
    count = 0
    for document in range(len(offsets) - 1):
        position, end = offsets[document], offsets[document + 1]
        while position < end:
            if not load_eight(text, position) & NOT_ASCII:
                position += 8
            elif text[np.uint64(position)] < 0x80:
                position += 1
            else:
                runs[0, count] = max(position - 1, offsets[document])
                while position < end and text[np.uint64(position)] >= 0x80:
                    position += 1
                runs[1, count] = position
                count += 1
    return count


def _taken(text: np.ndarray, offsets: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the texts `text[offsets[i]:offsets[i + 1]]` end to end, and their offsets."""
    taken = _as_arrow(text, offsets).take(to_arrow(numbers))
    return to_block(taken)[:2]


class Normalizer:
    """Normalises documents, and remembers which words that changes.

    No normal form changes ASCII, or joins anything to an ASCII character after it. So only the runs of other characters
    are looked at. They repeat, and as a rule they are normal already.
    """

    def __init__(self, form: str) -> None:
        self._form = form
        self._forget()

    def _forget(self) -> None:
        self._runs = CountTable()
        self._changes = np.empty(0, bool)  # by the run's number

    def _learn_new_runs(self) -> None:
        keys, offsets = self._runs.arrays.keys, self._runs.arrays.offsets[len(self._changes) : self._runs.size + 1]
        changes = pc.not_equal(_as_arrow(keys, offsets), _as_arrow(*normalize(keys, offsets, self._form)))
        self._changes = np.append(self._changes, to_numpy(changes))

    def normalized(self, text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The documents `text[offsets[i]:offsets[i + 1]]`, and their new offsets."""
        if self._runs.size > MOST_RUNS or self._runs.key_bytes > MOST_RUN_BYTES:
            self._forget()
        text, runs = padded(text), np.empty((2, len(text) // 2 + 1), np.int64)
        starts, ends = runs[:, : _find_runs(text, offsets, runs)]
        numbers = np.empty(len(starts), np.int32)
        self._runs.add_spans(Spans(text, starts, ends, numbers=numbers))
        if self._runs.size > len(self._changes):
            self._learn_new_runs()
        changing = self._changes[numbers]
        return self._spliced(text, offsets, starts[changing], ends[changing]) if changing.any() else (text, offsets)

    def _spliced(
        self, text: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The documents with these runs normalised."""
        cuts = np.unique(np.concatenate([offsets, starts, ends]))
        changing = np.searchsorted(cuts, starts)
        normal, normal_offsets = normalize(*_taken(text, cuts, changing), self._form)
        order = np.arange(len(cuts) - 1)
        order[changing] = len(order) + np.arange(len(changing))
        both = np.concatenate([text[: cuts[-1]], normal])
        spliced, new_cuts = _taken(both, np.append(cuts, cuts[-1] + normal_offsets[1:]), order)
        return spliced, new_cuts[np.searchsorted(cuts, offsets)]
