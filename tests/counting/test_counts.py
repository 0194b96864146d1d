import random

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import mergelab
from mergelab.corpus import blocks
from mergelab.counting import counter
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import read_dict_txt, write_dict_txt
from mergelab.counting.units import count_units

DESIGNS = ["gpt2", "marks", "metaspace"]
AWKWARD = [
    *"'strevmld aZ09.!<>▁\n\r\t\x0b\x0c\x00\x1c\x85\xa0\u2028",
    *"\u3000\u180e\u200b\u200c\u200d\ufeffहिन्दी।१๓ำ日の𝒜😀½é\u0301",
    *["  ", " ", "'re", "'ll", "'S", "a" * 17, "తెలుగు" * 4],
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=60).map("".join)


@pytest.mark.parametrize("design", DESIGNS)
@given(documents=st.lists(texts, max_size=5), threads=st.integers(1, 3))
def test_counts_equal_the_reference(design, documents, threads):
    dictionary = mergelab.count_texts(documents, design, threads)
    assert reference.spelled_counts(dictionary) == reference.count(documents, design)


@pytest.mark.parametrize("design", DESIGNS)
def test_counts_survive_growing_and_emptying_the_tables(design, monkeypatch):
    monkeypatch.setattr(counter, "MOST_CHUNKS", 3000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    choose = random.Random(1)
    shared = "same first sixteen bytes".replace(" ", "")
    words = [
        choose.choice(["", shared]) + "".join(choose.choices("abक.", k=choose.randint(1, 12))) for _ in range(9000)
    ]
    documents = [" ".join(choose.choices(words, k=100)) for _ in range(300)] + ["x" * 70_000]
    assert reference.spelled_counts(mergelab.count_texts(documents, design, 2)) == reference.count(documents, design)


@given(texts)
def test_units_equal_the_pattern(text):
    assert count_units(text.encode()) == len(reference.UNIT.findall(text))


def test_hindi_is_one_unit_and_under_marks_one_pretoken():
    word = "हिन्दी".encode()
    assert count_units(word) == 1
    assert [len(PreTokenizer.named(name).split(word)) - 1 for name in ("marks", "multilingual", "gpt2")] == [
        1,
        1,
        6,
    ]


def test_india_pages_hold_the_published_units(data):
    pages = data / "wiki_india" / "corpus"
    units = [count_units((pages / f"{lang}.faithful.txt").read_bytes()) for lang in ("en", "hi", "te", "mai")]
    assert units == [186_367, 88_359, 36_292, 5_808]


def test_dict_txt_is_ordered_by_count_and_then_by_type(tmp_path):
    counts = mergelab.count_texts(["b é a a\nb"]).to_counts()
    write_dict_txt(counts, tmp_path / "dict.txt")
    assert (tmp_path / "dict.txt").read_text() == "b 2\nĠa 2\nĊ 1\nĠÃ© 1\n"
    assert read_dict_txt(tmp_path / "dict.txt") == counts


@pytest.mark.parametrize("line", ["cat", "cat x", "cat 0", "cat -1", "a b 1", "क 1", f"cat {2**63}"])
def test_malformed_dict_txt_names_the_line(tmp_path, line):
    (tmp_path / "dict.txt").write_text(f"dog 3\n{line}\n")
    with pytest.raises(mergelab.InputError, match="line 2"):
        read_dict_txt(tmp_path / "dict.txt")
