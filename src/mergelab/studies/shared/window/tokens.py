"""The tokens in a window, and how often they occur."""

from typing import NamedTuple

import numpy as np

from mergelab.counting.pretokens import METASPACE
from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.studies.shared.window.counterfactual import prefix
from mergelab.studies.shared.window.encoding import EncodedCounts
from mergelab.studies.shared.window.settings import check_window
from mergelab.tokenizer.models import NO_PART
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import own_parts
from mergelab.trainers.bpe.replay import Replay
from mergelab.trainers.bpe.state import NONE

KEPT, IS_A_PART, UNPRODUCIBLE = "", "part of a merge in the window", "no text produces it"
# Where the model tokenizer is not the counterfactual's prefix, a token can be on the wrong side of the cutoff.
NOT_IN_MODEL, IN_MODEL = "the model lacks it or a part of it", "above the cutoff, but in the model"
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
