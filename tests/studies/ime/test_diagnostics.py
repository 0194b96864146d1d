import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_japanese

import mergelab
from mergelab.errors import InputError
from mergelab.studies.ime.benchmark import Case, load_benchmark, save_benchmark
from mergelab.studies.ime.converter import convert
from mergelab.studies.ime.items import read_export, read_items, with_exported_candidates
from mergelab.studies.ime.metrics import edit_distance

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
    assert rows["corrected"]["scores"] == {"lm_context_sum": [-3, -1], "lm_context_mean": [-3, -1], "lm_sum": [-3, -3]}
    assert rows["joined"]["scores"] == {"lm_context_sum": [-6, -3], "lm_context_mean": [-3, -3], "lm_sum": [-3, -3]}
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
        | {"corrected": 1, "made_worse": 1, "fallbacks": 3}
    )
    assert [metrics["converter"][group]["top1"] for group in ("with_context", "without_context")] == [0.25, 0]
    saved = json.loads((folder / "metrics.json").read_text())
    assert (saved["epoch"], saved["provenance"], saved["manifest"]["cases"], saved["metrics"]) == (
        3,
        {"run": 1},
        7,
        metrics,
    )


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
