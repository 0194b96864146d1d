"""A counterfactual's window, and finding its tokens in text that the model's tokenizer has encoded."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mergelab.corpus.arrays import is_among
from mergelab.errors import InputError
from mergelab.files import write_text
from mergelab.studies.bias.outcomes import ScoredWindow, Scores
from mergelab.studies.bias.settings import WindowSpec
from mergelab.studies.shared.window.counterfactual import in_merge_order, load_imported, prefix
from mergelab.studies.shared.window.tokens import Window, unproducible, window_at
from mergelab.studies.shared.window.verdict import verdict
from mergelab.tokenizer.tokenizer import Tokenizer

SPECIAL = -1  # stands for every token that is not text
PART_ABOVE_CUTOFF = "a part is above the cutoff"


class CutCounterfactual(NamedTuple):
    window: Window
    tokenizer: Tokenizer  # the model's: the counterfactual's first ids


def cut_counterfactual(file: Path, spec: WindowSpec) -> CutCounterfactual:
    try:
        loaded = load_imported(file, spec.name, "bias.tokenizers")
        whole = replace(loaded, model=in_merge_order(loaded.bpe))
        impossible = unproducible(whole, spec.cutoff, spec.half_width) if spec.is_imported else None
        window = window_at(whole, None, spec.cutoff, spec.half_width, impossible)
    except InputError as error:
        raise InputError(f"bias, with {spec.name}: {error}") from None
    return CutCounterfactual(window, replace(whole, model=prefix(whole.bpe, spec.size)))


def write_model_tokenizer(counterfactual: Path, spec: WindowSpec, tokenizer: Path) -> None:
    """A window that does not fit is refused here, before any model is trained."""
    write_text(tokenizer, cut_counterfactual(counterfactual, spec).tokenizer.to_json())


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
    """A window, looked for in text that is encoded with the counterfactual's first `size` tokens."""

    def __init__(self, counterfactual: Path, spec: WindowSpec) -> None:
        self.window, self.tokenizer = cut_counterfactual(counterfactual, spec)
        self.size = spec.size
        ids, usable = self.window.ids, self.window.usable
        self._is_whole = np.isin(np.arange(self.size + 1), ids[usable & (ids < self.size)])  # by id, then SPECIAL
        split = usable & (ids >= self.size)
        keys = self._pair_keys(*self.window.parts[split].T)
        self._keys, self._made = np.sort(keys), ids[split][np.argsort(keys)]
        self.spellings = [token.surface for token in self.tokenizer.surfaces] + [b""]  # the last is SPECIAL's
        self._lengths = np.array(list(map(len, self.spellings)))

    def _pair_keys(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        keys = left.astype(np.int64) * self.size + right
        return np.where((left == SPECIAL) | (right == SPECIAL), -1, keys)

    def text(self, tokens: np.ndarray) -> bytes:
        """Decode, with `?` for each byte of a character that the start or end of `tokens` cuts."""
        raw = b"".join(map(self.spellings.__getitem__, tokens.tolist()))
        return raw.decode(errors="surrogateescape").encode(errors="replace")

    def find(self, tokens: np.ndarray, place: int = 0) -> tuple[Occurrences, int]:
        """The occurrences in tokens whose text starts at byte `place`, and the byte at which it ends."""
        assert self.tokenizer.pre_tokenizer
        places = place + np.concatenate([[0], np.cumsum(self._lengths[tokens])])
        specials = np.flatnonzero(tokens == SPECIAL)
        pretokens = [
            places[start] + self.tokenizer.pre_tokenizer.split(self.text(tokens[start:end]))
            for start, end in zip([0, *specials + 1], [*specials, len(tokens)], strict=True)
            if start < end
        ]
        keys = self._pair_keys(tokens[:-1], tokens[1:])
        pairs = np.flatnonzero(is_among(keys, self._keys))
        pairs = pairs[~is_among(places[pairs + 1], np.concatenate([[0], *pretokens]))]
        singles = np.flatnonzero(self._is_whole[tokens])
        ids = np.concatenate([tokens[singles], self._made[np.searchsorted(self._keys, keys[pairs])]])
        first = np.concatenate([singles, pairs])
        return Occurrences(ids, first, ids >= self.size, places[first]), int(places[-1])


class StepScores:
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


def collect_scores(finder: Finder, by_step: dict[int, StepScores]) -> Scores:
    steps = sorted(by_step)
    ordered = [by_step[step] for step in steps]
    ids, places, log_probs = (
        [np.concatenate([block[column] for block in scores.blocks]) for scores in ordered] for column in range(3)
    )
    window, usable = finder.window, finder.window.usable
    occurrences = np.bincount(ids[-1] - window.ids[0], minlength=len(window.ids))
    left_out = Counter(reason or PART_ABOVE_CUTOFF for reason in window.dropped[~usable])
    scored = ScoredWindow(
        steps=steps,
        losses=[scores.nats / scores.tokens if scores.tokens else None for scores in ordered],
        verdict=verdict(window._replace(occurrences=occurrences)),
        left_out=dict(sorted(left_out.items())),
        ids=window.ids[usable].tolist(),
        length=window.length[usable].tolist(),
        occurrences=occurrences[usable].tolist(),
    )
    return Scores(scored, ids, places, log_probs)
