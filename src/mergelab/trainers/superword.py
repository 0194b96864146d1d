"""BPE whose later tokens may span several words, after SuperBPE (Liu et al., 2025).

The first stage is plain BPE on words. The second encodes whole clauses with those merges and goes on merging. The
result is plain BPE behind the pattern that cuts clauses, so every library reads it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mergelab.counting.clauses import clause_pre_tokenizer
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import check_weighted_size
from mergelab.errors import InputError
from mergelab.kernels.threads import thread_count
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import EncodedWords
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.clauses.encoding import encode_clauses
from mergelab.trainers.clauses.phrases import heavy_phrases, pair_weights
from mergelab.trainers.clauses.sampling import choose_strides, sample_streams
from mergelab.trainers.options import TrainingOptions, TrainingText

PAIRS_PER_MERGE = 3  # the first floor lets about this many pairs through for each merge that is wanted
FLOOR_STEP = 3


def _first_stage(text: TrainingText, options: TrainingOptions, pre_tokenizer: PreTokenizer) -> Tokenizer:
    """BPE on the words, spelled as the second stage's pre-tokenizer needs it. It keeps at least the alphabet."""
    tokenizer = train_bpe(
        replace(text.combined(), pre_tokenizer=pre_tokenizer),
        options.vocab_size,
        options.min_frequency,
        options.limit_alphabet,
        alphabet=text.pre_tokenizer.alphabet(options.alphabet),
        special_tokens=options.special_tokens,
    )
    return tokenizer.truncated(round(options.transition * options.vocab_size))


def _encoded_clauses(
    text: TrainingText, options: TrainingOptions, pre_tokenizer: PreTokenizer, model: BPE
) -> list[EncodedWords]:
    """The clauses of each language's sample, with counts that stand for its whole text at its weight."""
    sizes = [counts.weighted_size() for counts in text.counts]
    weights = [1] * len(sizes) if text.weights is None else text.weights
    strides = choose_strides(sizes, options.sample_bytes)
    threads = thread_count(options.threads)
    encoded = []
    weighted_size = 0.0
    for streams, size, weight, stride in zip(text.streams, sizes, weights, strides, strict=True):
        sample = sample_streams(streams, size, stride, options.seed)
        clauses = count_words(sample, pre_tokenizer, text.normalization, threads)
        if size and stride == 1 and not len(clauses):
            raise InputError(
                "superword reads its text twice, and found none the second time. Give it a file or a list."
            )
        weighted_size += clauses.weighted_size() * int(weight) * stride
        check_weighted_size(weighted_size)
        for batch in encode_clauses(model, clauses, threads):
            encoded.append(batch._replace(counts=batch.counts * (int(weight) * stride)))
    return encoded


def _second_stage(model: BPE, clauses: Sequence[EncodedWords], add: int, options: TrainingOptions) -> BPE:
    """Guess a floor that no merge will fall below, and lower it if the pairs above it run out."""
    buckets = pair_weights(clauses, add)
    least = max(options.min_frequency, 1)
    floor = int(np.sort(buckets)[-min(PAIRS_PER_MERGE * add, len(buckets))])
    while True:
        floor = max(floor, least)
        phrases = heavy_phrases(clauses, buckets, floor)
        grown = continue_bpe(model, phrases, add, floor, options.special_tokens.texts, options.max_words)
        if len(grown.tokens) == len(model.tokens) + add or floor == least:
            return grown
        floor //= FLOOR_STEP


def train(text: TrainingText, options: TrainingOptions) -> Tokenizer:
    """The method `superword`."""
    if len(text.streams) != len(text.counts):
        raise InputError(
            "superword learns across words, so it needs each language's text as well as its word counts. "
            "Train it from text, or choose another method."
        )
    pre_tokenizer = clause_pre_tokenizer(text.pre_tokenizer)
    first = _first_stage(text, options, pre_tokenizer)
    add = options.vocab_size - len(first)
    if not add:
        return first
    clauses = _encoded_clauses(text, options, pre_tokenizer, first.bpe)
    return replace(first, model=_second_stage(first.bpe, clauses, add, options))
