"""The candidates that are in the vocabulary so far, and the tokenizer that they make.

A character takes a place like any piece, and one without a place is spelled in byte tokens. It keeps its place while a
longer piece holds it. So no path can avoid a character that has none, and the libraries choose the paths that we do.
"""

import numpy as np

from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.kernels.threads import thread_count
from mergelab.limits import MAX_WEIGHTED_SYMBOLS
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, UNKNOWN_TOKEN
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.alphabet import forbidden_spellings
from mergelab.trainers.lattice.lattice import Edges, build_lattice, highest
from mergelab.trainers.lattice.words import STOP, Words, decode_words
from mergelab.trainers.options import TrainingOptions, TrainingText

# The libraries look for byte tokens and <unk> in plain text too, and pass them over only for a path of known pieces.
REQUIRED_CODES = sorted(map(ord, {" ", *UNKNOWN_TOKEN, *"".join(BYTE_TOKENS)}))
UTF8_LIMITS = [0x80, 0x800, 0x10000]


def _places(options: TrainingOptions) -> int:
    """How many pieces the vocabulary has room for."""
    if options.alphabet not in (None, "characters"):
        raise InputError(
            f"the alphabet is {options.alphabet!r}, but this method makes a Unigram model, which tokenizers reads "
            "only over characters. Leave the alphabet out: byte tokens spell whatever the pieces lack."
        )
    reserved = len({*BYTE_TOKENS, UNKNOWN_TOKEN, *options.special_tokens.texts})
    if options.vocab_size < reserved + len(REQUIRED_CODES):
        raise InputError(
            f"vocab_size is {options.vocab_size:,}, but the byte tokens, the characters that spell them and the "
            f"special tokens take {reserved + len(REQUIRED_CODES):,}. Choose at least that."
        )
    return options.vocab_size - reserved


def _forbidden(text: TrainingText, options: TrainingOptions) -> set[str]:
    """What no piece may spell, with spaces as the word counts hold them."""
    spellings = forbidden_spellings([UNKNOWN_TOKEN, *options.special_tokens.texts], "characters", marks_spaces=False)
    if text.pre_tokenizer.marks_spaces:
        return {spelling.replace(METASPACE, " ") for spelling in spellings}
    return spellings


def _limit_alphabet(words: Words, limit: int) -> None:
    """Put a STOP for each character but the `limit` commonest and the required ones."""
    is_allowed = highest(words.character_counts, limit)
    is_allowed[REQUIRED_CODES] = True
    words.codes[~is_allowed[words.codes]] = STOP


class Selection:
    """It starts with every character of the text, and no longer piece."""

    def __init__(self, text: TrainingText, options: TrainingOptions, candidates_per_piece: int) -> None:
        self.text, self.options = text, options
        self.threads = thread_count(options.threads)
        places = _places(options)
        words = decode_words(text.combined())
        if options.limit_alphabet:
            _limit_alphabet(words, options.limit_alphabet)
        least = min(options.min_frequency, MAX_WEIGHTED_SYMBOLS)
        forbidden = _forbidden(text, options)
        self.lattice = build_lattice(words, candidates_per_piece * places, places, least, forbidden, self.threads)
        self.characters = np.flatnonzero(self.lattice.lengths == 1)[1:]  # the same numbers in `edges()`
        self.codes = self.lattice.codes[self.characters]
        self.is_required = np.isin(self.codes, REQUIRED_CODES)
        self.unseen_characters = list(map(chr, np.setdiff1d(REQUIRED_CODES, self.codes)))
        self.size = places - len(self.unseen_characters)  # how many candidates are kept in the end
        self.is_kept = np.zeros(len(self.lattice), bool)
        self.is_kept[self.characters] = True

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_kept))

    def edges(self) -> Edges:
        return self.lattice.edges(self.is_kept | (self.lattice.lengths == 1))

    def character_savings(self) -> np.ndarray:
        """The tokens that each character's place saves. ASCII saves none, and counts as one so that the common stay."""
        continuation_bytes = np.searchsorted(UTF8_LIMITS, self.codes, side="right")
        return self.lattice.counts[self.characters] * np.maximum(continuation_bytes, 1.0)

    def add(self, numbers: np.ndarray) -> None:
        """Keep these candidates too. Every character gets another chance with them."""
        self.is_kept[numbers] = True
        self.is_kept[self.characters] = True

    def shrink(self, size: int, numbers: np.ndarray, values: np.ndarray) -> None:
        """Drop the least valuable until `size` are left, if so many may go now. `numbers` are those of `edges()`."""
        is_held = self.lattice.codes_in(self.is_kept & self.lattice.is_eligible)[self.codes]
        may_go = self.is_kept.copy()
        may_go[self.characters[is_held | self.is_required]] = False
        numbers, values = numbers[may_go[numbers]], values[may_go[numbers]]
        self.is_kept[numbers] = highest(values, len(numbers) - (len(self) - size))

    def tokenizer(self, numbers: np.ndarray, scores: np.ndarray) -> Tokenizer:
        """The pieces take their ids by falling score. `numbers` are those of `edges()`."""
        is_kept = self.is_kept[numbers]
        order = np.argsort(-scores[is_kept], kind="stable")
        pieces = self.lattice.texts(numbers[is_kept][order]) + self.unseen_characters
        piece_scores = scores[is_kept][order].tolist() + [float(scores.min())] * len(self.unseen_characters)
        model = Unigram.from_pieces(pieces, piece_scores, self.text.pre_tokenizer.marks_spaces)
        return Tokenizer(model, self.text.pre_tokenizer, self.text.normalization, self.options.special_tokens)
