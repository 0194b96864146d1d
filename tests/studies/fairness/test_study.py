import random
import shutil
import unicodedata

import numpy as np
import pytest
import reference
import tokenizers
from support import DATA, ROOT, build, findings, made_up_text, peer, snakemake, write_articles

from mergelab.counting.checks import streams_of_texts
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.files import read_json
from mergelab.studies.fairness.counts import Counted
from mergelab.studies.fairness.findings import Findings
from mergelab.studies.fairness.names import GENERALISTS
from mergelab.studies.fairness.section import section
from mergelab.studies.fairness.training import solve
from mergelab.studies.shared.joining_jobs import read_text
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.options import TrainingOptions


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    for lang in ("en", "hi", "mr"):
        (folder / f"{lang}.page").write_text(made_up_text(lang, "page", 60))
    fairness = {"corpus": "text", "languages": ["en", "hi"], "vocab_size": 800, "weights": [[1, 1], [1, 2.5]]}
    fairness["target"] = {"corpus": "pages", "languages": ["en", "hi", "mr"]}
    fairness |= {"baselines": ["from_pages"], "special_tokens": {"eos": "</s>"}}
    corpora = {"text": write_articles(folder, topics=30, lines=8), "pages": [{"path": "{lang}.page"}]}
    recipes = {"from_pages": {"corpus": "pages", "split": "none", "vocab_size": 400}}
    recipes["plain"] = {key: fairness[key] for key in ("corpus", "languages", "vocab_size", "special_tokens")}
    recipes["even"] = recipes["plain"] | {"weights": "balanced"}
    build(folder, {"corpora": corpora, "tokenizers": recipes, "fairness": fairness})
    return folder


def library(folder, name):
    return tokenizers.Tokenizer.from_file(folder / "results/fairness" / name / "tokenizer.json").compile()


def documents(folder, lang, topics):
    return [(folder / f"articles/{lang}__{topic}.txt").read_text() for topic in topics]


def tokens(tokenizer, texts):
    return sum(len(tokenizer.encode(text).ids) for text in texts)


def test_every_fertility_equals_direct_encoding(study):
    block = findings(study)["fairness"]
    assert len(block["tokenizers"]) == 8
    for name in block["tokenizers"][:-1]:
        tokenizer = library(study, name)
        for measured, topics in (
            ("heldout_test", block["heldout_topics_test"]),
            ("validation", block["heldout_topics_validation"]),
        ):
            for lang in ("en", "hi"):
                texts = documents(study, lang, topics)
                encoded = texts if name in ("balanced", "plain_bpe") else ["\n".join(texts)]
                fertility = tokens(tokenizer, encoded) / len(reference.UNIT.findall("\n".join(texts)))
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
    assert (block["from_pages"]["kind"], block["from_pages"]["optimistic"]) == ("baseline", ["pages"])
    assert block["untrained_languages"] == ["mr"]
    assert block["generalist_solved"]["pages"]["byte_fallback_share"]["mr"] > 0


def test_the_recommendation_gives_text_back_and_its_overhead_equals_a_direct_count(study):
    block, balanced = findings(study)["fairness"], load_tokenizer(study / "results/fairness/balanced")
    unusual = "  two spaces\tand ▁ 🙂 <0x41>\n"
    assert (block["recommended"], balanced.decode(balanced.encode(unusual))) == ("balanced", unusual)
    costs, totals = block["balanced"]["token_costs"], {"balanced": 0, "plain_bpe": 0}
    for lang in ("en", "hi"):
        training, test = (documents(study, lang, block[f"heldout_topics_{part}"]) for part in ("train", "test"))
        counts = count_words(streams_of_texts(training), balanced.pre_tokenizer)
        alone = train_bpe(counts, 800, special_tokens=balanced.special_tokens)
        assert costs["by_language"][lang]["mean"] == len(balanced.encode_each(test).ids) / len(
            alone.encode_each(test).ids
        )
        totals = {name: total + tokens(library(study, name), test) for name, total in totals.items()}
    assert costs["total_against_plain"]["mean"] == pytest.approx(totals["balanced"] / totals["plain_bpe"] - 1)
    assert costs["worst"]["lower"] < costs["by_language"][costs["worst_language"]]["mean"] < costs["worst"]["upper"]


def test_balanced_and_plain_are_the_tokenizers_of_recipes_and_ready_for_a_model(study):
    for name, recipe in (("balanced", "even"), ("plain_bpe", "plain")):
        own, theirs = study / "results/fairness" / name, study / "results/tokenizers" / recipe
        assert (own / "tokenizer.json").read_bytes() == (theirs / "tokenizer.json").read_bytes()
        assert read_json(own / "tokenizer_config.json")["eos_token"] == "</s>"
    found = findings(study)
    assert found["recommended"] | {"tied_with": []} == {
        "name": "balanced",
        "folder": "fairness/balanced",
        "by": "worst_language",
        "tied_with": [],
    }


def test_the_worst_costs_are_paired_and_the_cost_is_explained(study):
    block = Findings.model_validate(findings(study)["fairness"])
    ours, plain = (block.token_costs[name] for name in ("balanced", "plain_bpe"))
    paired = ours.worst_against_plain
    assert paired.mean == pytest.approx(ours.worst.mean / plain.worst.mean - 1)
    assert plain.worst_against_plain.mean == 0
    shown = section(block)
    assert f"shown (95% interval {paired.lower:+.2%} to {paired.upper:+.2%})" in shown.answer
    assert (
        "The cost is overhead, because the validation text is not parallel" in dict(shown.recommendation.facts)["For"]
    )
    assert all((study / "results" / file).is_file() for file in shown.links.values())
    assert set(shown.links) == set(block.tokenizers)
    assert not {fit.name.replace("-", "_") for fit in block.balance.fits} & set(block.tokenizers)


