"""The arrays on which the merge loop works.

Words, which are the distinct pre-tokens, lie end to end in `cells`, one cell for each symbol, with a separator cell
before and after each. A token covers a run of cells, so its neighbours are found by arithmetic.

Words are in **lanes**. Each lane has its own pairs, weights and token count, and every merge applies to all lanes.
Training text in one lane is plain BPE. A validation set is a lane that is never chosen from. Parity-aware BPE has a
lane for each language.

The loop never makes a token twice, so every pair that a merge creates holds the new token. Hence a pair's positions are
all known when it is born and lie together, and finding a pair needs no hash table. Even a merge that spells a token of
an existing model makes a new token here, and continuing.py gives that the old id.
"""

from typing import NamedTuple

import numpy as np

from mergelab.tokenizer.symbols import NONE as NONE

ONE_OCCURRENCE = 65536  # the unit of weight under morphological alignment

# `token` is right in the first and last cell of each token, and NONE in a separator. In a token's first cell, `pair` is
# the pair that starts there, or NONE if there is none or it was born lighter than `counters.needed`, and
# `weight` is what this occurrence adds to it; in other cells `pair` is NONE.
# The separator before a word holds the word's count as its weight.
CELL = np.dtype([("pair", "i4"), ("token", "i4"), ("weight", "i8")])
SMALL_CELL = np.dtype([("pair", "i4"), ("token", "i4"), ("weight", "i4")])  # where every weight fits
# `positions[start:end]` holds, in rising order, every cell where the pair has ever started. `sibling` leads round the
# ring of the same two tokens' pairs in all lanes.
PAIR = np.dtype([("left", "i4"), ("right", "i4"), ("start", "i4"), ("end", "i4"), ("lane", "i4"), ("sibling", "i4")])
COUNTERS = np.dtype(
    [
        ("tokens", "i8"),  # these four: how much of the array of that name is in use
        ("pairs", "i8"),
        ("positions", "i8"),
        ("risen", "i8"),
        ("floor", "i8"),  # the least weight that the heaps hold
        ("overflowed", "i8"),  # whether a heap was too small
        ("needed", "i8"),  # a pair that is born lighter than this will never be merged
    ]
)


class Tokens(NamedTuple):
    """Indexed by token id."""

    parts: np.ndarray  # the left and right token that were merged
    span: np.ndarray  # the number of cells covered
    made: np.ndarray  # the weight of the occurrences merged, in all lanes
    spellings: np.ndarray  # see tokenizer/spellings.py
    followed: np.ndarray  # the latest pair of this token and a newer one after it
    preceded: np.ndarray  # the latest pair of this token and a newer one before it


class Queue(NamedTuple):
    """A heap for each open lane. Each pair that weighs at least `counters.floor` has an entry of at least that."""

    heaps: np.ndarray  # [lane, entry] = weight, rank in a tie (lower wins), pair
    sizes: np.ndarray
    is_open: np.ndarray
    queued: np.ndarray  # by pair: the weight in its live entry, or 0. Any other entry of that pair is dead.
    risen: np.ndarray  # the pairs whose weight has passed their entry during this merge


class Alignment(NamedTuple):
    morphemes: np.ndarray  # by cell: its morpheme's number from 1, or 0 without a segmentation. Empty for plain BPE.
    strength: int  # 0 to 100
    inverted: bool


class State(NamedTuple):
    cells: np.ndarray
    pairs: np.ndarray
    weights: np.ndarray  # by pair: the sum of its cells' weights
    positions: np.ndarray
    born: np.ndarray  # scratch: the pair and cell of each occurrence that the merge in hand has made
    word: np.ndarray  # scratch for reweighing one word
    lane_tokens: np.ndarray  # by lane: the number of tokens that its text now takes (meaningless under alignment)
    tokens: Tokens
    queue: Queue
    alignment: Alignment
    counters: np.ndarray  # one record of COUNTERS


def _enlarged(array: np.ndarray, used: int, size: int) -> np.ndarray:
    larger = np.empty(size, array.dtype)
    larger[:used] = array[:used]
    return larger


def with_room(state: State) -> State:
    """The state with larger heaps if they overflowed, and else with room for more pairs. The heaps need refilling."""
    used, queue = state.counters[0]["pairs"], state.queue
    if state.counters[0]["overflowed"]:
        heaps = np.empty((len(queue.heaps), 4 * queue.heaps.shape[1], 3), np.int64)
        return state._replace(queue=queue._replace(heaps=heaps))
    size = 2 * len(state.pairs)
    return state._replace(
        pairs=_enlarged(state.pairs, used, size),
        weights=_enlarged(state.weights, used, size),
        queue=queue._replace(queued=np.empty(size, np.int64), risen=np.empty(size, np.int32)),
    )
