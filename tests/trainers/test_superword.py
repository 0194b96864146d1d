"""`superword`: its merges, its clauses and its sample."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import made_up_text
from trainers import method_references as plain
from trainers.method_support import counted, streams_of, trained

from mergelab.corpus.blocks import TextBlock, whole_documents
from mergelab.counting.clauses import clause_pre_tokenizer
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers import superword
from mergelab.trainers.clauses import encoding
from mergelab.trainers.clauses.sampling import choose_strides, sample_streams
from mergelab.trainers.options import TrainingOptions, TrainingText

PARTS = [" a", " a", " b", " of", " the", " कि", "ab", "'s", ",", ".", "\n", "  ", "12", " 7", "<s>", "日"]
DOCUMENTS = st.lists(st.lists(st.sampled_from(PARTS), min_size=5, max_size=60).map("".join), min_size=1, max_size=6)


@given(
    documents=DOCUMENTS,
    design=st.sampled_from(["multilingual", "gpt2", "qwen"]),
    vocab_size=st.integers(258, 310),
    options=st.fixed_dictionaries(
        {
            "transition": st.sampled_from([0.5, 0.9, 0.95, 1.0]),
            "max_words": st.integers(1, 4),
            "min_frequency": st.integers(1, 3),
            "special_tokens": st.sampled_from([SpecialTokens(), SpecialTokens(bos="<s>", extra=[" a b"])]),
        }
    ),
)
@settings(max_examples=60)
def test_merges_and_token_counts_equal_the_reference(documents, design, vocab_size, options):
    tokenizer = trained("superword", [documents], vocab_size, design, **options)
    words, clauses = (counted(documents, cutter).to_counts() for cutter in (design, tokenizer.pre_tokenizer))
    merges, tokens = plain.superword(words, clauses, TrainingOptions(vocab_size, **options))
    assert tokenizer.merge_strings() == merges
    assert len(tokenizer.encode_each(documents).ids) == tokens


@pytest.mark.parametrize("pairs_per_merge", [1, 3])
def test_leaving_out_rare_pairs_changes_no_merge(pairs_per_merge, monkeypatch):
    documents = [made_up_text("en", 0, 60)] * 3 + [made_up_text("en", 1, 60)]
    monkeypatch.setattr(superword, "PAIRS_PER_MERGE", pairs_per_merge)
    tokenizer = trained("superword", [documents], 400)
    words, clauses = (counted(documents, cutter).to_counts() for cutter in ("multilingual", tokenizer.pre_tokenizer))
    assert tokenizer.merge_strings() == plain.superword(words, clauses, TrainingOptions(400))[0]


@pytest.mark.parametrize(
    ("design", "clauses"),
    [
        ("multilingual", "In (the) year |202|4|, it's कि|...| and| | so on|.\n\n| | next"),
        ("qwen", "In (the) year |2|0|2|4|, it's कि|...| and| | so on|.\n\n| | next"),
        ("gpt2", "In (the) year| 2024|, it's कि|...| and| | so on|.\n\n| | next"),
    ],
)
def test_clauses_end_at_numbers_punctuation_runs_line_ends_and_extra_spaces(design, clauses):
    text = clauses.replace("|", "").encode()
    cuts = clause_pre_tokenizer(PreTokenizer.named(design)).split(text)
    assert "|".join(text[start:end].decode() for start, end in pairwise(cuts)) == clauses


@pytest.mark.parametrize("options", [{}, {"alphabet": "characters", "limit_alphabet": 20}])
def test_encoding_clauses_by_their_parts_gives_the_same_ids(options, monkeypatch):
    documents = [made_up_text(lang, 0, 200) for lang in ("en", "hi", "ja")]
    tokenizer = trained("superword", [documents], 600, **options)
    clauses = counted(documents, tokenizer.pre_tokenizer)
    monkeypatch.setattr(encoding, "BATCH_BYTES", 3000)
    monkeypatch.setattr(encoding, "MOST_PART_BYTES", 5000)

    def listed(batches):
        return sorted(
            (ids[start:end].tolist(), count)
            for ids, offsets, counts in batches
            for (start, end), count in zip(pairwise(offsets), counts, strict=True)
        )

    assert listed(encoding.encode_clauses(tokenizer.bpe, clauses, 3)) == listed([encode_words(tokenizer.bpe, clauses)])


def cut_streams(documents, every):
    """The documents with a stream for each `every` characters."""

    def block_at(text, start):
        data = np.frombuffer(text[start : start + every].encode(), np.uint8)
        yield TextBlock(data, np.array([0, len(data)]), start > 0)

    return [partial(block_at, text, start) for text in documents for start in range(0, len(text), every)]


@pytest.mark.parametrize("every", [1, 7, 500])
def test_a_sample_is_the_same_however_the_text_is_cut(every):
    documents = [made_up_text(lang, seed, 1 + seed) for lang in ("hi", "en") for seed in range(6)]
    size = len("".join(documents).encode())

    def sample(streams, seed=0):
        return list(whole_documents(sample_streams(streams, size, 4, seed)))

    whole = sample(streams_of(documents))
    assert sample(cut_streams(documents, every)) == whole
    assert sample(streams_of(documents), seed=1) != whole
    assert sum(map(len, whole)) == pytest.approx(size / 4, rel=0.1)
    assert all(any(part.decode() in document for document in documents) for part in whole)


@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=8), st.integers(1, 10**10))
def test_strides_keep_the_sample_within_its_size_and_small_languages_whole(sizes, sample_bytes):
    strides = choose_strides(sizes, sample_bytes)
    assert sum(size / stride for size, stride in zip(sizes, strides, strict=True)) <= sample_bytes * 1.000001
    assert all(stride == 1 for size, stride in zip(sizes, strides, strict=True) if size * len(sizes) < sample_bytes)


def test_a_sampled_language_keeps_its_weight():
    large, small = ["big dog\n" * 3000], ["ok cat\n" * 1000]
    tokenizer = trained("superword", [large, small], 265, transition=264 / 265, sample_bytes=14_000)
    assert tokenizer.decode([264]) == "big dog"


def test_word_counts_alone_are_refused():
    counts = counted(["a b"], "multilingual")
    with pytest.raises(InputError, match="needs each language's text"):
        superword.train(TrainingText([counts]), TrainingOptions(300))
    with pytest.raises(InputError, match="reads its text twice"):
        superword.train(TrainingText([counts], None, [streams_of([])]), TrainingOptions(300))
