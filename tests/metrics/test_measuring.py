import json
import math
from collections import Counter
from typing import Annotated

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from metrics.texts import joined
from reference import UNIT
from support import made_up_text

from mergelab.errors import InputError
from mergelab.metrics import measure as measuring
from mergelab.metrics import windows
from mergelab.metrics.catalogue import ByLanguage, Measures, Metric, gini
from mergelab.metrics.decoding import decode, walk_boundaries
from mergelab.metrics.encoding import count_encoding
from mergelab.tokenizer.encoders import Encodings, TokenTable

LOSSLESS = ["gpt2", "metaspace", "unigram", "unigram json"]
ALL = [*LOSSLESS, "nfc", "no fallback", "nmt", "word piece"]
AWKWARD = "mug  \u095c\tक्\u200dष <0x41> <s> <|endoftext|>\n\nहिन्दी\u2028𓀀 \n indented"


def measure(*arguments, **options):
    """As the findings have it."""
    return measuring.measure(*arguments, **options).model_dump(mode="json")


def topics_in(lang):
    return [made_up_text(lang, seed, 3) for seed in range(1, 9)]


def fidelity(sample, text):
    figures = measure(sample.tokenizer, {"en": joined(text)})["fidelity"]
    return {key: value["en"] if isinstance(value, dict) else value for key, value in figures.items()}


@pytest.mark.parametrize("name", ALL)
def test_figures_follow_from_the_library_s_own_encoding(samples, name):
    sample = samples[name]
    topics = {"en": [*topics_in("en"), AWKWARD], "hi": topics_in("hi")}
    block = measure(sample.tokenizer, {lang: joined(*texts) for lang, texts in topics.items()})
    size = sample.tokenizer.vocab_size
    for lang, texts in topics.items():
        ids, text = [token for document in texts for token in sample.encode(document)], "".join(texts)
        lines = [line for document in texts for line in document.split("\n") if line]
        entropy = math.log(sum((count / len(ids)) ** 2.5 for count in Counter(ids).values())) / -1.5
        assert block["fertility"][lang] == len(ids) / len(UNIT.findall("\n".join(texts)))
        assert block["bytes_per_token"][lang] == len(text.encode()) / len(ids)
        assert block["characters_per_token"][lang] == len(text) / len(ids)
        assert block["vocabulary_use"][lang] == len(set(ids)) / size
        assert block["renyi_efficiency"][lang] == pytest.approx(entropy / math.log(size))
        exact = sum(sample.decode(sample.encode(line)) == line for line in lines)
        assert block["fidelity"]["exact_line_share"][lang] == exact / len(lines)
    low, high = sorted(block["fertility"].values())
    assert (block["spread"], block["score"], block["worst"]) == (high - low, 1000 / (high - low), high)
    assert block["mean"] == pytest.approx((low + high) / 2)
    assert json.loads(json.dumps(block, allow_nan=False)) == block


@pytest.mark.parametrize("name", LOSSLESS)
@settings(max_examples=40)
@given(st.lists(st.text("et a.\n\tकि्é𓀀<s>", max_size=20).map("x".__add__), min_size=1, max_size=4))
def test_lossless_tokenizers_are_faithful_on_any_text(samples, name, topics):
    assert count_encoding(samples[name].tokenizer, joined(*topics)).damage == (0, 0, 0)
    counted = count_encoding(samples[name].tokenizer, joined(*topics), joined=True)
    assert counted.damage == (0, 0, 0)
    assert counted.topic_tokens.sum() == len(samples[name].encode("\n".join(topics)))
    assert counted.topic_units.tolist() == [len(UNIT.findall(topic)) for topic in topics]


@pytest.mark.parametrize(("name", "ending"), [("gpt2", "\n"), ("word piece", ""), ("nmt", "")])
def test_the_tokens_of_a_joined_text_are_counted_in_their_topics(samples, name, ending):
    *topics, last = topics_in("hi")
    expected = [len(samples[name].encode(text)) for text in [*(topic + ending for topic in topics), last]]
    counted = count_encoding(samples[name].tokenizer, joined(*topics, last), joined=True)
    assert counted.topic_tokens.tolist() == expected