def test_the_section_names_the_file_and_explains_every_tokenizer(study):
    block = Findings.model_validate(findings(study)["fairness"])
    shown, worst = section(block), block.token_costs["balanced"]
    assert (study / "results" / shown.recommendation.file).is_file()
    assert f"({worst.worst_language}), at {worst.worst.mean:.2f} times" in shown.answer
    assert set(block.tokenizers) < set(shown.terms)
    assert (block.entries["balanced"].curve.refitted, block.entries["balanced"].curve.vocab) == (True, [400, 800])
    assert not any("same sentence" in part.caption for part in shown.parts)


def test_the_text_of_test_topics_changes_no_tokenizer(study, tmp_path):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results", ".snakemake"))
    for topic in findings(study)["fairness"]["heldout_topics_test"]:
        (tmp_path / f"articles/hi__{topic}.txt").write_text(made_up_text("te", topic))
    files = [f"results/fairness/{name}/tokenizer.json" for name in GENERALISTS]
    snakemake(tmp_path, None, *files)
    assert all((tmp_path / file).read_bytes() == (study / file).read_bytes() for file in files)


def test_a_hundred_parallel_languages_in_two_shards(tmp_path):
    languages, choose = [f"l{number}" for number in range(100)], random.Random(0)
    lengths = [choose.randint(3, 24) for _ in range(100)]
    for lang in languages:
        words = ["".join(choose.choices("etaoinshrdlu", k=choose.randint(2, 6))) for _ in range(20)]
        (tmp_path / f"{lang}.txt").write_text("".join(" ".join(choose.choices(words, k=k)) + ".\n" for k in lengths))
    fairness = {"corpus": "text", "languages": languages, "vocab_size": 500}
    fairness["tokenizers"] = ["balanced", "generalist_same_design"]
    corpora = {"text": [{"path": "{lang}.txt", "documents": "lines"}]}
    build(tmp_path, {"corpora": corpora, "shards": 2, "fairness": fairness})
    block = Findings.model_validate(findings(tmp_path)["fairness"])
    costs, measured = block.token_costs["balanced"], block.measures("heldout_test")["balanced"]
    assert (block.balance.cost, block.example.is_parallel) == ("tokens_per_line", True)
    assert {lang: cost.mean for lang, cost in costs.by_language.items()} == measured.tokens_per_line
    assert block.balance.chosen.worst < block.balance.fits[0].worst
    assert block.entries["balanced"].curve.fertility["l99"][-1] == round(measured.fertility["l99"], 4)
    assert (tmp_path / "results/fairness/sweep" / block.sweep[0].folder / "tokenizer.json").is_file()
    assert "tokens a line" in section(block).answer
    assert "because the validation text is parallel" in " ".join(section(block).details)


def test_normalised_text_without_a_split_is_flagged_as_training_text(tmp_path):
    (tmp_path / "fr.txt").write_text(unicodedata.normalize("NFD", made_up_text("en", 0).replace("e", "é")))
    fairness = {"corpus": "text", "languages": ["fr"], "vocab_size": 400, "design": "marks", "normalization": "NFC"}
    config = {"corpora": {"text": [{"path": "{lang}.txt"}]}, "split": "none"}
    output = snakemake(tmp_path, {**config, "fairness": {**fairness, "tokenizers": ["generalist_solved"]}})
    entry = findings(tmp_path)["fairness"]["generalist_solved"]
    assert (entry["optimistic"], "heldout_test" in entry) == (["train"], False)
    assert entry["curve"]["fertility"]["fr"][-1] == round(entry["train"]["fertility"]["fr"], 4)
    assert "None is recommended" in output


def test_a_real_weighted_fit_equals_the_library_on_repeated_text(data, tmp_path):
    options = ["--configfile", ROOT / "workflow/studies/fairness.yaml", "--config", f"data={DATA}", "results=results"]
    snakemake(tmp_path, None, "results/fairness/sweep/1-2-4-3/tokenizer.json", *options)
    folder = tmp_path / "results/fairness"
    (index,) = tmp_path.glob("results/corpora/articles/*/joined/train-*/index.json")
    train = [text.data[:].decode() for text in read_text(index).values()]
    request = {"design": "metaspace", "texts": train, "vocab_size": 10000, "min_frequency": 2, "weights": [1, 2, 4, 3]}
    (theirs,) = peer("bpe.py", [("train", request)])
    model = read_json(folder / "sweep/1-2-4-3/tokenizer.json")["model"]
    assert (model["merges"], model["vocab"]) == (theirs["merges"], theirs["vocab"])


def test_the_solver_evens_out_real_pages(data):
    languages = ["en", "hi", "te", "mai"]
    pages = [(DATA / f"wiki_india/corpus/{lang}.faithful.txt").read_text() for lang in languages]
    counts = [count_words(streams_of_texts([page]), PreTokenizer.named("metaspace")) for page in pages]
    text = Counted(languages, counts, np.array([len(reference.UNIT.findall(page)) for page in pages]))
    solved = solve(text, text, TrainingOptions(10_000, limit_alphabet=1000)).tokenizer
    fertility = [len(solved.encode(page)) for page in pages] / text.units
    assert np.ptp(fertility) <= 0.0005
    assert fertility.mean() <= 0.610
