import csv
import json
import shutil
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest
import reference
import tokenizers
from support import TINY_WINDOW, build, findings, jobs_run, outputs, write_articles

from mergelab import count_texts, train_bpe
from mergelab.corpus.store import Corpus
from mergelab.files import write_json
from mergelab.studies.window.findings import Findings, WindowMeasures
from mergelab.studies.window.gathering import gather_windows
from mergelab.studies.window.section import section

NAMES = ["m000", "m075", "mi000", "mi075"]
CUTOFF, WIDTH = TINY_WINDOW["cutoff"], TINY_WINDOW["half_width"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("window")
    window = {**TINY_WINDOW, "alignments": [75, 0], "inverted": [True, False], "gold": "gold.tsv"}
    config = {"corpora": {"text": write_articles(folder)}, "window": window}
    words = sorted({word for word in texts(folder, "articles") if word.isalpha() and len(word) > 3})
    (folder / "gold.tsv").write_text("".join(f"{word}\t{word[:-2]} @@{word[-2:]}\t100\n" for word in words))
    build(folder, config)
    return folder, config


def texts(folder, part):
    if part == "articles":
        return " ".join(file.read_text() for file in (folder / "articles").iterdir()).split()
    corpus = folder / "results/corpora/text"
    return [d.text for d in Corpus(corpus / "corpus.json", next(corpus.glob("*/split.parquet")), part).documents()]


def library(folder, name, role):
    return tokenizers.Tokenizer.from_file(folder / "results/window" / name / role / "tokenizer.json").compile()


def direct_row(folder, name, part):
    """A row of the CSV, from encoding the text with both tokenizers."""
    counts = {
        role: Counter(token for text in texts(folder, part) for token in library(folder, name, role).encode(text).ids)
        for role in ("model", "counterfactual")
    }
    model = json.loads((folder / "results/window" / name / "counterfactual/tokenizer.json").read_text())["model"]
    ids = range(CUTOFF - WIDTH, CUTOFF + WIDTH)
    parts = {model["vocab"][side] for token in ids for side in model["merges"][token - 256]}
    observed = [counts["model"][token] for token in ids if token < CUTOFF and token not in parts]
    oov = [counts["counterfactual"][token] for token in ids if token >= CUTOFF]
    row = {"tokenizer": name, "alignment": "0.75" if "75" in name else "0.0", "cutoff": CUTOFF, "window": WIDTH}
    for prefix, values in (("", sorted(observed + oov)), ("observed_", sorted(observed)), ("oov_", sorted(oov))):
        n = len(values)
        figures = n, values.count(0), values[n // 2], values[n // 4], values[3 * n // 4], f"{sum(values) / n:.2f}"
        keys = "n_tokens", "n_zero", "median_freq", "q25_freq", "q75_freq", "mean_freq"
        row |= {prefix + key: figure for key, figure in zip(keys, figures, strict=True)}
    return [(key, str(value)) for key, value in row.items()]


def csv_rows(folder):
    with (folder / "results/window/window_frequencies.csv").open() as file:
        return [list(row.items()) for row in csv.DictReader(file)]


def test_the_csv_equals_direct_encoding(study):
    folder, _ = study
    assert csv_rows(folder) == [direct_row(folder, name, "train") for name in NAMES]


def test_alignment_zero_is_plain_bpe_and_the_others_are_not(study):
    folder, _ = study
    merges = {name: outputs(folder)[f"window/{name}/counterfactual/merges.txt"].decode() for name in NAMES}
    plain = reference.train(reference.count(texts(folder, "train"), "gpt2"), "gpt2", 330)
    assert merges["m000"].split("\n")[1 : len(plain) + 1] == list(map(" ".join, plain))
    assert merges["m000"] == merges["mi000"]
    assert len(set(merges.values())) == 3


def test_occurrences_of_an_oov_token_are_its_adjacent_parts(study):
    folder, _ = study
    merges = json.loads(outputs(folder)["window/m075/counterfactual/tokenizer.json"])["model"]["merges"]
    adjacent = Counter()
    for word, count in reference.count(texts(folder, "train"), "gpt2").items():
        for pair in pairwise(reference.encode(word, merges[: CUTOFF - 256])):
            adjacent[pair] += count
    rows = pq.read_table(folder / "results/window/window_tokens.parquet").to_pylist()
    found = {row["id"]: row["occurrences"] for row in rows if (row["tokenizer"], row["side"]) == ("m075", "oov")}
    assert found == {token: adjacent[tuple(merges[token - 256])] for token in range(CUTOFF, CUTOFF + WIDTH)}


def test_fertility_and_boundary_scores_equal_direct_encoding(study):
    folder, _ = study
    model, entry = library(folder, "m075", "model"), findings(folder)["window"]["tokenizers"]["m075"]
    heldout = texts(folder, "test")
    tokens, units = (
        sum(len(cut(text)) for text in heldout) for cut in (lambda t: model.encode(t).ids, reference.UNIT.findall)
    )
    assert entry["fertility"] == round(tokens / units, 4)
    lengths = {number: len(token) for token, number in model.get_vocab().items()}
    right = cuts = words = 0
    for word in (line.split("\t")[0] for line in (folder / "gold.tsv").read_text().splitlines()):
        ids = model.encode(" " + word).ids
        ends = {sum(map(lengths.get, ids[:count])) for count in range(1, len(ids))} - {1}
        right, cuts, words = right + (1 + len(word[:-2].encode()) in ends), cuts + len(ends), words + 1
    assert entry["boundaries"] == pytest.approx(
        {"precision": right / cuts, "recall": right / words, "f1": 2 * right / (cuts + words)}, abs=1e-4
    )


def test_a_window_without_data_is_invalid(study):
    block = findings(study[0])["window"]
    assert block["valid_windows"] == 0
    assert "median token occurs" in " ".join(block["tokenizers"]["m000"]["verdict"]["reasons"])


def test_the_answer_names_the_corpus_and_the_heldout_counts(study):
    block = Findings.model_validate(findings(study[0])["window"])
    shown, medians = section(block), [entry.verdict.median_occurrences for entry in block.tokenizers.values()]
    assert "on the corpus 'text'" in shown.answer
    assert f"median token occurs {min(medians)}" in shown.answer
    assert shown.parts[-1].frame()["held-out median"].tolist() == medians


def test_users_own_dictionary_and_tokenizers_give_the_same_csv(study, tmp_path):
    folder, config = study
    shutil.copytree(folder / "results/window", tmp_path / "my {files}")
    for file in list((tmp_path / "my {files}").rglob("tokenizer*")):
        file.unlink()  # which leaves vocab.json and merges.txt
    for file in (tmp_path / "my {files}").rglob("*.txt"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    window = {**config["window"], "corpus": None, "gold": None, "dictionary": "my {files}/dict.txt"}
    window["tokenizers"] = {role: f"my {{files}}/{{name}}/{role}" for role in ("model", "counterfactual")}
    build(tmp_path, {"window": window})
    assert csv_rows(tmp_path) == csv_rows(folder)
    block = findings(tmp_path)["window"]
    assert (block["valid_windows"], block["largest_supported_cutoff"]) == (0, None)
    assert block["tokenizers"]["m000"]["verdict"]["reasons"][0] == "it is judged on training text"


def test_an_imported_model_need_not_be_a_prefix_nor_cut_text_as_gpt2_does(study, tmp_path):
    folder, config = study
    shutil.copytree(folder / "articles", tmp_path / "articles")
    training = texts(folder, "train")
    trained = {
        "counterfactual": train_bpe(count_texts(training, "metaspace"), 700),
        "model": train_bpe(count_texts(training[1:], "metaspace"), CUTOFF),
    }
    for role, tokenizer in trained.items():
        tokenizer.save(tmp_path / role)
    window = {"corpus": "text", "cutoff": CUTOFF, "half_width": WIDTH, "tokenizers": {role: role for role in trained}}
    build(tmp_path, {"corpora": config["corpora"], "window": window})
    counts = {
        role: Counter(tokenizer.tokens[number] for text in training for number in tokenizer.encode(text))
        for role, tokenizer in trained.items()
    }
    rows = pq.read_table(tmp_path / "results/window/window_tokens.parquet").to_pylist()
    kept = [row for row in rows if not row["dropped"]]
    assert len(kept) > WIDTH
    for row in kept:
        is_observed = row["side"] == "observed"
        assert (row["token"] in trained["model"].ids) == is_observed
        assert row["frequency"] == counts["model" if is_observed else "counterfactual"][row["token"]]
    entry = findings(tmp_path)["window"]["tokenizers"]["m000"]
    assert entry["dropped"]["above the cutoff, but in the model"] > 0
    assert entry["tokens"] == sum(len(trained["model"].encode(text)) for text in texts(folder, "test"))


def test_the_supported_cutoff_holds_for_every_tokenizer(study, tmp_path):
    results = study[0] / "results/window"
    for name, cutoffs in {"m000": [512, 1024, 2048], "m075": [512, 768, 1024, 1536]}.items():
        measures = WindowMeasures.read(results / name / "measures.json")
        measures.verdict.supported_cutoffs = cutoffs
        write_json(tmp_path / name, measures)
    grid = {"m000": (0, False), "m075": (75, False)}
    files = ([results / name / file for name in grid] for file in ("tokens.parquet", "model/tokenizer.json"))
    absent = dict.fromkeys(["segmentation", "gold", "overlap", "corpus"]) | {"units": []}
    settings = {"cutoff": CUTOFF, "half_width": WIDTH, "count_on": "train", "judged_on": "test", "is_imported": False}
    written = {"csv": tmp_path / "csv", "table": tmp_path / "table"}
    block = gather_windows([tmp_path / name for name in grid], *files, **absent, **written, grid=grid, **settings)
    assert "The largest cutoff that this text supports for all 2 tokenizers is 1,024." in section(block).details


def test_counting_on_another_split_retrains_nothing(study, tmp_path):
    folder, config = shutil.copytree(study[0], tmp_path / "copy"), study[1]
    jobs = jobs_run(build(folder, {**config, "window": {**config["window"], "count_on": "test"}}))
    assert jobs == {"count_window": 4, "gather_windows": 1, "findings": 1}
    assert csv_rows(folder) == [direct_row(folder, name, "test") for name in NAMES]
