from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import made_up_text

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import spell
from mergelab.metrics.checks import check_vocabulary
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.tokenizer import Tokenizer


def with_merges(*merges, design="gpt2"):
    symbols = [spell(bytes([byte])) for byte in range(256)]
    tokens, pairs = [bytes([byte]) for byte in range(256)], []
    for left, right in merges:
        pairs.append((tokens.index(left), tokens.index(right)))
        tokens.append(left + right)
    return Tokenizer(BPE.from_pairs(symbols, "bytes", np.array(pairs).reshape(-1, 2)), PreTokenizer.named(design))


def checked(tokenizer, text=""):
    return check_vocabulary(tokenizer, np.bincount(tokenizer.encode(text), minlength=len(tokenizer)))


def test_tokens_that_nothing_encodes_to():
    # `bc` is merged first, so `ab` never meets `c`. No pre-token holds both a letter and a full stop.
    checks = checked(with_merges((b"b", b"c"), (b"a", b"b"), (b"ab", b"c"), (b"a", b"."), (b" ", b"a")))
    assert (checks.unreachable.count, checks.unreachable.examples) == (2, ["abc", "a."])


@pytest.mark.parametrize("name", ["gpt2", "metaspace", "no fallback", "word piece"])
def test_every_trained_token_can_be_reached(samples, name):
    assert checked(samples[name].tokenizer).unreachable.examples == []


def test_tokens_that_only_build_others():
    tokenizer = with_merges((b"t", b"e"), (b"te", b"a"), (b"tea", b"m"), (b"x", b"y"))
    assert checked(tokenizer, "team").only_parts.examples == ["te", "tea"]  # `xy` builds nothing
    assert checked(tokenizer, "team\ntea").only_parts.examples == ["te"]


def test_only_parts_equal_a_plain_count(samples):
    tokenizer, text = samples["metaspace"].tokenizer, made_up_text("hi", 9, 3)
    parts = {left + right: (left, right) for left, right in tokenizer.merge_strings()}
    used = Counter(tokenizer.tokens[token] for token in tokenizer.encode(text))

    def merged_within(token):
        return {token}.union(*map(merged_within, parts[token])) if token in parts else set()

    assert checked(tokenizer, text).only_parts.count == len(set().union(*map(merged_within, used)) - set(used)) > 0
    assert checked(samples["unigram"].tokenizer).only_parts is None


def test_tokens_that_are_not_whole_characters():
    checks = checked(with_merges((b"\xe0", b"\xa4"), (b"\xe0\xa4", b"\x95")))
    assert checks.partial_characters.examples == ["\\xe0\\xa4"]


DIGITS = [str(digit).encode() for digit in range(10)]
PAIRS = [(first, second) for first in DIGITS for second in DIGITS]


@pytest.mark.parametrize(
    ("merges", "cuts", "most"), [([], "1+1+1+1+1+1+1", 1), ([(b"1", b"2"), (b"12", b"3")], "irregular", 3)]
)
def test_how_numbers_are_cut(merges, cuts, most):
    checks = checked(with_merges(*merges))
    assert (checks.number_cuts, checks.most_digits) == (cuts, most)


def test_numbers_in_groups_of_three():
    triples = [(a + b, c) for a, b in PAIRS for c in DIGITS]
    tokenizer = with_merges(*PAIRS, *triples, design="llama3")
    checks = checked(replace(tokenizer, model=replace(tokenizer.model, ignore_merges=True)))
    assert (checks.number_cuts, checks.number_examples[0]) == ("3+3+1", "123|456|7")
