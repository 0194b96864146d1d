"""`fewest` and `unigram`, and the lattice under them."""

import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import made_up_text
from trainers import method_references as plain
from trainers.method_support import counted, trained

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers import fewest, unigram
from mergelab.trainers.lattice.likelihood import expected_counts
from mergelab.trainers.lattice.selection import Selection
from mergelab.trainers.lattice.shortest_paths import find_savings
from mergelab.trainers.lattice.token_counts import count_unigram_tokens
from mergelab.trainers.options import TrainingOptions, TrainingText

LEAST_SIZE = 257 + len(plain.REQUIRED)
PARTS = [*"aab  cdéक日😀\0", "ab", "abc", "<s>", "<0x41>", "<unk>"]
WORDS = st.lists(st.sampled_from(PARTS), min_size=1, max_size=6).map("".join)
COUNTS = st.dictionaries(WORDS, st.integers(1, 40), min_size=1, max_size=14)
OPTIONS = st.builds(
    TrainingOptions,
    vocab_size=st.integers(LEAST_SIZE + 1, LEAST_SIZE + 25),
    special_tokens=st.sampled_from([SpecialTokens(), SpecialTokens(bos="<s>"), SpecialTokens(extra=["ab"])]),
    min_frequency=st.sampled_from([1, 1, 20]),
    limit_alphabet=st.sampled_from([None, None, 4]),
)
LONG_WORDS = {"ab" * 40 + "c": 3, "a" * 70: 2, "abcab": 9}
both_methods = pytest.mark.parametrize("method", ["fewest", "unigram"])


def text_of(counts):
    return TrainingText([WordCounts.from_counts({word.encode(): n for word, n in counts.items()}, "multilingual")])


@pytest.mark.parametrize(("method", "reference"), [(fewest, plain.fewest), (unigram, plain.unigram)])
@given(counts=COUNTS, options=OPTIONS)
@example(counts=LONG_WORDS, options=TrainingOptions(LEAST_SIZE + 5))
@settings(max_examples=40)
def test_pieces_and_scores_equal_the_reference(method, reference, counts, options):
    model = method.train(text_of(counts), options).model
    unseen = plain.REQUIRED.difference(*counts)
    learned = dict(zip(model.tokens[:-257], model.scores, strict=False))
    assert unseen <= set(learned)
    assert {piece: learned[piece] for piece in learned.keys() - unseen} == reference(counts, options)


def random_selection(counts, seed):
    selection = Selection(text_of(counts), TrainingOptions(1000), 10)
    eligible = np.flatnonzero(selection.lattice.is_eligible)
    selection.add(eligible[np.random.default_rng(seed).random(len(eligible)) < 0.4])
    return selection


@given(counts=COUNTS, seed=st.integers(0, 99), unseen=st.integers(0, 3))
@example(counts={f"{number:08b}": number for number in range(1, 256)}, seed=0, unseen=1)  # two batches
def test_savings_are_those_of_taking_each_edge_out_or_putting_it_in(counts, seed, unseen):
    selection = random_selection(counts, seed)
    lattice, edges = selection.lattice, selection.edges()
    others = lattice.edges(lattice.is_eligible & ~selection.is_kept)
    kept, rest = lattice.texts(edges.numbers[1:]), lattice.texts(others.numbers)
    found = find_savings(lattice, lattice.word_counts, unseen, edges, others, 1)
    for ours, theirs in zip(found, plain.savings(counts.items(), unseen, set(kept), set(rest)), strict=True):
        assert ours[1:].tolist() == [theirs[piece] for piece in kept + rest]


def test_expected_counts_stay_in_range_on_the_longest_word_of_rare_characters():
    word = "".join(map(chr, range(0x4E00, 0x4E40)))
    selection = Selection(text_of({word: 5}), TrainingOptions(1000), 10)
    for probability in (0.0, 1.0):
        found = expected_counts(selection.lattice, selection.edges(), np.full(65, probability), 1)
        assert found[1:] == pytest.approx([5] * 64)


