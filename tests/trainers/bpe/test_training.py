import gzip
import json
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import reference
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import made_up_text, peer
from tokenizer_support import counted
from tokenizers import Tokenizer

from mergelab import InputError, add_dictionaries, train_bpe
from mergelab.counting.word_counts import WordCounts
from mergelab.studies.window.segmenting import morpheme_numbers
from mergelab.trainers.bpe.loop import Claimant
from mergelab.trainers.bpe.replay import Replay, tokens_by_size
from mergelab.trainers.bpe.training import BpeTrainer, train_aligned

DESIGNS = ["gpt2", "marks", "metaspace"]
texts = st.lists(st.sampled_from([*"aaabbc  \nकि", "<0x41>", "<0xab>", "aaaa"]), min_size=1, max_size=70).map("".join)
words = st.lists(st.text("aabé", min_size=1, max_size=4), min_size=1, max_size=4)


def compiled(vocabulary):
    return Tokenizer.from_str(vocabulary.to_json()).compile()


@pytest.mark.parametrize("design", DESIGNS)
@given(texts, st.integers(0, 60), st.integers(1, 3), st.none() | st.integers(1, 8))
@example("ab abc bcd bc", 60, 1, None)
@example("aaaa", 60, 1, None)
@example("aaa aa", 60, 1, None)
@example("a b c d e f g h", 60, 1, 4)
def test_merges_equal_the_reference(design, text, merges, min_frequency, limit):
    settings = 280 + merges, min_frequency, limit
    vocabulary = train_bpe(counted(text, design), *settings)
    assert vocabulary.merge_strings() == reference.train(reference.count([text], design), design, *settings)


def check_aligned(counts, segmentations, size, alignment, inverted):
    dictionary = WordCounts.from_counts(counts, "gpt2")
    boundaries = {}
    for raw in counts:
        if morphemes := segmentations.get(raw.decode().removeprefix(" ")):
            ends = np.cumsum([len(morpheme.encode()) for morpheme in morphemes])
            boundaries[reference.spell(raw)] = (ends[:-1] + raw.startswith(b" ")).tolist()
    aligned = {"boundaries": boundaries, "alignment": alignment, "inverted": inverted}
    ours = train_aligned(dictionary, morpheme_numbers(dictionary, segmentations), size, alignment, inverted)
    assert ours.merge_strings() == reference.train(reference.spelled_counts(dictionary), "gpt2", size, **aligned)
    return ours


@given(
    st.lists(st.tuples(words, st.booleans(), st.booleans(), st.integers(1, 9)), min_size=1, max_size=12),
    st.sampled_from([0, 10, 50, 100]) | st.integers(0, 100),
    st.booleans(),
)
def test_aligned_merges_equal_the_reference(entries, alignment, inverted):
    counts = {(" " * spaced + "".join(morphemes)).encode(): count for morphemes, spaced, _, count in entries}
    segmentations = {"".join(morphemes): morphemes for morphemes, _, segmented, _ in entries if segmented}
    ours = check_aligned(counts, segmentations, 330, alignment, inverted)
    if not alignment:
        assert ours.tokens == train_bpe(WordCounts.from_counts(counts, "gpt2"), 330).tokens


@pytest.mark.parametrize(("alignment", "inverted"), [(60, False), (100, True)])
def test_aligned_merges_equal_the_reference_on_a_real_dictionary(data, alignment, inverted):
    from mergelab import count_files
    from mergelab.studies.window.segmenting import read_lexicon

    lexicon = read_lexicon(data / "sigmorphon2022" / "eng.word.dev.tsv.gz").segmentations
    counts = count_files(data / "wiki_en" / "articles.jsonl.gz", "gpt2").sorted().to_counts()
    segmented = [raw for raw in counts if raw.decode().strip() in lexicon][:700]
    check_aligned(
        {raw: counts[raw] for raw in [*segmented, *list(counts)[2000:2200]]}, lexicon, 560, alignment, inverted
    )


def test_the_reference_gives_the_worked_example():
    for inverted, weights in [(False, [1.125, 1.125, 1.125, 0.5]), (True, [0.75, 0.75, 0.75, 1.375])]:
        assert reference.occurrence_weights(list("Ġcats"), [4], 50, inverted) == [65536 * w for w in weights]


@given(st.lists(st.tuples(texts, texts, st.integers(1, 9)), min_size=1, max_size=3))
def test_parity_aware_merges_equal_the_reference(languages):
    *sides, units = zip(*languages, strict=True)
    trainer = BpeTrainer([counted(text) for side in sides for text in side], 280, training=len(units))
    trainer.run(1, [Claimant(lang, len(units) + lang, units[lang]) for lang in range(len(units))])
    expected = reference.train_parity(
        *([reference.count([text], "gpt2") for text in side] for side in sides), units, 280
    )
    assert trainer.tokenizer().merge_strings() == expected


