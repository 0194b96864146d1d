import pytest
import yaml
from support import build, findings, jobs_run, write_articles

import mergelab
from mergelab.counting.patterns import DEFAULT_DESIGN
from mergelab.pipeline.loading import load_config

CORPORA = {"text": [{"path": "articles/{lang}__{topic}.txt"}]}
RECIPES = {
    "base": {"corpus": "text", "split": "none", "vocab_size": [350, 400], "special_tokens": {"eos": "<end>"}},
    "even": {"corpus": "text", "method": "superword", "vocab_size": 400, "weights": "balanced"},
    "english": {"corpus": "text", "languages": ["en"], "vocab_size": 300},
    "hindi": {"corpus": "text", "languages": ["hi"], "extend": "english", "add": 40},
    "small": {"corpus": "text", "prune": "hindi", "vocab_size": 310},
    "grid": {
        "corpus": "text",
        "split": "none",
        "method": ["bpe", "sentencepiece"],
        "design": [DEFAULT_DESIGN, "gpt2"],
        "vocab_size": 400,
        "sentencepiece": {"model_type": "unigram"},
    },
}


def test_recipes_make_what_the_functions_make(tmp_path):
    write_articles(tmp_path)
    jobs = jobs_run(build(tmp_path, {"corpora": CORPORA, "tokenizers": RECIPES}))
    assert jobs["add_counts"] == 4  # two designs on all the text, and two choices of languages in its training split
    made = findings(tmp_path)["tokenizers"]
    sizes = {"base-350": 350, "base-400": 400, "even": 400, "english": 300, "hindi": 340, "small": 310}
    sizes |= dict.fromkeys([f"grid-bpe-{DEFAULT_DESIGN}", "grid-bpe-gpt2", "grid-sentencepiece"], 400)
    assert {name: entry["vocab"] for name, entry in made.items()} == sizes
    for size in (350, 400):
        expected = mergelab.train(tmp_path / "articles", vocab_size=size, special_tokens={"eos": "<end>"})
        assert (tmp_path / f"results/tokenizers/base-{size}/tokenizer.json").read_text() == expected.to_json()
    expected = mergelab.train(
        tmp_path / "articles", vocab_size=400, method="sentencepiece", sentencepiece={"model_type": "unigram"}
    )
    assert (tmp_path / "results/tokenizers/grid-sentencepiece/tokenizer.json").read_text() == expected.to_json()
    assert made["even"]["balancing"]["chosen_on"] == "validation"
    assert made["hindi"]["heldout"]["on"] == "test"
    assert made["hindi"]["heldout"]["after"] < made["hindi"]["heldout"]["before"]
    assert "hindi takes" in " ".join(mergelab.load_study(tmp_path / "results").sections["tokenizers"].details)


def test_a_grid_skips_what_cannot_be_combined_and_its_name_stands_for_all_of_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_articles(tmp_path)
    grid = {
        "corpus": "text",
        "vocab_size": [300, 400],
        "alphabet": ["bytes", "characters"],
        "method": ["bpe", "fewest"],
    }
    sections = {"tokenizers": {"a": grid}, "compare": {"corpus": "text", "tokenizers": ["a"]}}
    sections["fairness"] = {"corpus": "text", "languages": ["en"], "tokenizers": ["parity_aware"], "baselines": ["a"]}
    config = load_config(overrides={"corpora": CORPORA, **sections})
    kinds = ["a-bpe-bytes", "a-bpe-characters", "a-fewest-characters"]
    assert config.compare.curves(config.context) == {kind: [f"{kind}-300", f"{kind}-400"] for kind in kinds}
    names = [f"{kind}-{size}" for kind in kinds for size in (300, 400)]
    assert config.compare.tokenizers == config.fairness.baselines == names


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ("tokenizers: {a: {corpus: text, design: gpt2, pattern: x}}", "not both"),
        ("tokenizers: {a: {corpus: text, pattern: '('}}", r"tokenizers\.a"),
        ("tokenizers: {a: {corpus: text, extend: gpt2}}", "needs 'add'"),
        ("tokenizers: {a: {corpus: text, extend: gpt2, add: 5, method: fewest}}", "leave out 'method'"),
        ("tokenizers: {a: {corpus: text, method: [bpe, fewest], alphabet: bytes}}", "only over characters"),
        ("tokenizers: {a: {corpus: text, method: [bpe, bpe]}}", "bpe is listed twice"),
        ("tokenizers: {a: {corpus: text, method: [bpe, bep]}}", r"tokenizers\.a\.method.*'bpe'"),
        ("tokenizers: {a: {corpus: text, method: sentencepiece, design: gpt2}}", "leave out 'design'"),
        ("tokenizers: {a: {corpus: text, method: sentencepiece, weights: balanced}}", "cannot be balanced"),
        ("tokenizers: {a: {corpus: text, method: sentencepiece, sentencepiece: {modeltype: bpe}}}", "'model_type'"),
        ("tokenizers: {a: {corpus: text, cost: overhead}}", "goes with 'weights: balanced'"),
        ("fairness: {corpus: text, languages: [en], method: fewest, alphabet: bytes}", "fairness: the design meta"),
        ("tokenizers: {a: {corpus: text, max_words: 3}}", "goes with 'method: superword'"),
        ("tokenizers: {a: {corpus: text, extend: b, add: 5}, b: {corpus: text, extend: a, add: 5}}", "from itself"),
        ("tokenizers: {a: {corpus: text, vocab_size: [300]}, a-300: {corpus: text}}", "a-300 is listed twice"),
        ("tokenizers: {sentencepiece: {corpus: text}}\nsentencepiece: {corpus: text}", "two tokenizers are named"),
        (
            "tokenizers: {a: {corpus: text, split: none}, b: {corpus: text, extend: a, add: 5}}\n"
            "compare: {corpus: text, tokenizers: [b]}",
            "'b'.*train",
        ),
        (
            "tokenizers: {a: {corpus: text, split: {seed: 1}}}\n"
            "fairness: {corpus: text, languages: [en, hi], baselines: [a]}",
            "'a' would train on topics",
        ),
    ],
)
def test_a_mistake_or_a_leak_is_refused(tmp_path, monkeypatch, sections, message):
    monkeypatch.chdir(tmp_path)
    write_articles(tmp_path)
    with pytest.raises(mergelab.InputError, match=message):
        load_config(overrides={"corpora": CORPORA, **yaml.safe_load(sections)})
