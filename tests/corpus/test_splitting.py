import json
import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.corpus.readers import labelling, text
from mergelab.corpus.store import PARTS, Corpus, overlap, splitting, writing
from mergelab.corpus.store.joined import read_joined, write_joined
from mergelab.corpus.store.overlap import compare_lines, hash_lines
from mergelab.corpus.store.splitting import part_sizes, split_corpus
from mergelab.errors import InputError
from mergelab.files import write_json
from mergelab.report.parts import overlap_note


def split(prepare, rows, **settings):
    lines = (json.dumps(dict(zip(("lang", "topic", "text"), row, strict=True))) for row in rows)
    corpus = prepare({"a.jsonl": "\n".join(lines)})
    split_corpus("text", corpus.path, "split.parquet", {"seed": 0, "train": 0.6, "validation": 0.2, **settings})
    return Corpus(corpus.path, "split.parquet")


@given(
    st.lists(st.tuples(st.sampled_from("xy"), st.sampled_from("abBéक𝒜10"), st.sampled_from(["p", "q\nr"]))),
    st.integers(0, 9),
)
@settings(max_examples=30)
def test_split_and_joined_text_follow_the_definition(prepare, tmp_path, more, seed):
    rows = [*more, *((lang, topic, topic + lang) for topic in "abBéक𝒜10" for lang in "xy")]
    corpus = split(prepare, rows, seed=seed, train=4)
    topics = sorted({topic for _, topic, _ in rows})
    random.Random(seed).shuffle(topics)
    for part, wanted in zip(PARTS, (topics[:4], topics[4:5], topics[5:]), strict=True):
        assert corpus.select(part).topics() == wanted
        write_joined(corpus.select(part), "text", ["y"], [tmp_path / "y.txt"])
        joined = read_joined(tmp_path / "y.txt")
        texts = ["\n".join(text for lang, t, text in rows if (lang, t) == ("y", topic)).encode() for topic in wanted]
        assert joined.data[:] == b"\n".join(texts)
        assert [
            joined.data[a:b].removesuffix(b"\n") for a, b in zip(joined.starts, joined.starts[1:], strict=False)
        ] == texts
        documents = [text.encode() for topic in wanted for lang, t, text in rows if (lang, t) == ("y", topic)]
        assert [joined.data[a:b].removesuffix(b"\n") for a, b in pairwise(joined.document_starts)] == documents


def test_a_fraction_is_rounded_down_exactly():
    assert part_sizes(100, 0.29, 0.205, "text") == [29, 20, 51]


def test_too_few_topics_names_the_split():
    with pytest.raises(InputError, match=r"3 topic.*validation split"):
        part_sizes(3, 0.6, 0.2, "text")


def test_a_language_missing_from_a_split_is_named(prepare, tmp_path):
    corpus = split(prepare, [("en", str(topic), "a") for topic in range(5)])
    with pytest.raises(InputError, match=r"test split.*'hi', only in en"):
        write_joined(corpus.select("test"), "text", ["hi"], [tmp_path / "hi.txt"])


def overlap_of(corpus, folder, shares=1):
    indexes = [folder / f"lines-{share}.json" for share in range(shares)]
    for share, index in enumerate(indexes):
        write_json(index, hash_lines(replace(corpus, share=(share, shares)), index))
    return {part: {lang: dict(row) for lang, row in rows.items()} for part, rows in compare_lines(indexes).items()}


def test_overlap_counts_heldout_lines_that_training_repeats(prepare, tmp_path):
    corpus = split(prepare, [("en", str(topic), f"same\nown line {topic}\n\nalso {topic}") for topic in range(5)])
    assert overlap_of(corpus, tmp_path)["test"] == {
        "en": {"lines": 3, "share_of_lines": 0.3333, "share_of_bytes": 0.2, "largest_topic_share": 1}
    }