@pytest.mark.parametrize("name", ALL)
def test_documents_are_counted_as_encode_writes_them(samples, name):
    sample, topics = samples[name], [topics_in("en"), ["tea.", "\u0301e\n", "", AWKWARD], topics_in("hi")[:1]]
    counted = count_encoding(sample.tokenizer, joined(*topics), joined=False)
    documents = [document for topic in topics for document in topic]
    assert counted.topic_tokens.tolist() == [sum(len(sample.encode(each)) for each in topic) for topic in topics]
    assert counted.bytes == len("".join(documents).encode())
    alone = [count_encoding(sample.tokenizer, joined(document), joined=True) for document in documents if document]
    for count in ("inside_clusters", "exact_lines", "units", "lines"):
        assert getattr(counted, count) == sum(getattr(each, count) for each in alone)
    assert counted.token_counts.tolist() == sum(each.token_counts for each in alone).tolist()
    assert (counted.damage == (0, 0, 0)) == (name in LOSSLESS)


def test_unknown_tokens_hide_text(samples):
    figures = fidelity(samples["word piece"], "e t\nsoup")  # there is no p, so all of `soup` is unknown
    assert (figures["lost_share"], figures["unknown_share"], figures["exact_line_share"]) == (4 / 6, 1 / 3, 0.5)
    assert (figures["faithful"], figures["marked"], figures["ranked"]) == (False, True, False)


@pytest.mark.parametrize(("letters", "ranked"), [(999, True), (998, False)])
def test_a_tokenizer_that_loses_over_a_thousandth_is_not_ranked(samples, letters, ranked):
    figures = fidelity(samples["no fallback"], "e " * letters + "𓀀")
    assert (figures["marked"], figures["ranked"], figures["worst_lost_share"]) == (True, ranked, 1 / (letters + 1))


def test_normalising_changes_text_without_losing_it(samples):
    figures = fidelity(samples["nfc"], "\u095c e\nta")
    assert (figures["changed_share"], figures["lost_share"], figures["exact_line_share"]) == (0.25, 0, 0.5)
    assert (figures["faithful"], figures["marked"], figures["ranked"]) == (False, False, True)


def test_what_metaspace_cannot_keep_shows(samples):
    figures = fidelity(samples["metaspace"], " e\nt\n a\no▁i")
    assert (figures["exact_line_share"], figures["lost_share"]) == (1 / 4, 1 / 6)
    assert fidelity(samples["gpt2"], " e\nt\n a\no▁i")["exact_line_share"] == 1


@pytest.mark.parametrize(("name", "tokens"), [("gpt2", 5), ("metaspace", 5), ("unigram", 5)])
def test_bytes_of_a_character_are_fallback_and_cut_its_cluster(samples, name, tokens):
    block = measure(samples[name].tokenizer, {"en": joined("𓀀." if name == "gpt2" else "𓀀")})
    assert (block["tokens"]["en"], block["byte_fallback_share"]["en"]) == (tokens, 4 / 5)
    assert block["inside_grapheme_share"]["en"] == 3 / 4


@settings(max_examples=1500)
@given(st.text("a \r\nकष्ि़\u200d\u200c\u0600\u1100\u1161\u11a8가각🇮🇳👩🏽\ufe0f", min_size=1, max_size=10))
def test_clusters_are_those_of_the_regex_library(text):
    raw = np.frombuffer(text.encode(), np.uint8).astype(np.int64)
    each_byte = TokenTable(np.frombuffer(bytes(range(256)) + bytes(16), np.uint8), np.arange(257), np.zeros(256, "u1"))
    decoded = decode(Encodings(raw, np.array([0, len(raw)])), each_byte)
    inside, _ = walk_boundaries(raw, each_byte, decoded, raw[:0])
    assert len(raw) - inside == len(regex.findall(r"\X", text))


def test_relative_tokens_need_parallel_text(samples):
    texts = {lang: joined(*topics_in(lang)) for lang in ("hi", "en")}
    tokenizer, unrelated = samples["gpt2"].tokenizer, joined(*topics_in("te")[:-1], "క")
    block = measure(tokenizer, {**texts, "te": unrelated})
    assert block["relative_tokens"] == {"hi": block["tokens"]["hi"] / block["tokens"]["en"], "en": 1, "te": None}
    assert measure(tokenizer, texts, "hi")["relative_tokens"]["hi"] == 1
    assert measure(tokenizer, {"en": texts["en"], "te": unrelated})["relative_tokens"] is None
    with pytest.raises(InputError, match="reference language 'mr'"):
        measure(tokenizer, texts, "mr")


