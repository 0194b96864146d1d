"""Encoding words with any model, and going on merging from it, against a plain encoder."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from tokenizer_support import TRAINING, counted

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.models import BPE, merge_array
from mergelab.tokenizer.word_encoding import EncodedWords, encode_words, own_parts
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.bpe.training import train_bpe

LINES = PreTokenizer.from_pattern(r"[^\n]+")
word_counts = st.dictionaries(st.text("aabc ", min_size=1, max_size=12), st.integers(1, 9), min_size=1, max_size=12)
choices = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), max_size=14)


def arbitrary_model(pairs, ignore_merges=False):
    """Merges that no training chose, so some tokens are made twice and others are never reached."""
    tokens, merges = list(" abc"), []
    for left, right in pairs:
        left, right = left % len(tokens), right % len(tokens)
        token = tokens[left] + tokens[right]
        if len(token) <= 6 and all(merge[:2] != (left, right) for merge in merges):
            tokens += [token] * (token not in tokens)
            merges.append((left, right, tokens.index(token)))
    return BPE(tokens, "characters", merge_array(merges), ignore_merges)


def as_counts(counts):
    return WordCounts.from_counts({word.encode(): count for word, count in counts.items()}, LINES)


def plain_encode(word, merges):
    tokens = list(word)
    while found := [(merges.index(pair), at) for at, pair in enumerate(pairwise(tokens)) if pair in merges]:
        at = min(found)[1]
        tokens[at : at + 2] = [tokens[at] + tokens[at + 1]]
    return tokens


def plain_continue(base, counts, add, forbidden=(), max_words=99):
    """Encodes every word afresh before each merge."""
    tokens, merges = list(base.tokens), base.merge_strings()
    while len(tokens) < len(base.tokens) + add:
        weights = Counter()
        for word, count in counts.items():
            for pair in pairwise(plain_encode(word, merges)):
                if "".join(pair) not in forbidden and len("".join(pair).split()) <= max_words:
                    weights[pair] += count
        if not weights:
            break
        merges.append(min(weights, key=lambda pair: (-weights[pair], *map(tokens.index, pair))))
        tokens += ["".join(merges[-1])] * ("".join(merges[-1]) not in tokens)
    return tokens, merges


def encoded(model, counts):
    ids, offsets, _ = encode_words(model, as_counts(counts))
    return [[model.tokens[number] for number in ids[start:end]] for start, end in pairwise(offsets)]


@given(choices, word_counts, st.booleans())
def test_words_are_encoded_as_by_the_plain_encoder(pairs, counts, ignore_merges):
    model = arbitrary_model(pairs, ignore_merges)
    counts |= dict.fromkeys(model.tokens, 1)
    merges = model.merge_strings()
    assert encoded(model, counts) == [
        [word] if ignore_merges and word in model.tokens else plain_encode(word, merges) for word in counts
    ]
    for token, (left, right) in zip(model.tokens, own_parts(model), strict=True):
        assert (left >= 0) == (len(token) > 1 and plain_encode(token, merges) == [token])
        assert left < 0 or model.tokens[left] + model.tokens[right] == token


@given(choices, word_counts, st.integers(0, 12), st.sampled_from([1, 2, 99]))
def test_continuing_equals_encoding_afresh_before_each_merge(pairs, counts, add, max_words):
    base, forbidden = arbitrary_model(pairs), ["ab", "a a"]
    model = continue_bpe(base, encode_words(base, as_counts(counts)), add, 1, forbidden, max_words)
    assert (model.tokens, model.merge_strings()) == plain_continue(base, counts, add, forbidden, max_words)
    assert all(plain_encode(token, model.merge_strings()) == [token] for token in model.tokens[len(base.tokens) :])


def test_a_merge_that_spells_an_old_token_takes_no_id_and_wakes_its_merges():
    merges = merge_array([(0, 1, 4), (1, 2, 5), (0, 5, 6), (6, 3, 7)])  # `a b` comes first, so `a bc` never meet
    base = BPE(["a", "b", "c", "d", "ab", "bc", "abc", "abcd"], "characters", merges)
    model = continue_bpe(base, encode_words(base, as_counts({"abcdd": 5, "abc": 9})), 1)
    assert (model.tokens[8:], model.merge_strings()[4:]) == (["abcdd"], [("ab", "c"), ("abcd", "d")])


def test_a_new_token_completes_an_old_one_as_it_would_in_tiktoken():
    base = BPE(["a", "b", "c", "abc"], "characters", None, True, range(4))
    counts = {"ab": 9, "abcc": 2, "cabc": 1, "cc": 3}
    model = continue_bpe(base, encode_words(base, as_counts(counts)), 2)
    assert model.merge_strings() == [("a", "b"), ("ab", "c"), ("c", "c")]
    ranks = {token.encode(): rank for rank, token in enumerate(model.tokens)}
    library = tiktoken.Encoding("", pat_str=".+", mergeable_ranks=ranks, special_tokens={})
    assert encoded(model, counts) == [[model.tokens[n] for n in library.encode(word)] for word in counts]


@pytest.mark.parametrize("design", ["multilingual", "metaspace"])
def test_continuing_on_the_same_text_equals_training_further(design):
    counts = counted(TRAINING * 2, design)  # every word is common enough that light pairs are forgotten
    small, large = train_bpe(counts, 600, limit_alphabet=60), train_bpe(counts, 1100, limit_alphabet=60)
    model = continue_bpe(small.bpe, encode_words(small.bpe, counts), 500)
    assert model.merge_strings() == large.merge_strings()


@pytest.mark.parametrize(("ids", "offsets"), [([0, 4], [0, 2]), ([0, -2], [0, 2]), ([0, 1], [0, 3]), ([0], [0, 1, 1])])
def test_words_that_do_not_fit_the_model_are_refused(ids, offsets):
    with pytest.raises(InputError):
        continue_bpe(arbitrary_model([]), EncodedWords(np.array(ids), np.array(offsets), np.ones(1, int)), 1)
