"""Training BPE on word counts: plain, morphology-aligned, or with languages that compete for merges."""

from collections.abc import Sequence

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.limits import MAX_TOKEN_BYTES, MAX_VOCAB_SIZE
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, NO_SPECIAL_TOKENS, SpecialTokens
from mergelab.tokenizer.spellings import sorted_hashes
from mergelab.tokenizer.symbols import symbols_of
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.alphabet import choose_alphabet, forbidden_spellings
from mergelab.trainers.bpe.layout import PLAIN, lay_out
from mergelab.trainers.bpe.loop import BARRED, Claimant, MergeLoop, Rules
from mergelab.trainers.bpe.state import ONE_OCCURRENCE, Alignment
from mergelab.trainers.options import TrainingOptions, TrainingText, whole_number


def _check_lanes(lanes: Sequence[WordCounts]) -> None:
    for lane in lanes:
        if not isinstance(lane, WordCounts):
            raise InputError(
                f"BPE is trained on word counts, and was given {type(lane).__name__}. "
                "Make them with count_files, count_texts or WordCounts.from_counts."
            )
    if len({(lane.pre_tokenizer, lane.normalization) for lane in lanes}) != 1:
        raise InputError("give one or more word counts, all of one design and one normalisation.")


def _check_size(vocab_size: int, symbols: int, byte_tokens: int, special_tokens: int) -> None:
    least = symbols + byte_tokens + special_tokens
    if vocab_size < least:
        subject = "the alphabet and the special tokens alone take" if special_tokens else "the alphabet alone takes"
        parts = f" (with {symbols:,} characters and 256 byte tokens)" if byte_tokens else ""
        raise InputError(
            f"vocab_size is {vocab_size:,}, but {subject} {least:,}{parts}. "
            f"Choose from {least:,} to {MAX_VOCAB_SIZE:,}{', or limit the alphabet' if byte_tokens else ''}."
        )


class BpeTrainer:
    """BPE over lanes of words. The first `training` lanes give the alphabet; further lanes are only tracked."""

    def __init__(
        self,
        lanes: Sequence[WordCounts],
        vocab_size: int,
        limit_alphabet: int | None = None,
        training: int = 1,
        alignment: Alignment = PLAIN,
        *,
        alphabet: str | None = None,
        special_tokens: SpecialTokens = NO_SPECIAL_TOKENS,
    ) -> None:
        _check_lanes(lanes)
        options = TrainingOptions(vocab_size, alphabet, special_tokens, limit_alphabet=limit_alphabet)
        self.pre_tokenizer, self.normalization = lanes[0].pre_tokenizer, lanes[0].normalization
        self.alphabet, self.special_tokens = self.pre_tokenizer.alphabet(alphabet), special_tokens
        self.symbols = choose_alphabet(lanes[:training], options.limit_alphabet, self.alphabet)
        byte_tokens = len(BYTE_TOKENS) if self.alphabet == "characters" else 0
        _check_size(options.vocab_size, len(self.symbols), byte_tokens, len(special_tokens))
        most_merges = sum(int(lane.offsets[-1]) for lane in lanes)  # each uses up a byte
        # The symbols and the merged tokens, which are all that the loop knows of.
        self.size = min(options.vocab_size - byte_tokens - len(special_tokens), len(self.symbols) + most_merges)
        spelling = self.alphabet, self.pre_tokenizer.marks_spaces
        state = lay_out(lanes, symbols_of(self.symbols, *spelling), self.size, alignment)
        self.loop = MergeLoop(state, Rules(sorted_hashes(forbidden_spellings(special_tokens.texts, *spelling))))

    @property
    def lane_tokens(self) -> np.ndarray:
        """The number of tokens that each lane's text takes now."""
        return self.loop.state.lane_tokens

    def run(self, least_weight: int, claimants: Sequence[Claimant] = (), spare: int = 0) -> None:
        """Merge until `spare` ids are left. Without claimants, the first lane chooses."""
        lanes = range(len(self.lane_tokens))
        if not all(source in lanes and judged in lanes and units > 0 for source, judged, units in claimants):
            raise InputError(f"each claimant needs two of the {len(lanes)} lanes, and more than 0 units.")
        self.loop.run(self.size - whole_number("spare", spare, 0), least_weight, claimants)

    def tokenizer(self) -> Tokenizer:
        pairs = self.loop.state.tokens.parts[len(self.symbols) : self.loop.tokens]
        model = BPE.from_pairs(self.symbols, self.alphabet, pairs)
        return Tokenizer(model, self.pre_tokenizer, self.normalization, self.special_tokens)


def train_bpe(
    dictionary: WordCounts,
    vocab_size: int,
    min_frequency: int = 1,
    limit_alphabet: int | None = None,
    *,
    alphabet: str | None = None,
    special_tokens: SpecialTokens = NO_SPECIAL_TOKENS,
) -> Tokenizer:
    """Plain BPE on word counts. It stops short of `vocab_size` where no pair occurs `min_frequency` times."""
    least_weight = min(whole_number("min_frequency", min_frequency, 0), BARRED)
    trainer = BpeTrainer([dictionary], vocab_size, limit_alphabet, alphabet=alphabet, special_tokens=special_tokens)
    has_every_character = trainer.alphabet == "bytes" or len(trainer.symbols) != limit_alphabet
    # Until the last merge, one of this many commonest words is not yet a token, and is allowed to become one. So some
    # pair always weighs as much as that word, and lighter pairs can be forgotten.
    overlong_words = 3 * int(dictionary.offsets[-1]) // MAX_TOKEN_BYTES  # at most: a byte is spelled with up to three
    rank = trainer.size + len(trainer.loop.rules.forbidden) + overlong_words
    if has_every_character and len(dictionary) > rank:
        least_weight = max(least_weight, dictionary.count_at_rank(rank))
    del dictionary  # merging needs only the trainer's copy
    trainer.loop.state.counters["needed"] = least_weight  # in one lane of plain BPE, no pair ever gains weight
    trainer.run(least_weight)
    return trainer.tokenizer()


def train(text: TrainingText, options: TrainingOptions) -> Tokenizer:
    """The method `bpe`."""
    return train_bpe(
        text.combined(),
        options.vocab_size,
        options.min_frequency,
        options.limit_alphabet,
        alphabet=options.alphabet,
        special_tokens=options.special_tokens,
    )


def train_aligned(
    dictionary: WordCounts, morphemes: np.ndarray, vocab_size: int, strength: int, inverted: bool = False
) -> Tokenizer:
    """Morphology-aligned, byte-level BPE.

    `morphemes` has a number for each byte of the words: that of its morpheme, from 1 in each word, or 0 throughout a
    word that has no segmentation.
    """
    if len(morphemes) != dictionary.offsets[-1]:
        raise InputError(
            f"there are {len(morphemes):,} morpheme numbers for {dictionary.offsets[-1]:,} bytes of words."
        )
    alignment = Alignment(morphemes, whole_number("the alignment", strength, 0, 100), bool(inverted))
    trainer = BpeTrainer([dictionary], vocab_size, alignment=alignment, alphabet="bytes")
    trainer.run(ONE_OCCURRENCE)
    return trainer.tokenizer()