def test_one_topic_has_no_interval_and_one_language_no_score(samples):
    block = measure(samples["gpt2"].tokenizer, {"en": joined("a tea")})
    assert (block["intervals"], block["score"], block["spread"]) == (None, None, 0)
    assert block["no_intervals_because"].endswith("the text has 1 in the language 'en'")


def test_intervals_are_seeded_and_hold_the_estimate(samples):
    texts = {lang: joined(*topics_in(lang)) for lang in ("en", "hi")}
    first, again, other = (measure(samples["gpt2"].tokenizer, texts, seed=seed) for seed in (0, 0, 1))
    assert first == again
    assert first["intervals"]["spread"] != other["intervals"]["spread"]
    for lang, (low, high) in first["intervals"]["fertility"].items():
        assert low < first["fertility"][lang] < high


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("separator", ["\n", ".\n\n", " \n  ", " ", ""])
@pytest.mark.parametrize("as_one", [False, True])
def test_windows_add_up_to_the_whole(samples, monkeypatch, name, separator, as_one):
    topics = [topic.replace("\n", separator) for topic in [*topics_in("en"), AWKWARD, *topics_in("hi")]]
    if "\n" not in separator:  # lines that are longer than a window
        topics = [separator.join(topics[:9]).replace(" ", separator), "".join(topics[9:])]
    text, tokenizer = joined(*topics), samples[name].tokenizer
    whole = count_encoding(tokenizer, text, joined=as_one)
    monkeypatch.setattr(windows, "WINDOW_BYTES", 1000)
    monkeypatch.setattr(windows, "LEAD_IN_BYTES", 150)
    assert len(list(windows.signed_windows(text.data))) > 8
    added = count_encoding(tokenizer, text, threads=3, joined=as_one)
    assert added.token_counts.tolist() == whole.token_counts.tolist()
    for count in ("topic_units", "topic_lines"):
        assert getattr(added, count).tolist() == getattr(whole, count).tolist()
    for count in ("tokens", "bytes", "characters", "damage", "inside_clusters"):
        assert getattr(added, count) == getattr(whole, count)
    if "\n" in separator:
        assert added.exact_lines == whole.exact_lines
        error = (
            0 if name in LOSSLESS or not as_one else 0.06
        )  # where newlines are lost, a topic's tokens are an estimate
        assert added.topic_tokens.tolist() == pytest.approx(whole.topic_tokens.tolist(), rel=error)


def test_lost_whitespace_rules_out_bits_per_byte_but_not_a_ranking(samples):
    texts = {"en": joined("tea\n\ttea  tea")}
    lossy, exact = (measuring.measure(samples[name].tokenizer, texts).fidelity for name in ("nmt", "gpt2"))
    assert lossy.lost_whitespace_share == {"en": 2 / 13}  # the newline and the tab
    assert (lossy.ranked, lossy.gives_text_back, exact.gives_text_back) == (True, False, True)
    assert measuring.measure(samples["nmt"].tokenizer, {"en": joined(["tea", "tea"])}).fidelity.gives_text_back


def test_gini():
    assert (gini([2, 2, 2]), gini([1, 3]), gini([0, 0, 0, 8])) == (0, 0.25, 0.75)


def test_a_metric_declared_once_is_computed_listed_and_in_the_schema(samples):
    class WithLongestTopic(Measures):
        longest: Annotated[ByLanguage, Metric("longest topic", ",d", lambda text: text.topic_tokens.max())] = {}
        """The tokens of the longest topic."""

    counts = measuring.count_languages(samples["gpt2"].tokenizer, {"en": joined("e", "𓀀")})
    measures = WithLongestTopic(**dict(measuring.summarise(counts)) | WithLongestTopic.computed_by_language(counts))
    meaning = "The tokens of the longest topic."
    assert ("longest", "longest topic", ",d", meaning, {"en": 4}) in [row[:5] for row in measures.by_language()]
    assert WithLongestTopic.model_json_schema()["properties"]["longest"]["description"] == meaning
