"""The tokens in a window, and how often they occur."""

import contextlib
from typing import NamedTuple

import numpy as np

from mergelab.counting.pretokens import pretoken_offsets
from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.studies.window.bounds import check_window
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import Replay
from mergelab.trainers.bpe.state import NONE

KEPT, IS_A_PART, UNPRODUCIBLE = "", "part of a merge in the window", "no text produces it"
CUT_CONTRACTIONS = (b"'r", b"'v", b"'l")  # these lie inside a pre-token, though alone they would be two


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


def unproducible(vocabulary: Vocabulary, cutoff: int, half_width: int) -> np.ndarray:
    """The window's ids that no text is encoded to. Training makes none, but a vocabulary from elsewhere may hold some.

    A token can be produced if it fits inside a pre-token and its own bytes are encoded to it.
    """
    ids = range(max(cutoff - half_width, 0), min(cutoff + half_width, len(vocabulary)))
    candidates = {}
    for token in ids:
        with contextlib.suppress(UnicodeEncodeError):
            raw = unspell(vocabulary.tokens[token])
            whole_characters = raw.decode(errors="ignore").encode()
            if raw in CUT_CONTRACTIONS or len(pretoken_offsets(whole_characters, vocabulary.design)) <= 2:
                candidates[raw] = token
    replay = Replay(WordCounts.from_counts(dict.fromkeys(candidates, 1), vocabulary.design), vocabulary)
    replay.advance(ids.stop)
    made = replay.state.tokens.made
    return np.setdiff1d(ids, [token for token in candidates.values() if made[token]])


def window_at(replay: Replay, cutoff: int, half_width: int, impossible: np.ndarray | None = None) -> Window:
    """Advance `replay` to the cutoff, and read off the window. `impossible` lists the ids that no text produces."""
    vocabulary = replay.vocabulary
    check_window(cutoff, half_width, len(vocabulary), len(vocabulary.alphabet))
    replay.advance(cutoff)
    ids = np.arange(cutoff - half_width, cutoff + half_width)
    parts = vocabulary.parts[ids]
    dropped = np.full(len(ids), KEPT, object)
    dropped[(ids < cutoff) & np.isin(ids, parts)] = IS_A_PART
    dropped[(parts[:, 0] == NONE) | np.isin(ids, [] if impossible is None else impossible)] = UNPRODUCIBLE
    length = np.array(list(map(len, vocabulary.tokens[cutoff - half_width : cutoff + half_width])))
    occurrences = np.where(ids < cutoff, replay.token_counts()[ids], replay.adjacencies()[ids])
    return Window(cutoff, ids, parts, length, dropped, occurrences)


def window_frequencies(replay: Replay, window: Window) -> np.ndarray:
    """Observed tokens' counts under the model tokenizer, and oov tokens' under the whole counterfactual."""
    replay.advance(len(replay.vocabulary))
    return np.where(window.observed, window.occurrences, replay.token_counts()[window.ids])
