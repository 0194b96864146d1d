import unicodedata

import pytest
import reference
import tokenizers
from support import DATA, ROOT, build, findings, made_up_text, outputs, peer, snakemake, write_articles

from mergelab.files import read_json
from mergelab.studies.fairness.choosing import most_even


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    for lang in ("en", "hi", "mr"):
        (folder / f"{lang}.page").write_text(made_up_text(lang, "page", 60))
    fairness = {"corpus": "text", "languages": ["en", "hi"], "vocab_size": 800, "weights": [[1, 1], [1, 2.5]]}
    fairness["target"] = {"corpus": "pages", "languages": ["en", "hi", "mr"]}
    config = {"corpora": {"text": write_articles(folder), "pages": [{"path": "{lang}.page"}]}, "fairness": fairness}
    build(folder, config)
    return folder


def test_every_fertility_equals_direct_encoding(study):
    block = findings(study)["fairness"]
    assert len(block["tokenizers"]) == 5
    for name in block["tokenizers"]:
        tokenizer = tokenizers.Tokenizer.from_file(study / "results/fairness" / name / "tokenizer.json").compile()
        for measured, topics in (
            ("heldout_test", block["heldout_topics_test"]),
            ("validation", block["heldout_topics_validation"]),
        ):
            for lang in ("en", "hi"):
                text = "\n".join((study / f"articles/{lang}__{topic}.txt").read_text() for topic in topics)
                fertility = len(tokenizer.encode(text).ids) / len(reference.UNIT.findall(text))
                assert block[name][measured]["fertility"][lang] == fertility
        curve = block[name]["curve"]
        assert curve["vocab"][-1] == block[name]["vocab"]
        assert curve["fertility"]["hi"][-1] == round(block[name]["heldout_test"]["fertility"]["hi"], 4)


def test_choices_are_made_on_validation_and_flattered_figures_are_flagged(study):
    block = findings(study)["fairness"]
    winner = min(block["sweep"], key=lambda entry: entry["validation"]["spread"])
    assert block["generalist_same_design"]["weights"] == winner["weights"]
    assert (block["submission"]["optimistic"], block["generalist_solved"]["optimistic"]) == (["pages"], [])
    assert block["submission"]["pages"]["spread"] < block["before_equalising"]["pages"]["spread"] / 10
    assert block["untrained_languages"] == ["mr"]
    assert block["generalist_solved"]["pages"]["byte_fallback_share"]["mr"] > 0


def test_the_text_of_test_topics_changes_no_tokenizer(study):
    before, block = outputs(study), findings(study)["fairness"]
    for topic in block["heldout_topics_test"]:
        (study / f"articles/hi__{topic}.txt").write_text(made_up_text("te", topic))
    build(study)
    after = outputs(study)
    trained = [name for name in before if name.endswith("tokenizer.json")]
    assert len(trained) == 7
    assert all(after[name] == before[name] for name in trained)
    assert findings(study)["fairness"]["recommended"] == block["recommended"]
    assert (
        findings(study)["fairness"]["generalist_solved"]["heldout_test"]["worst"]
        > 2 * block["generalist_solved"]["heldout_test"]["worst"]
    )


def test_making_the_best_language_worse_does_not_win():
    assert most_even([[1.0, 2.0], [2.1, 2.1], [1.5, 2.005], [1.5, 2.005]]) == 2


def test_normalised_text_without_a_split_is_flagged_as_training_text(tmp_path):
    (tmp_path / "fr.txt").write_text(unicodedata.normalize("NFD", made_up_text("en", 0).replace("e", "é")))
    fairness = {"corpus": "text", "languages": ["fr"], "vocab_size": 400, "design": "marks", "normalization": "NFC"}
    config = {"corpora": {"text": [{"path": "{lang}.txt"}]}, "split": "none"}
    output = snakemake(tmp_path, {**config, "fairness": {**fairness, "tokenizers": ["generalist_solved"]}})
    entry = findings(tmp_path)["fairness"]["generalist_solved"]
    assert (entry["optimistic"], "heldout_test" in entry) == (["train"], False)
    assert entry["curve"]["fertility"]["fr"][-1] == round(entry["train"]["fertility"]["fr"], 4)
    assert "None is recommended" in output


def test_the_real_sweep_equals_the_library_on_repeated_text(data, tmp_path):
    options = ["--configfile", ROOT / "workflow/studies/fairness.yaml", "--config", f"data={DATA}", "results=results"]
    snakemake(tmp_path, None, "results/fairness/sweep.json", "results/fairness/entries/submission.json", *options)
    folder = tmp_path / "results/fairness"
    train, test = (
        [(folder / f"texts/{part}/text/{lang}.txt").read_bytes().decode() for lang in ("en", "hi", "te", "mr")]
        for part in ("train", "test")
    )
    sweep = read_json(folder / "sweep.json")
    request = {"design": "metaspace", "texts": train, "vocab_size": 10000, "min_frequency": 2, "measure": test}
    expected = peer("bpe.py", [("train", {**request, "weights": entry["weights"]}) for entry in sweep])
    assert len(sweep) == 6
    for entry, theirs in zip(sweep, expected, strict=True):
        model = read_json(folder / "sweep" / "-".join(map(str, entry["weights"])) / "tokenizer.json")["model"]
        assert (model["merges"], model["vocab"]) == (theirs["merges"], theirs["vocab"])
        fertility = [
            tokens / len(reference.UNIT.findall(text)) for tokens, text in zip(theirs["tokens"], test, strict=True)
        ]
        assert list(entry["heldout_test"]["fertility"].values()) == fertility
    pages = read_json(folder / "entries/submission.json")["india_pages"]
    assert pages["spread"] <= 0.0005
    assert pages["mean"] <= 0.610
