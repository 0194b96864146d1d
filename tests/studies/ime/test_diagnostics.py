import json
import math
import random
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from support import made_up_text, write_japanese
from tokenizer_support import CHAT, counted

import mergelab
from mergelab.errors import InputError
from mergelab.studies.ime.benchmark import Case, load_benchmark, save_benchmark
from mergelab.studies.ime.freezing import convert, read_export, read_items, with_exported_candidates
from mergelab.studies.ime.reranking import edit_distance, share_interval
from mergelab.trainers.bpe.training import train_bpe

FROZEN_V1 = Path(__file__).with_name("frozen-v1")
# A token for each character, but one for "xy". "?" is lost.
CODEC = mergelab.Codec(
    lambda text: list(map(ord, text.replace("xy", "Z").replace("?", ""))),
    lambda ids: "".join(map(chr, ids)).replace("Z", "xy"),
    bos=1,
    eos=2,
)


def score(sequences):
    """A repeated token costs 1, and any other 3."""
    return [[-1.0 if ids[i] == ids[i - 1] else -3.0 for i in range(1, len(ids))] for ids in sequences]


@given(
    st.lists(st.text("abあ", min_size=1, max_size=30), min_size=1),
    st.integers(2, 8),
    st.integers(1, 20),
    st.integers(0, 9),
)
def test_the_subset_holds_every_window_of_its_sentences(sentences, context, windows, seed):
    subset = mergelab.validation_subset(iter(sentences), CODEC, context, windows, seed)
    predicted = "".join(chr(token) for window in subset.windows for token in window[1:])
    assert predicted == "".join(sentence + "\2" for sentence in subset.sentences)
    assert len(subset.windows) == sum(math.ceil((len(sentence) + 1) / context) for sentence in subset.sentences)
    assert len(subset.windows) >= windows or subset.sentences == sentences
    assert len(subset.sentences) <= windows
    figures = subset.evaluate(lambda sequences: [[-math.log(2)] * (len(ids) - 1) for ids in sequences])
    text = "".join(subset.sentences)
    assert figures["bits_per_character"] == pytest.approx(len(predicted) / len(text))
    assert figures["bits_per_byte"] == pytest.approx(len(predicted) / len(text.encode()))


def test_long_sentences_are_drawn_no_more_often_than_short_ones():
    sentences = ["a" * 39, "b"] * 100  # ten windows, and one
    drawn = [mergelab.validation_subset(sentences, CODEC, 4, 200, seed).sentences for seed in range(100)]
    assert fmean(sentence == "b" for subset in drawn for sentence in subset) == pytest.approx(0.5, abs=0.03)


def test_callers_can_name_windows_or_cut_their_own():
    sentences = ["abc", "", "d", "efgh"]  # windows 0 and 1, none, 2, and 3 to 5
    assert mergelab.validation_subset(sentences, CODEC, 2, [5, 1, 4]).sentences == ["abc", "efgh"]
    own = [[1, 97], [97, 97, 2]]
    figures = mergelab.validation_subset(["aa"], CODEC, 2, own).evaluate(score)
    assert (figures["windows"], figures["bits_per_character"]) == (2, pytest.approx(7 / math.log(2) / 2))


