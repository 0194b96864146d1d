"""Finding the window's tokens in tokenized text."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.pretokens import pretoken_offsets
from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.studies.bias.outcomes import Scores
from mergelab.studies.window.tokens import unproducible, window_at
from mergelab.studies.window.verdict import verdict
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import Replay

SPECIAL = -1  # stands for every token that is not text
PART_ABOVE_CUTOFF = "a part is above the cutoff"


class Occurrences(NamedTuple):
    ids: np.ndarray
    first: np.ndarray  # the index of the token, or of an oov token's left part
    is_pair: np.ndarray
    places: np.ndarray  # in bytes

    def mask(self, length: int) -> np.ndarray:
        """Which tokens' log probabilities they need."""
        needed = np.zeros(length, bool)
        needed[self.first] = needed[self.first + self.is_pair] = True
        return needed

    def log_probs(self, of_tokens: np.ndarray) -> np.ndarray:
        return of_tokens[self.first] + np.where(self.is_pair, of_tokens[self.first + self.is_pair], 0)


class Finder:
    """A window, looked for in text that is encoded with the counterfactual's first `size` tokens.

    `size` is the cutoff, except for the direct check, where every token of the window is in the vocabulary.
    """

    def __init__(self, counterfactual: Vocabulary, cutoff: int, half_width: int, size: int, imported: bool) -> None:
        impossible = unproducible(counterfactual, cutoff, half_width) if imported else None
        no_text = Replay(WordCounts.from_counts({b" ": 1}, "gpt2"), counterfactual)
        self.window = window = window_at(no_text, cutoff, half_width, impossible)
        self.size = size
        self._whole = window.ids[window.usable & (window.ids < size)]
        split = window.usable & (window.ids >= size)
        keys = self._pair_keys(*window.parts[split].T)
        self._keys, self._made = np.sort(keys), window.ids[split][np.argsort(keys)]
        tokens = enumerate(counterfactual.tokens[:size])
        self.spellings = [b"" if id_ in counterfactual.unmerged else unspell(token) for id_, token in tokens] + [b""]
        self._lengths = np.array(list(map(len, self.spellings)))

    def _pair_keys(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.where((left == SPECIAL) | (right == SPECIAL), -1, left.astype(np.int64) * self.size + right)

    def text(self, tokens: np.ndarray) -> bytes:
        """Decode, with `?` for each byte of a character that the start or end of `tokens` cuts."""
        raw = b"".join(map(self.spellings.__getitem__, tokens.tolist()))
        return raw.decode(errors="surrogateescape").encode(errors="replace")

    def find(self, tokens: np.ndarray, place: int = 0) -> tuple[Occurrences, int]:
        """The occurrences in tokens whose text starts at byte `place`, and the byte at which it ends."""
        places = place + np.concatenate([[0], np.cumsum(self._lengths[tokens])])
        specials = np.flatnonzero(tokens == SPECIAL)
        pretokens = [
            places[start] + pretoken_offsets(self.text(tokens[start:end]), "gpt2")
            for start, end in zip([0, *specials + 1], [*specials, len(tokens)], strict=True)
            if start < end
        ]
        keys = self._pair_keys(tokens[:-1], tokens[1:])
        pairs = np.flatnonzero(np.isin(keys, self._keys))
        pairs = pairs[~np.isin(places[pairs + 1], np.concatenate([[0], *pretokens]))]
        singles = np.flatnonzero(np.isin(tokens, self._whole))
        ids = np.concatenate([tokens[singles], self._made[np.searchsorted(self._keys, keys[pairs])]])
        first = np.concatenate([singles, pairs])
        return Occurrences(ids, first, ids >= self.size, places[first]), int(places[-1])

    def describe(self, ids: np.ndarray) -> dict[str, Any]:
        """The window as the scored text fills it, given the id of every occurrence."""
        window = self.window
        occurrences = np.bincount(ids - window.ids[0], minlength=len(window.ids))
        left_out = Counter(reason or PART_ABOVE_CUTOFF for reason in window.dropped[~window.usable])
        columns = {"ids": window.ids, "length": window.length, "occurrences": occurrences}
        return {
            "verdict": verdict(window._replace(occurrences=occurrences)),
            "left_out": dict(sorted(left_out.items())),
            **{name: column[window.usable].tolist() for name, column in columns.items()},
        }


class Tally:
    """What one step's model made of the scored text, added up a block at a time."""

    def __init__(self) -> None:
        self.blocks: list[tuple[np.ndarray, ...]] = []
        self.nats, self.tokens = 0.0, 0

    def add(self, found: Occurrences, log_probs: np.ndarray, sample: np.ndarray) -> None:
        """`log_probs` has one for each token, NaN where it is unknown. Those in `sample` count towards the loss."""
        values = found.log_probs(log_probs)
        known = ~np.isnan(values)
        self.blocks.append((found.ids[known], found.places[known], values[known]))
        counted = log_probs[sample & ~np.isnan(log_probs)]
        self.nats, self.tokens = self.nats - float(counted.sum()), self.tokens + len(counted)


def collect_scores(finder: Finder, tallies: dict[int, Tally]) -> Scores:
    ordered = sorted(tallies.items())
    steps = [{"step": step, "loss": tally.nats / tally.tokens if tally.tokens else None} for step, tally in ordered]
    ids, places, log_probs = (
        [np.concatenate([block[column] for block in tally.blocks]) for _, tally in ordered] for column in range(3)
    )
    return Scores(steps, finder.describe(ids[-1]), ids, places, log_probs)