@pytest.mark.parametrize("design", DESIGNS)
@given(texts, texts, st.none() | st.integers(1, 8))
def test_one_encoding_gives_the_librarys_token_count_at_every_size(design, training, other, limit):
    vocabulary = train_bpe(counted(training, design), 295, 1, limit)
    counts = tokens_by_size(counted(other, design), vocabulary)
    for fewer in {0, len(vocabulary.bpe.merges) // 2, len(vocabulary.bpe.merges)}:
        assert counts[-1 - fewer] == len(compiled(vocabulary.truncated(len(vocabulary) - fewer)).encode(other))


@given(texts, texts, st.integers(0, 30))
def test_replay_counts_tokens_and_adjacent_parts(training, other, merges):
    vocabulary = train_bpe(counted(training), 300)
    replay = Replay(counted(other), vocabulary)
    replay.advance(256 + merges)
    encoded = [
        reference.encode(word, vocabulary.merge_strings()[:merges]) for word in reference.pretokens(other, "gpt2")
    ]
    tokens = Counter(token for word in encoded for token in word)
    pairs = Counter(pair for word in encoded for pair in pairwise(word))
    assert replay.token_counts()[256:].tolist() == [tokens[token] for token in vocabulary.tokens[256:]]
    assert replay.adjacencies()[256 + merges :].tolist() == [
        pairs[pair] for pair in vocabulary.merge_strings()[merges:]
    ]


@pytest.mark.parametrize("design", ["gpt2", "metaspace"])
def test_weighted_training_equals_the_library_on_repeated_text(design):
    languages, weights = [made_up_text(lang, 0, 200) for lang in ("en", "hi", "te")], [1, 3, 2]
    ours = train_bpe(add_dictionaries([counted(text, design) for text in languages], weights), 3000, 2)
    request = {"design": design, "texts": languages, "weights": weights, "vocab_size": 3000, "min_frequency": 2}
    [theirs] = peer("bpe.py", [["train", request]])
    model = json.loads(ours.to_json())["model"]
    assert (model["merges"], model["vocab"]) == (theirs["merges"], theirs["vocab"])


@pytest.mark.parametrize("design", DESIGNS)
def test_awkward_text_round_trips_with_the_same_ids_in_both_libraries(design):
    awkward = [
        "mug",
        "क",
        "తె\u200cలు क्\u200dष \u095c \u09df \u0e33",
        "two  spaces\ta tab\n",
        "<0x41> <0xab> <s> <|endoftext|>",
    ]
    choose = random.Random(0)
    awkward += ["x" + "".join(choose.choices("hug's 1\n.<0x41>कि😀\u200d\u3000", k=30)) for _ in range(300)]
    vocabulary = train_bpe(counted(["hug " * 5 + "<0x41><0xab><s><|endoftext|>\n" * 2000, *awkward[5:]], design), 900)
    tokenizer = compiled(vocabulary)
    ids = [tokenizer.encode(text).ids for text in awkward]
    assert [tokenizer.decode(line) for line in ids] == awkward
    assert peer("bpe.py", [["encode", {"tokenizer": vocabulary.to_json(), "texts": awkward}]]) == [ids]


def test_a_weighted_count_of_three_billion_merges_first():
    dictionary = add_dictionaries([counted("ab " * 99), counted("yz")], [1, 3_000_000_000])
    assert train_bpe(dictionary, 257).merge_strings() == [("y", "z")]


def test_weights_that_would_overflow_are_refused():
    with pytest.raises(InputError, match="common factor"):
        add_dictionaries([counted("ab " * 99)], [2**60])


def test_a_vocabulary_below_the_alphabet_is_refused_with_a_size_that_works():
    with pytest.raises(InputError, match=r"vocab_size is 258, but the alphabet alone takes 260"):
        train_bpe(counted("abc", "metaspace"), 258)


def test_one_letter_a_million_times_doubles_up_to_the_longest_token_that_loads():
    vocabulary = train_bpe(counted("a" * 2**20), 300)
    assert [len(token) for token in vocabulary.tokens[256:]] == [2**power for power in range(1, 16)]
    assert len(vocabulary.encode("a" * 2**17)) == 4


@pytest.mark.parametrize("design", DESIGNS)
@given(st.integers(0, 10**6), st.integers(1, 40))
@settings(max_examples=8)
def test_forgetting_light_pairs_changes_no_merge(design, seed, merges):
    """It takes more types than the vocabulary has tokens, all of them common."""
    generator = random.Random(seed)
    words = {"".join(generator.choices("aabc", k=generator.randint(1, 8))) for _ in range(700)}
    text = " ".join(word for word in sorted(words) for _ in range(generator.randint(3, 9)))
    dictionary, size = counted(text, design), 260 + merges
    assert len(dictionary) > size
    assert train_bpe(dictionary, size).merge_strings() == reference.train(reference.count([text], design), design, size)


def test_real_english_gives_the_librarys_merges(data):
    text = gzip.decompress((data / "books_en/sections.jsonl.gz").read_bytes())[:1_500_000].decode(errors="ignore")
    (theirs,) = peer("bpe.py", [("train", {"design": "gpt2", "texts": [text], "vocab_size": 4000, "min_frequency": 1})])
    assert list(map(list, train_bpe(counted(text), 4000).merge_strings())) == theirs["merges"]
