"""Why training stopped short of the size asked for."""

import unicodedata

import numpy as np

from mergelab.counting.patterns import DEFAULT_DESIGN
from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers.options import TrainingOptions

MOST_CUT_AT_MARKS = 0.02  # the share of pre-tokens that may start with a combining mark before the pattern is blamed
WORDS_TO_LOOK_AT = 20_000


def _share_cut_at_marks(counts: WordCounts) -> float:
    """How many of the commonest pre-tokens start with a combining mark that the pattern cuts off a letter."""
    commonest = np.argsort(-counts.counts, kind="stable")[:WORDS_TO_LOOK_AT]
    starts = counts.offsets[commonest]
    firsts = [counts.data[start : start + 4].tobytes().decode(errors="replace")[0] for start in starts]
    marks = {first for first in firsts if unicodedata.category(first).startswith("M")}
    cut_off = {mark for mark in marks if 1 in counts.pre_tokenizer.split(f"a{mark}".encode())}
    weights = counts.counts[commonest]
    return float(weights[[first in cut_off for first in firsts]].sum() / weights.sum()) if cut_off else 0.0


def why_short(tokenizer: Tokenizer, counts: WordCounts, options: TrainingOptions) -> str | None:
    """A few sentences on the cause and the remedy, or None if the tokenizer has `options.vocab_size` tokens."""
    if len(tokenizer) >= options.vocab_size:
        return None
    design = counts.pre_tokenizer.name
    pattern = "your pattern" if design == "custom" else f"the {design} pattern"
    causes = []
    if (share := _share_cut_at_marks(counts)) > MOST_CUT_AT_MARKS:
        causes.append(
            f"{pattern} cuts words at vowel signs and other combining marks, with which {share:.0%} of the pre-tokens "
            f"start, and no token can cross a cut. The design {DEFAULT_DESIGN} keeps such words whole"
        )
    if isinstance(tokenizer.model, BPE):
        ids, offsets, _ = encode_words(tokenizer.model, counts)
        if options.min_frequency > 1 and (np.diff(offsets) > 1).any():
            causes.append(f"no pair is left that occurs {options.min_frequency:,} times. Lower the minimum frequency")
        if options.limit_alphabet and (ids == NONE).any():
            causes.append("the characters past the alphabet's limit are merged with nothing. Raise that limit")
    if not causes:
        causes.append(
            f"{pattern} cuts this text into only {len(counts):,} distinct pre-tokens, which leave nothing more to "
            "learn. Add text, or choose a smaller size"
        )
    return f"Training stopped at {len(tokenizer):,} of {options.vocab_size:,} tokens: {'. Also, '.join(causes)}."