def test_a_tokenizer_stands_for_a_codec(tmp_path):
    tokenizer = train_bpe(counted(made_up_text("ja", 0)), 300, special_tokens=CHAT)
    subset = mergelab.validation_subset(["日本の"], tokenizer, 99)
    assert subset.windows == [[tokenizer.bos_id, *tokenizer.encode("日本の"), tokenizer.eos_id]]
    metrics = mergelab.evaluate_epoch(score, tokenizer, 99, {"old": FROZEN_V1}, 1, tmp_path)
    assert metrics["old"]["lm_context_sum"]["all"]["fallbacks"] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mergelab.validation_subset("one text", CODEC, 4), "list of strings"),
        (lambda: mergelab.validation_subset(["a", None], CODEC, 4), "sentence 2"),
        (lambda: mergelab.validation_subset(["\ud800"], CODEC, 4), "sentence 1"),
        (lambda: mergelab.validation_subset([""], CODEC, 4), "no sentences"),
        (lambda: mergelab.validation_subset(["a"], CODEC, 0), "context is 0"),
        (lambda: mergelab.validation_subset(["a"], CODEC, 4, -1), "windows is -1"),
        (lambda: mergelab.validation_subset(["a"], CODEC, 4, [1]), "the sentences have 1"),
        (lambda: mergelab.validation_subset(["a"], CODEC, 4, [[1, 97]]), "do not fit"),
        (lambda: mergelab.validation_subset(["a"], CODEC, 1, [[1, 97, 2]]), "2 to 2 token ids"),
        (lambda: mergelab.validation_subset(["a"], "tokenizer.model", 4), "neither"),
        (lambda: mergelab.validation_subset(["a"], train_bpe(counted("a"), 256), 4), "lacks a token"),
        (lambda: mergelab.validation_subset(["a"], mergelab.Codec(str.split, str, 1, 2), 4), "list of ids"),
        (lambda: mergelab.Codec(list, str, -1, 2), "bos is -1"),
        (lambda: mergelab.Codec.from_sentencepiece(__file__), "SentencePiece model"),
        (lambda: mergelab.evaluate_epoch(score, CODEC, 4, [FROZEN_V1], 1, "out"), "map each name"),
        (lambda: mergelab.evaluate_epoch(score, CODEC, 4, {"../b": FROZEN_V1}, 1, "out"), "plain word"),
        (lambda: mergelab.evaluate_epoch(score, CODEC, 4, {"b": "absent"}, 1, "out"), "no frozen benchmark"),
        (lambda: mergelab.evaluate_epoch(score, CODEC, 4, {"b": FROZEN_V1}, 1, "out", {"a": {1}}), "provenance"),
        (lambda: mergelab.evaluate_epoch(score, CODEC, 4, {"b": FROZEN_V1}, 1, "out", tune_on="c"), "no benchmark"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        call()
    assert not list(tmp_path.iterdir())


def test_a_benchmark_frozen_by_release_0_1_opens():
    assert load_benchmark(FROZEN_V1).cases[0] == ("7", "日本の", "ダイガク", ["大学"], ["大額", "大学"])


CASES = [
    Case("corrected", "a", "", ["a"], ["b", "a"]),
    Case("joined", "wx", "", ["z"], ["z", "y"]),  # the shared prefix ends before x, which joins y
    Case("tie", "", "", ["c"], ["b", "c"]),
    Case("absent", "", "", ["abcd", "q"], ["abc"]),
    Case("lossy", "a", "", ["a"], ["?", "a"]),
    Case("long", "a" * 8, "", ["a"], ["b", "a"]),
    Case("empty", "", "", ["a"], []),
]


def test_a_worked_example(tmp_path):
    save_benchmark(tmp_path / "frozen", CASES, {})
    metrics = mergelab.evaluate_epoch(score, CODEC, 8, {"b": tmp_path / "frozen"}, 3, tmp_path, {"run": 1})["b"]
    folder = tmp_path / "epoch-evaluation/epoch-3/b"
    rows = {row["id"]: row for row in map(json.loads, (folder / "scores.jsonl").read_text().splitlines())}
    assert rows["corrected"]["scores"] == {
        "lm_context_sum": [-3, -1],
        "lm_context_mean": [-3, -1],
        "lm_sum": [-3, -3],
        "fewest_tokens": [-1, -1],
    }
    assert rows["joined"]["scores"] == {
        "lm_context_sum": [-6, -3],
        "lm_context_mean": [-3, -3],
        "lm_sum": [-3, -3],
        "fewest_tokens": [-2, -1],
    }
    assert [row["orders"]["lm_context_sum"] for row in rows.values()] == [
        [1, 0],
        [1, 0],
        [0, 1],
        [0],
        [0, 1],
        [0, 1],
        [],
    ]
    assert [row["fallback"] for row in rows.values()][4:] == [
        "does not round-trip",
        "does not fit the context",
        "no candidates",
    ]
    assert metrics["lm_context_sum"]["all"] == pytest.approx(
        {"cases": 7, "top1": 1 / 7, "top5": 5 / 7, "pool_recall": 5 / 7, "mrr": 3 / 7, "min_cer": 5.25 / 7}
        | {"corrected": 1, "made_worse": 1, "fallbacks": 3, "p_against_converter": 1, "p_against_fewest_tokens": 1}
        | dict(zip(["top1_lower", "top1_upper"], binomtest(1, 7).proportion_ci(), strict=True))
    )
    assert [metrics["converter"][group]["top1"] for group in ("with_context", "without_context")] == [0.25, 0]
    saved = json.loads((folder / "metrics.json").read_text())
    assert (saved["epoch"], saved["provenance"], saved["manifest"]["cases"], saved["metrics"]) == (
        3,
        {"run": 1},
        7,
        metrics,
    )


def test_a_model_that_knows_nothing_orders_by_fewest_tokens(tmp_path):
    choose = random.Random(0)
    pools = [list(dict.fromkeys("".join(choose.choices("xyz", k=4)) for _ in range(5))) for _ in range(50)]
    save_benchmark(tmp_path, [Case(str(n), "x", "", pool[-1:], pool) for n, pool in enumerate(pools)], {})

    def uniform(sequences):
        return [[-2.0] * (len(ids) - 1) for ids in sequences]

    metrics = mergelab.evaluate_epoch(uniform, CODEC, 8, {"b": tmp_path}, 1, tmp_path)["b"]
    assert metrics["fewest_tokens"] == metrics["lm_context_sum"] != metrics["converter"]


def test_the_mixed_order_is_tuned_on_the_development_benchmark_alone(tmp_path):
    """The model prefers the second candidate by 4 nats where it is right, and by 2 where it is wrong."""
    sure, unsure = Case("", "", "", ["aaa"], ["abc", "aaa"]), Case("", "", "", ["abc"], ["abc", "aab"])
    save_benchmark(tmp_path / "dev", [sure] * 7 + [unsure] * 3, {})
    save_benchmark(tmp_path / "test", [unsure._replace(answers=["aab"])] * 50, {})
    benchmarks = {name: tmp_path / name for name in ("test", "dev")}
    metrics = mergelab.evaluate_epoch(score, CODEC, 8, benchmarks, 1, tmp_path, tune_on="dev")
    saved = json.loads((tmp_path / "epoch-evaluation/epoch-1/test/metrics.json").read_text())
    assert saved["scoring_policy"]["rank_weight"] == 4  # the highest with 2 < weight * ln 2 < 4
    assert [metrics["dev"][order]["all"]["top1"] for order in ("converter", "lm_context_sum", "mixed")] == [0.3, 0.7, 1]
    assert metrics["dev"]["mixed"]["all"]["p_against_converter"] == pytest.approx(2 / 2**7)
    assert [metrics["test"][order]["all"]["top1"] for order in ("lm_context_sum", "mixed")] == [1, 0]


@pytest.mark.parametrize("cases", [10, 20, 100])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.5, 0.95])
def test_the_interval_covers_the_true_share(cases, share):
    intervals = {hits: share_interval(hits, cases) for hits in range(cases + 1)}
    covering = [hits for hits, (lower, upper) in intervals.items() if lower <= share <= upper]
    assert sum(math.comb(cases, hits) * share**hits * (1 - share) ** (cases - hits) for hits in covering) >= 0.95