def test_unigram_learns_the_probabilities_that_made_the_words():
    truth = {"kato": 0.4, "miru": 0.3, "sen": 0.2, "lypw": 0.1}
    choose = random.Random(0)
    words = ["".join(choose.choices(list(truth), list(truth.values()), k=choose.randint(1, 5))) for _ in range(4000)]
    alphabet = set("".join(truth)) | plain.REQUIRED
    model = trained("unigram", [words], 257 + len(alphabet) + len(truth)).model
    assert dict(zip(model.tokens[:4], np.exp(model.scores), strict=False)) == pytest.approx(truth, abs=0.02)


@pytest.fixture(scope="module")
def articles():
    return [made_up_text(lang, 0, 150) for lang in ("en", "hi")]


def test_fewest_encodes_each_word_by_a_shortest_path(articles):
    tokenizer = trained("fewest", [articles], 600)
    pieces = set(tokenizer.model.tokens[:-257])
    for word in counted([made_up_text("en", 1), made_up_text("hi", 1)], "multilingual").to_counts():
        path = plain.shortest_path(len(word.decode()), plain.edges_of(word.decode(), pieces))
        parts = [word.decode()[start:end] for start, end in path]
        assert len(tokenizer.encode(word.decode())) == sum(1 if p in pieces else len(p.encode()) for p in parts)


def test_fewest_takes_fewer_held_out_tokens_than_bpe(articles):
    held_out = made_up_text("en", 1, 100) + made_up_text("hi", 1, 100)
    ours, theirs = (len(trained(method, [articles], 700).encode(held_out)) for method in ("fewest", "bpe"))
    assert ours < 0.97 * theirs


@both_methods
def test_multiplying_every_count_changes_nothing(method, articles):
    assert trained(method, [articles], 600).to_json() == trained(method, [articles], 600, weights=[10**12]).to_json()


@both_methods
def test_rare_characters_give_way_where_the_alphabet_would_not_fit(method):
    text = "".join(map(chr, range(0x4E00, 0x5600))) + " 日本語" * 50
    tokenizer = trained(method, [[text]], 400)
    assert len(tokenizer) == 400
    assert " 日本語" in tokenizer.ids
    assert tokenizer.decode(tokenizer.encode(text)) == text


@both_methods
@pytest.mark.parametrize("design", ["multilingual", "metaspace"])
def test_token_counts_from_word_counts_are_the_encoders(method, design, articles):
    tokenizer = trained(method, [articles], 500, design)
    texts = [made_up_text("hi", 2), made_up_text("te", 2), "x\0y <0x41> <unk> 😀😀", "e" * 300]
    assert count_unigram_tokens(tokenizer.model, counted(texts, design)) == len(tokenizer.encode_each(texts).ids)


@pytest.mark.parametrize("method", [fewest, unigram])
def test_words_that_never_occur_are_left_out(method):
    counts = text_of({"abab": 3, "cdcd": 1}).counts[0]
    with_zero = WordCounts(counts.pre_tokenizer, counts.data, counts.offsets, np.array([3, 0]))
    options = TrainingOptions(300)
    assert method.train(TrainingText([with_zero]), options).tokens == method.train(text_of({"abab": 3}), options).tokens


@both_methods
def test_impossible_options_are_refused(method):
    with pytest.raises(InputError, match=f"take {LEAST_SIZE + 1}. Choose at least"):
        trained(method, [["text"]], LEAST_SIZE, special_tokens=SpecialTokens(eos="</s>"))
    with pytest.raises(InputError, match="only over characters"):
        trained(method, [["text"]], 300, alphabet="bytes")


@pytest.mark.parametrize("method", [fewest, unigram])
def test_words_that_are_not_text_are_refused(method):
    with pytest.raises(InputError, match="UTF-8"):
        method.train(TrainingText([WordCounts.from_counts({b"\xff" * 4: 5}, "gpt2")]), TrainingOptions(300))
