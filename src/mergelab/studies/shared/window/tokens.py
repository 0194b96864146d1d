"""The tokens in a window, and how often they occur."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mergelab.counting.pretokens import METASPACE
from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.studies.shared.window.counterfactual import prefix
from mergelab.studies.shared.window.settings import check_window
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import encode_words, own_parts
from mergelab.trainers.bpe.replay import Replay
from mergelab.trainers.bpe.state import NONE

KEPT, IS_A_PART, UNPRODUCIBLE = "", "part of a merge in the window", "no text produces it"
# Where the model tokenizer is not the counterfactual's prefix, a token can be on the wrong side of the cutoff.
NOT_IN_MODEL, IN_MODEL = "the model lacks it or a part of it", "above the cutoff, but in the model"
CUT_CONTRACTIONS = (b"'r", b"'v", b"'l")  # these lie inside a pre-token, though alone they would be two


def _sums(keys: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount`, whose floats would round large counts."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, keys, weights)
    return sums


class EncodedCounts:
    """The tokens of all words, end to end. NONE stands for a character that the alphabet lacks."""

    def __init__(self, model: BPE, counts: WordCounts) -> None:
        if model.alphabet == "characters":
            counts.check_utf8()
        self.model, self.counts = model, counts
        self.ids, self.offsets, _ = encode_words(model, counts)
        self.weights = np.repeat(counts.counts, np.diff(self.offsets))  # the count of each token's word

    def occurrences(self, ids: np.ndarray) -> np.ndarray:
        """How often each of these tokens occurs. NONE gets 0."""
        by_id = _sums(self.ids, self.weights, len(self.model.tokens) + 1)
        by_id[NONE] = 0
        return by_id[ids]

    def adjacencies(self, pairs: np.ndarray) -> np.ndarray:
        """How often each left and right token are neighbours within a word. A pair with NONE gets 0."""
        size = len(self.model.tokens) + 1
        is_left = np.zeros(size, bool)
        is_left[pairs[(pairs != NONE).all(axis=1), 0]] = True
        is_candidate = is_left[self.ids]
        is_candidate[self.offsets[1:] - 1] = False  # a word's last token has no neighbour
        firsts = np.flatnonzero(is_candidate)
        firsts = firsts[self.ids[firsts + 1] != NONE]
        found = self.ids[firsts].astype(np.int64) * size + self.ids[firsts + 1]
        keys, numbers = np.unique(pairs[:, 0].astype(np.int64) * size + pairs[:, 1], return_inverse=True)
        places = np.searchsorted(keys, found) % len(keys)
        is_wanted = keys[places] == found
        return _sums(places[is_wanted], self.weights[firsts[is_wanted]], len(keys))[numbers]

    @cached_property
    def starts(self) -> np.ndarray:
        """The byte of the words at which each token starts, and then their end."""
        symbols = np.array([*map(len, self.model.tokens), 1])[self.ids]
        starts = np.concatenate([[0], np.cumsum(symbols)])
        if self.model.alphabet == "bytes":
            return starts
        data = self.counts.data[: self.counts.offsets[-1]]
        return np.append(np.flatnonzero(data >> 6 != 0b10), len(data))[starts]

    @property
    def total(self) -> int:
        """The text's tokens, with a byte token for each byte of a character that the alphabet lacks."""
        is_missing = self.ids == NONE
        further_bytes = np.diff(self.starts)[is_missing] - 1 if is_missing.any() else 0
        return int(self.weights.sum() + (further_bytes * self.weights[is_missing]).sum())


class Window(NamedTuple):
    """The ids in `[cutoff - half_width, cutoff + half_width)`, with one value for each in every array."""

    cutoff: int
    ids: np.ndarray
    parts: np.ndarray  # left and right
    length: np.ndarray  # in bytes
    dropped: np.ndarray  # the reason, or KEPT
    occurrences: np.ndarray  # under the model tokenizer: of an observed token itself, of an oov token's two parts

    @property
    def observed(self) -> np.ndarray:
        return self.ids < self.cutoff

    @property
    def kept(self) -> np.ndarray:
        return self.dropped == KEPT

    @property
    def usable(self) -> np.ndarray:
        """For a regression: those kept, less oov tokens with a part above the cutoff."""
        return self.kept & (self.parts.max(axis=1) < self.cutoff)


def token_bytes(tokenizer: Tokenizer, token: str) -> bytes:
    """The text that a token stands for."""
    if tokenizer.bpe.alphabet == "characters":
        marks_spaces = tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.marks_spaces
        return (token.replace(METASPACE, " ") if marks_spaces else token).encode()
    try:
        return unspell(token)
    except UnicodeEncodeError:  # a special token may be plain text
        return token.encode()


def _byte_lengths(tokenizer: Tokenizer, tokens: list[str]) -> np.ndarray:
    if tokenizer.bpe.alphabet == "bytes":  # spelled with a character for each byte
        return np.array(list(map(len, tokens)))
    return np.array([len(token_bytes(tokenizer, token)) for token in tokens])