def test_edit_distance():
    assert [edit_distance(*pair) for pair in [("kitten", "sitting"), ("", "ab"), ("ab", ""), ("ab", "ba")]] == [
        3,
        2,
        2,
        2,
    ]


@pytest.mark.parametrize("value", [[[3.0]], [[-1.0, -1.0]], [[math.nan]], []])
def test_a_mistaken_scoring_function_is_refused(value):
    subset = mergelab.validation_subset(["?"], CODEC, 4)
    with pytest.raises(InputError, match="scoring function"):
        subset.evaluate(lambda sequences: value)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("cases.jsonl", "abcd", "abc"), ("cases.jsonl", "}", ""), ("manifest.json", "mine", "yours")],
)
def test_a_changed_file_is_named(tmp_path, name, old, new):
    save_benchmark(tmp_path, CASES, {"converter": "mine"})
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf" + (tmp_path / name).read_bytes().replace(b"\n", b"\r\n"))
    assert load_benchmark(tmp_path).cases == CASES
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{name} has changed"):
        load_benchmark(tmp_path)


def test_exported_candidates_are_matched_to_their_items_and_gain_no_answer(tmp_path):
    write_japanese(tmp_path)
    items = read_items(tmp_path / "items.json")
    assert with_exported_candidates(items, tmp_path / "export.json") == [
        ("7", "日本の", "ダイガク", ["大学"], ["大額", "大学"]),
        ("9", "", "ニホンジン", ["日本人"], ["二本人"]),
    ]
    with pytest.raises(InputError, match=r"export.json has no entry.*item 7"):
        with_exported_candidates([items[0]._replace(context="")], tmp_path / "export.json")
    with pytest.raises(InputError, match=r"items\.json: Input should be an object"):
        read_export(tmp_path / "items.json")
    (tmp_path / "items.json").write_text('[{"input": "ア"}]')
    with pytest.raises(InputError, match="item 1, 'expected_output'"):
        read_items(tmp_path / "items.json")


def test_the_converter_gives_its_known_figures(data):
    cases, _ = convert(read_items(data / "ajimee_reconstructed/items.json"), 10)
    right = [sum(not set(case.answers).isdisjoint(case.candidates[:n]) for case in cases) for n in (1, 10)]
    assert right == [102, 155]
