import json
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reference
from support import TINY_MODEL, TINY_WINDOW, build, findings, jobs_run, outputs, write_articles

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.tokens import windows
from mergelab.studies.bias.findings import Findings
from mergelab.studies.bias.section import section
from mergelab.studies.bias.settings import WindowSpec
from mergelab.studies.bias.supplied import read_supplied

CUTOFF, WIDTH = 450, 60  # not the window study's


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bias")
    bias = {"cutoff": CUTOFF, "half_width": WIDTH, "model": TINY_MODEL, "steps": 30, "evaluations": 1}
    config = {
        "corpora": {"text": write_articles(folder)},
        "window": TINY_WINDOW,
        "bias": {**bias, "direct_check": True},
    }
    build(folder, config)
    return folder, config


@pytest.fixture(scope="module")
def scored(study):
    """The counterfactual, and each test document's pre-tokens and log probabilities, found the slow way."""
    results = study[0] / "results"
    model = json.loads((results / "window/m000/counterfactual/tokenizer.json").read_text())["model"]
    corpus = Corpus(results / "corpora/text/corpus.json", next(results.glob("corpora/text/*/split.parquet")), "test")
    score = LanguageModel.load(results / "bias/m000/model/seed-0/step-30.npz")
    documents = []
    for document in corpus.documents():
        words = [
            reference.encode(w, model["merges"][: CUTOFF - 256]) for w in reference.pretokens(document.text, "gpt2")
        ]
        ids = [CUTOFF, *(model["vocab"][token] for word in words for token in word), CUTOFF + 1]
        documents.append((words, ids, np.concatenate([score([part])[0] for part in windows(ids, 16)]).tolist()))
    return model, documents


def test_each_tokens_outcomes_follow_the_definition(study, scored):
    model, documents = scored
    merges = {tuple(model["merges"][token - 256]): token for token in range(CUTOFF - WIDTH, CUTOFF + WIDTH)}
    observed = {"".join(pair): token for pair, token in merges.items() if token < CUTOFF}
    observed = {text: token for text, token in observed.items() if not any(text in pair for pair in merges)}
    expected = defaultdict(list)
    for words, _, log_probs in documents:
        remaining = iter(log_probs)
        for word in words:
            values = [next(remaining) for _ in word]
            for token, value in zip(word, values, strict=True):
                if token in observed:
                    expected[observed[token]].append(value)
            for pair, both in zip(pairwise(word), pairwise(values), strict=True):
                if pair in merges:
                    expected[merges[pair]].append(sum(both))
    rows = pq.read_table(study[0] / "results/bias/m000/tokens.parquet").to_pylist()
    assert list(rows[0]) == ["id", "treat", "num", "mean", "median", "std", "iqr"]
    assert {row["id"]: (row["treat"], row["num"]) for row in rows} == {
        t: (t < CUTOFF, len(v)) for t, v in expected.items()
    }
    assert {row["id"]: row["mean"] for row in rows} == pytest.approx(
        {t: np.mean(v) for t, v in expected.items()}, abs=1e-4
    )


def test_an_untrained_model_pays_for_one_more_prediction(study):
    entry = findings(study[0])["bias"]["m000"]
    assert [row["step"] for row in entry["by_step"]] == [0, 30]
    assert entry["by_step"][0]["mean"]["estimate"] == pytest.approx(np.log(CUTOFF + 2), abs=0.3)
    assert entry["loss"] < entry["by_step"][0]["loss"] - 0.3
    gain, control = (entry["direct"]["mean"][side] for side in ("oov", "observed"))
    assert gain["estimate"] - 2 * gain["stderr"] > abs(control["estimate"])
    assert entry["valid"] is entry["mean"]["valid"] is False  # the text is far too small


def supplied(documents):
    return [
        {"document": number, "token_ids": ids, "log_probs": log_probs, "step": 30}
        for number, (_, ids, log_probs) in enumerate(documents)
    ]


def test_supplied_log_probabilities_give_the_same_estimate_without_training(study, scored, tmp_path):
    folder, config = study
    write_articles(tmp_path)
    pq.write_table(pa.Table.from_pylist(supplied(scored[1])), tmp_path / "m000.parquet")
    bias = {"cutoff": CUTOFF, "half_width": WIDTH, "log_probs": "{name}.parquet", "special_ids": [CUTOFF, CUTOFF + 1]}
    assert "train_model" not in jobs_run(build(tmp_path, {**config, "bias": bias}))
    theirs, ours = (findings(place)["bias"]["m000"]["mean"] for place in (tmp_path, folder))
    assert (theirs["estimate"], theirs["tokens"]) == pytest.approx((ours["estimate"], ours["tokens"]), abs=1e-4)
    assert "bias/m000/tokens.parquet" in outputs(tmp_path)


@pytest.mark.parametrize(
    ("column", "damage", "message"),
    [
        ("log_probs", lambda values: [-value for value in values], "row 1.*negate them"),
        ("log_probs", lambda values: values[2:], "row 1: there are"),
        ("token_ids", lambda ids: [9999, *ids[1:]], "id 9999"),
        ("token_ids", lambda ids: [(token * 7) % CUTOFF for token in ids], "of the ids come back"),
        ("document", lambda _: 0, "row 2: document '0' is repeated"),
    ],
)
def test_mistaken_log_probabilities_are_refused(study, scored, tmp_path, column, damage, message):
    rows = [{**row, column: damage(row[column])} for row in supplied(scored[1])]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    counterfactual = study[0] / "results/window/m000/counterfactual/tokenizer.json"
    spec = WindowSpec("m000", CUTOFF, WIDTH, CUTOFF)
    with pytest.raises(InputError, match=message):
        read_supplied([tmp_path / "a.parquet"], counterfactual, spec, [CUTOFF, CUTOFF + 1], tmp_path / "scores.npz")


def test_the_headline_names_the_model_and_never_passes_off_a_moving_estimate(study):
    block = Findings.model_validate(findings(study[0])["bias"])
    assert section(block).answer.startswith("The estimate for m000 is invalid")
    entry = block.by_tokenizer["m000"]
    entry.valid, entry.mean.lower, entry.mean.upper = True, 1.0, 7.25
    wordings = {"falling": "has not settled", "unsettled": "has not settled", "settled": "levelled off"}
    for trend in ("falling", "settled", "unsettled", "unknown"):
        entry.trend = trend
        assert wordings.get(entry.trend, "Nothing shows") in section(block).answer
        assert "(95% interval 1.00 to 7.25)" in section(block).answer
        assert "at most" not in section(block).answer
        assert "1-layer transformer of width 16 after 30 training steps on the corpus 'text'" in section(block).answer
    assert f"the median one occurs {entry.verdict.median_occurrences} times" in section(block).details[0]
