import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.corpus.joined import read_joined, write_joined
from mergelab.corpus.overlap import heldout_overlap
from mergelab.corpus.splitting import part_sizes, split_corpus
from mergelab.corpus.store import PARTS, Corpus
from mergelab.errors import InputError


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


def test_a_fraction_is_rounded_down_exactly():
    assert part_sizes(100, 0.29, 0.205, "text") == [29, 20, 51]


def test_too_few_topics_names_the_split():
    with pytest.raises(InputError, match=r"3 topic.*validation split"):
        part_sizes(3, 0.6, 0.2, "text")


def test_a_language_missing_from_a_split_is_named(prepare, tmp_path):
    corpus = split(prepare, [("en", str(topic), "a") for topic in range(5)])
    with pytest.raises(InputError, match=r"test split.*'hi', only in en"):
        write_joined(corpus.select("test"), "text", ["hi"], [tmp_path / "hi.txt"])


def test_overlap_counts_heldout_lines_that_training_repeats(prepare):
    corpus = split(prepare, [("en", str(topic), f"same\nown line {topic}\n\nalso {topic}") for topic in range(5)])
    assert heldout_overlap(corpus)["test"] == {"en": {"lines": 3, "share_of_lines": 0.3333, "share_of_bytes": 0.2}}
