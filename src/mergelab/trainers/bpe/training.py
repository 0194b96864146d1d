"""The merge loop, and the trainer that drives it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.vocabulary import Vocabulary, fallback_tokens
from mergelab.trainers.bpe.alphabet import choose_alphabet
from mergelab.trainers.bpe.layout import PLAIN, lay_out
from mergelab.trainers.bpe.merging import has_room, merge
from mergelab.trainers.bpe.queue import FLOOR_STEP, heaviest, refill
from mergelab.trainers.bpe.state import NONE, ONE_OCCURRENCE, Alignment, State, with_room


class Claimant(NamedTuple):
    """A language that competes for merges. Its cost is the tokens of the lane it is `judged` on, over `units`."""

    source: int  # the lane whose heaviest pair it asks for
    judged: int
    units: float


CLAIM = np.dtype([("source", "i8"), ("judged", "i8"), ("units", "f8"), ("is_spent", "?")])


@inline
def _worst_off(state: State, claims: np.ndarray) -> int:
    """The claimant of highest cost that still has a pair to ask for, the first on a tie, or NONE."""
    worst, worst_cost = NONE, -np.inf
    for number in range(len(claims)):
        cost = state.lane_tokens[claims[number].judged] / claims[number].units
        if not claims[number].is_spent and cost > worst_cost:
            worst, worst_cost = number, cost
    return worst


@kernel
def _merge_loop(state: State, claims: np.ndarray, size: int, least_weight: int) -> bool:
    """Merge until there are `size` tokens or no pair weighs enough. Returns False if it needs more room first."""
    tally = state.tallies[0]
    must_refill = True
    while tally.tokens < size:
        claimant = _worst_off(state, claims)
        if claimant == NONE:
            break
        if must_refill:
            refill(state)
            must_refill = False
        if tally.overflowed or not has_room(state):
            return False
        pair = heaviest(state, claims[claimant].source)
        if pair != NONE:
            merge(state, state.pairs[pair].left, state.pairs[pair].right, pair)
        elif tally.floor > least_weight:
            tally.floor = max(tally.floor // FLOOR_STEP, least_weight)
            must_refill = True
        else:
            claims[claimant].is_spent = True
    return True


class Trainer:
    """BPE over lanes of words. The first `training` lanes give the alphabet; further lanes are only tracked."""

    def __init__(
        self,
        lanes: Sequence[WordCounts],
        vocab_size: int,
        limit_alphabet: int | None = None,
        training: int = 1,
        alignment: Alignment = PLAIN,
    ) -> None:
        self.design = lanes[0].design
        self.alphabet = choose_alphabet(lanes[:training], limit_alphabet)
        self.reserved = len(fallback_tokens(self.design))
        least = len(self.alphabet.symbols) + self.reserved
        if not least <= vocab_size <= MAX_VOCAB_SIZE:
            parts = f" ({least - self.reserved:,} characters and 256 byte tokens)" if self.reserved else ""
            raise InputError(
                f"vocab_size is {vocab_size:,}, but the alphabet alone takes {least:,}{parts}. "
                f"Choose from {least:,} to {MAX_VOCAB_SIZE:,}."
            )
        self.vocab_size = min(
            vocab_size, least + sum(int(lane.offsets[-1]) for lane in lanes)
        )  # each merge uses a byte
        self.state = lay_out(lanes, self.alphabet, self.vocab_size - self.reserved, alignment)

    @property
    def lane_tokens(self) -> np.ndarray:
        """The number of tokens that each lane's text takes now."""
        return self.state.lane_tokens

    def run(self, least_weight: int, claimants: Sequence[Claimant] = (), spare: int = 0) -> None:
        """Merge until `spare` places in the vocabulary are left. Without claimants, the first lane chooses."""
        claims = np.array([(*claimant, False) for claimant in claimants or [Claimant(0, 0, 1.0)]], CLAIM)
        state, least_weight = self.state, max(least_weight, 1)
        state.queue.is_open[:] = np.isin(np.arange(len(state.lane_tokens)), claims["source"])
        state.tallies["floor"] = state.weights[: state.tallies[0]["pairs"]].max(initial=least_weight)
        while not _merge_loop(state, claims, self.vocab_size - self.reserved - spare, least_weight):
            state = with_room(state)
        self.state = state

    def vocabulary(self) -> Vocabulary:
        merges = self.state.tokens.parts[len(self.alphabet.symbols) : self.state.tallies[0]["tokens"]]
        return Vocabulary(self.design, self.alphabet.symbols, merges.copy())


def train_bpe(
    dictionary: WordCounts, vocab_size: int, min_frequency: int = 1, limit_alphabet: int | None = None
) -> Vocabulary:
    """Plain BPE. It stops short of `vocab_size` where no pair occurs `min_frequency` times."""
    trainer = Trainer([dictionary], vocab_size, limit_alphabet)
    least_weight = min(min_frequency, np.iinfo(np.int64).max)
    has_every_character = dictionary.design != "metaspace" or len(trainer.alphabet.symbols) != limit_alphabet
    if has_every_character and len(dictionary) > vocab_size:
        # One of the commonest `vocab_size` types is never a whole token, so some pair always weighs as much as it.
        least_weight = max(least_weight, dictionary.count_at_rank(vocab_size))
    del dictionary  # merging needs only the trainer's copy
    trainer.state.tallies["needed"] = least_weight  # in one lane of plain BPE, no pair ever gains weight
    trainer.run(least_weight)
    return trainer.vocabulary()


def train_aligned(
    dictionary: WordCounts, morphemes: np.ndarray, vocab_size: int, strength: int, inverted: bool = False
) -> Vocabulary:
    """Morphology-aligned, byte-level BPE.

    `morphemes` has a number for each byte of the dictionary's types: that of its morpheme, from 1 in each word, or 0
    throughout a word that has no segmentation.
    """
    trainer = Trainer([dictionary], vocab_size, alignment=Alignment(morphemes, strength, inverted))
    trainer.run(ONE_OCCURRENCE)
    return trainer.vocabulary()