@given(st.lists(st.text("aक \n", max_size=30).filter(str.strip), min_size=10, max_size=10), st.integers(1, 4))
@settings(max_examples=15)
def test_overlap_follows_its_definition_however_the_text_is_cut(prepare, tmp_path, monkeypatch, documents, shares):
    for module, name, value in [
        (text, "BLOCK_BYTES", 5),
        (text, "WINDOW_BYTES", 3),
        (writing, "ROW_GROUP_TABLES", 2),
        (labelling, "BLOCK_BYTES", 9),
        (overlap, "LINES_AT_ONCE", 4),
    ]:
        monkeypatch.setattr(module, name, value)
    files = {f"{'xy'[number % 2]}/{number // 2}.txt": document for number, document in enumerate(documents)}
    split_corpus("text", prepare(files, path="{lang}/{topic}.txt").path, "split.parquet", {"seed": 1})
    corpus = Corpus("corpus.parquet", "split.parquet")
    lines, largest = defaultdict(list), defaultdict(int)
    for part in PARTS:
        for lang, topic, _ in corpus.select(part).documents():
            own = [line.encode() for line in files[f"{lang}/{topic}.txt"].split("\n") if line.strip()]
            lines[part, lang] += own
            largest[part, lang] = max(largest[part, lang], len(b"".join(own)))
    trained = {*lines.pop(("train", "x")), *lines.pop(("train", "y"))}
    found = overlap_of(corpus, tmp_path, shares)
    for (part, lang), own in lines.items():
        repeated = [line for line in own if line in trained]
        assert found[part][lang] == {
            "lines": len(own),
            "share_of_lines": round(len(repeated) / len(own), 4),
            "share_of_bytes": round(len(b"".join(repeated)) / len(b"".join(own)), 4),
            "largest_topic_share": round(largest[part, lang] / len(b"".join(own)), 2),
        }


def test_the_report_says_where_one_topic_holds_much_of_the_test_text(prepare, tmp_path):
    rows = [(lang, str(topic), f"{lang} line {topic:02}") for lang in ("en", "hi") for topic in range(50)]
    even = split(prepare, rows)
    assert list(overlap_note(overlap_of(even, tmp_path))) == []
    large = even.select("test").topics()[0]
    corpus = split(prepare, [*rows, ("hi", large, "x" * 60)])  # 70 of the 160 bytes in ten topics
    assert list(overlap_note(overlap_of(corpus, tmp_path, shares=3))) == [
        "One topic holds 44% of the test text in Hindi (hi), so the figures lean on it."
    ]


def shares_of(corpus, lang):
    return [len(corpus.select(part, [lang]).topics()) for part in PARTS]


@pytest.mark.parametrize("seed", range(4))
def test_languages_that_share_no_topic_get_their_exact_shares(prepare, seed):
    sizes = {"en": 2000, "hi": 10, "te": 5, "mr": 3}
    corpus = split(prepare, [(lang, f"{lang}{n}", "a") for lang in sizes for n in range(sizes[lang])], seed=seed)
    assert [shares_of(corpus, lang) for lang in sizes] == [[1200, 400, 400], [6, 2, 2], [3, 1, 1], [1, 1, 1]]


@pytest.mark.parametrize("seed", range(6))
def test_a_small_language_whose_topics_a_large_one_has_gets_some_of_each_part(prepare, seed):
    sizes = {"en": 1000, "hi": 40, "te": 5}
    corpus = split(prepare, [(lang, str(n), "a") for lang in sizes for n in range(sizes[lang])], seed=seed)
    for lang, size in sizes.items():
        train, validation, test = shares_of(corpus, lang)
        assert abs(train - 0.6 * size) <= 0.1 * size
        assert abs(validation - 0.2 * size) <= 0.1 * size
        assert test
    parts_with = Counter(topic for part in PARTS for topic in corpus.select(part).topics())
    assert set(parts_with.values()) == {1}


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.integers(0, 40).map(str), st.just("a")), max_size=30))
@settings(max_examples=15)
def test_the_training_topics_do_not_depend_on_validation(prepare, more):
    """The guard against leaks relies on it."""
    rows = [*more, *(("x", str(topic), "a") for topic in range(10))]
    trained = [split(prepare, rows, validation=share).select("train").topics() for share in (0, 0.3)]
    assert trained[0] == trained[1]


def test_one_topic_in_each_language_names_the_remedy(prepare):
    with pytest.raises(InputError, match="'documents: lines'"):
        split(prepare, [(lang, lang, "a") for lang in "abcdefg"])


def test_a_split_by_hash_is_near_its_shares_and_new_topics_move_no_old_one(prepare):
    def parts(count, **settings):
        corpus = split(prepare, [(lang, f"t{n}", "a") for lang in "xy" for n in range(count)], by="hash", **settings)
        assert corpus.select("test", ["x"]).topics() == corpus.select("test", ["y"]).topics()
        return {topic: part for part in PARTS for topic in corpus.select(part).topics()}

    few, many = parts(100), parts(5000)
    assert few.items() <= many.items()
    assert [Counter(many.values())[part] / 5000 for part in PARTS] == pytest.approx([0.6, 0.2, 0.2], abs=0.02)
    assert parts(100, seed=1) != few


def test_too_many_topics_to_shuffle_names_the_split_by_hash(prepare, monkeypatch):
    monkeypatch.setattr(splitting, "MAX_SHUFFLED_TOPICS", 9)
    with pytest.raises(InputError, match="'by: hash'"):
        split(prepare, [("x", str(topic), "a") for topic in range(10)])