def _fits_a_pretoken(tokenizer: Tokenizer, token: str) -> bool:
    raw = token_bytes(tokenizer, token)
    whole_characters = raw.decode(errors="ignore").encode()
    assert tokenizer.pre_tokenizer
    return raw in CUT_CONTRACTIONS or len(tokenizer.pre_tokenizer.split(whole_characters)) <= 2


def unproducible(tokenizer: Tokenizer, cutoff: int, half_width: int) -> np.ndarray:
    """The window's ids that no text is merged into. Training makes none, but a vocabulary from elsewhere may hold some.

    A token can be produced if it fits inside a pre-token and its own text is merged into it.
    """
    ids = range(max(cutoff - half_width, 0), min(cutoff + half_width, len(tokenizer.bpe.tokens)))
    is_reached = own_parts(tokenizer.bpe)[:, 0] != NO_PART
    tokens = tokenizer.tokens
    return np.array([n for n in ids if not (is_reached[n] and _fits_a_pretoken(tokenizer, tokens[n]))], np.int64)


def _parts(counterfactual: Tokenizer) -> np.ndarray:
    """By id. Where several merges make a token, only the one that ends the merging of its own text is ever used."""
    model = counterfactual.bpe
    if len(model.merges) == np.count_nonzero(model.parts[:, 0] != NO_PART):
        return model.parts
    own = own_parts(model)
    return np.where(own == NO_PART, model.parts, own)


def window_at(
    counterfactual: Tokenizer,
    counts: WordCounts | None,
    cutoff: int,
    half_width: int,
    impossible: np.ndarray | None = None,
    model: Tokenizer | None = None,
) -> Window:
    """The window, with its occurrences in `counts`. `impossible` lists the ids that no text produces.

    The `model` tokenizer is by default the counterfactual's first `cutoff` ids. Another is matched to it by text.
    """
    tokens, all_parts = counterfactual.tokens, _parts(counterfactual)
    check_window(cutoff, half_width, len(tokens), first_merged(counterfactual))
    ids = np.arange(cutoff - half_width, cutoff + half_width)
    parts, observed = all_parts[ids], ids < cutoff
    # The model's id for each of the counterfactual's. The last element serves NO_PART.
    in_model = np.full(len(tokens) + 1, NONE)
    in_model[:cutoff] = np.arange(cutoff)
    if model:
        by_text = {token_bytes(model, token): number for token, number in model.ids.items()}
        in_model[:-1] = [by_text.get(token_bytes(counterfactual, token), NONE) for token in tokens]

    dropped = np.full(len(ids), KEPT, object)
    lacks_a_part = ((in_model[parts] == NONE) & (parts < cutoff)).any(axis=1)
    dropped[np.where(observed, in_model[ids] == NONE, lacks_a_part)] = NOT_IN_MODEL
    dropped[~observed & (in_model[ids] != NONE)] = IN_MODEL
    dropped[observed & np.isin(ids, parts)] = IS_A_PART
    dropped[(parts[:, 0] == NO_PART) | np.isin(ids, [] if impossible is None else impossible)] = UNPRODUCIBLE

    occurrences = np.zeros(len(ids), np.int64)
    if counts is not None:
        encoded = EncodedCounts(model.bpe if model else prefix(counterfactual.bpe, cutoff), counts)
        occurrences = np.where(observed, encoded.occurrences(in_model[ids]), encoded.adjacencies(in_model[parts]))
    return Window(cutoff, ids, parts, _byte_lengths(counterfactual, tokens[ids[0] : ids[-1] + 1]), dropped, occurrences)


def first_merged(counterfactual: Tokenizer) -> int:
    return int(counterfactual.bpe.merges[:, 2].min(initial=len(counterfactual)))


def window_frequencies(counterfactual: Tokenizer, counts: WordCounts, window: Window) -> np.ndarray:
    """Observed tokens' counts under the model tokenizer, and oov tokens' under the whole counterfactual."""
    under_counterfactual = EncodedCounts(counterfactual.bpe, counts).occurrences(window.ids)
    return np.where(window.observed, window.occurrences, under_counterfactual)


def replayed_window(replay: Replay, cutoff: int, half_width: int) -> Window:
    """`window_at` for a counterfactual that was trained here. One replay serves all cutoffs, in rising order."""
    window = window_at(replay.vocabulary, None, cutoff, half_width)
    replay.advance(cutoff)
    counts, adjacencies = replay.token_counts()[window.ids], replay.adjacencies()[window.ids]
    return window._replace(occurrences=np.where(window.observed, counts, adjacencies))


def replayed_frequencies(replay: Replay, window: Window) -> np.ndarray:
    """`window_frequencies`, from the rest of the replay that gave the window."""
    replay.advance(len(replay.vocabulary))
    return np.where(window.observed, window.occurrences, replay.token_counts()[window.ids])
