"""The recommendation, from a study that is run as a user runs it, and from made-up measures."""

import json
import random
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import tokenizers
from support import build, findings, made_up_text, snakemake

import mergelab
from mergelab.metrics.assessing import Assessed
from mergelab.studies.compare.choosing import MeasuredPart, choose
from mergelab.studies.compare.settings import Contestant

LANGUAGES = ("en", "hi")
TOPICS = 40


def lines_of(lang, topic):
    """Parallel text, in which Hindi says the same in twice the words."""
    lengths = random.Random(topic).choices(range(2, 13), k=8)
    lines = made_up_text(lang, topic, 16).split("\n")
    words = [f"{first} {second}".split() for first, second in zip(lines[::2], lines[1::2], strict=True)]
    return [" ".join(own[: length * (2 if lang == "hi" else 1)]) for own, length in zip(words, lengths, strict=True)]


def write_text(path, topics, lines=lines_of):
    rows = (
        {"lang": lang, "topic": str(topic), "text": line}
        for lang in LANGUAGES
        for topic in topics
        for line in lines(lang, topic)
    )
    path.write_text("\n".join(map(json.dumps, rows)))


CONFIG = {
    "note": "A test.",
    "corpora": {"text": [{"path": "text.jsonl"}]},
    "fairness": {"corpus": "text", "languages": list(LANGUAGES), "vocab_size": 700, "tokenizers": ["balanced"]},
    "tokenizers": {
        "grid": {"corpus": "text", "method": ["bpe", "sentencepiece"], "vocab_size": [400, 700]},
        "unused": {"corpus": "text", "vocab_size": 900},
    },
    "compare": {"corpus": "text", "tokenizers": ["grid"]},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choice")
    write_text(folder / "text.jsonl", range(TOPICS))
    return folder, snakemake(folder, CONFIG)


def tokens_of(folder, file, part):
    """By language, as the library counts each document."""
    tokenizer = tokenizers.Tokenizer.from_file(str((folder / "results" / file).with_name("tokenizer.json"))).compile()
    topics = findings(folder)["fairness"][f"heldout_topics_{part}"]
    lines = {lang: [line for topic in topics for line in lines_of(lang, int(topic))] for lang in LANGUAGES}
    counts = {
        lang: sum(len(tokenizer.encode(line, add_special_tokens=False).ids) for line in own)
        for lang, own in lines.items()
    }
    return counts, len(lines["en"])


def test_the_least_worst_cost_on_validation_wins_among_the_largest(study):
    folder, _ = study
    found, worst = findings(folder), {}
    for name, entry in found["compare"]["tokenizers"].items():
        counts, lines = tokens_of(folder, entry["file"], "validation")
        worst[name] = max(counts.values()) / lines
        assert entry["tokens"] == tokens_of(folder, entry["file"], "test")[0]
    standings = found["compare"]["choice"]["standings"]
    assert {name: each["validation"] for name, each in standings.items()} == pytest.approx(worst)
    leader = min(["grid-bpe-700", "grid-sentencepiece-700", "balanced"], key=worst.get)
    assert (found["recommended"]["name"], found["recommended"]["by"]) == (leader, "worst_language")
    assert (folder / "results" / found["recommended"]["folder"] / "tokenizer.json").is_file()
    assert (
        found["fairness"]["balanced"]["token_costs"]["worst"]
        == found["compare"]["tokenizers"]["balanced"]["token_costs"]["worst"]
    )


def test_the_terminal_and_the_first_screen_give_one_answer(study):
    folder, printed = study
    finished = mergelab.load_study(folder / "results")
    first_screen = (folder / "results/report.html").read_text().partition("<section")[0]
    for shown in (printed, first_screen):
        assert shown.count("Use ") == shown.count(f"Use the tokenizer {finished.recommended.name}") == 1
        assert "shown to be best" not in shown
        assert "A test." in shown
        for label in ("For", "Chosen", "Tied with", "Best of smaller sizes", "Cost to a language", "Where it runs"):
            assert label in shown
    assert "It has no end token" in printed or "sentencepiece" in finished.recommended.name


def test_each_tokenizer_has_a_link_and_splits_the_same_sentence(study):
    folder, _ = study
    sections = mergelab.load_study(folder / "results").sections
    for name, shown in (("compare", {*sections["compare"].links}), ("tokenizers", {"unused"})):
        assert all((folder / "results" / file).is_file() for file in sections[name].links.values())
        (splits,) = (part for part in sections[name].parts if hasattr(part, "groups"))
        assert splits.caption.startswith("The same sentence")
        assert [set(group) for group in splits.groups.values()] == [shown, shown]


def test_the_text_of_the_test_topics_changes_no_recommendation(study, tmp_path):
    folder, _ = study
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    before = findings(folder)
    tested, trained = (before["fairness"][f"heldout_topics_{part}"] for part in ("test", "train"))

    def lines(lang, topic):
        """English test topics that are all in another script, and Hindi ones that copy the training text."""
        if str(topic) not in tested:
            return lines_of(lang, topic)
        return lines_of("hi", int(trained[topic % len(trained)])) if lang == "hi" else lines_of("te", topic)

    write_text(tmp_path / "text.jsonl", range(TOPICS), lines)
    build(tmp_path)
    after = findings(tmp_path)
    assert after["recommended"] == before["recommended"]
    assert after["compare"]["comparisons"]["tokens"]["no_intervals_because"].startswith("the training topics repeat")
    assert after["fairness"]["balance"]["no_difference_because"].startswith("the training text repeats")


def test_a_tokenizer_that_learned_a_copy_of_the_test_text_is_shown_nothing(study, tmp_path):
    folder, _ = study
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    write_text(tmp_path / "copy.jsonl", list(map(int, findings(folder)["fairness"]["heldout_topics_test"])))
    config = {
        "corpora": CONFIG["corpora"] | {"copy": [{"path": "copy.jsonl"}]},
        "tokenizers": {
            "honest": {"corpus": "text", "vocab_size": 700},
            "cheat": {"corpus": "copy", "split": "none", "vocab_size": 700},
        },
        "compare": {"corpus": "text", "tokenizers": ["honest", "cheat"], "choose_by": "tokens", "weights": "equal"},
    }
    build(tmp_path, config)
    finished = mergelab.load_study(tmp_path / "results")
    block = finished.findings["compare"]
    assert (block.tokenizers["honest"].repeated_share < 0.05, block.tokenizers["cheat"].repeated_share) == (True, 1)
    assert (block.comparisons.tokens.ranked()[0], block.comparisons.tokens.winner) == ("cheat", None)
    assert (finished.recommended.name, finished.recommended.by) == ("honest", "tokens")
    assert "No difference is shown, because the training text of cheat repeats 100%" in finished.answers["compare"]
    per_byte = [block.tokenizers["honest"].tokens[lang] / block.test_bytes[lang] for lang in LANGUAGES]
    assert block.choice.standings["honest"].test == pytest.approx(np.mean(per_byte))


SIZES = np.full((30, 2), 1000)


def measured(name, costs, lossy=(), transformers=None, repeated=None):
    """`costs` has each tokenizer's tokens a byte, and its bigram bits a byte are ten times that."""
    noise = np.random.default_rng(0)
    assessed = {}
    for tokenizer, cost in costs.items():
        fidelity = SimpleNamespace(gives_text_back=tokenizer not in lossy)
        tokens = SIZES * cost * noise.uniform(0.95, 1.05, SIZES.shape)
        assessed[tokenizer] = Assessed(
            SimpleNamespace(fidelity=fidelity, fertility=LANGUAGES), SIZES, tokens, 10 * tokens
        )
    bits = {
        key: SIZES * cost * noise.uniform(0.999, 1.001, (3, *SIZES.shape)) for key, cost in (transformers or {}).items()
    }
    return MeasuredPart(name, assessed, bits, {}, None, repeated or {}, 0, None, 0)


def chosen(validation, test=None):
    sizes = {name: 100 if name.startswith("small") else 200 for name in validation.assessed}
    contestants = {name: Contestant(f"tokenizers/{name}/tokenizer.json", size) for name, size in sizes.items()}
    return choose(contestants, "bits_per_byte", None, validation, test or validation)


def test_the_leader_is_named_with_its_ties_whatever_the_test_topics_say():
    costs = {"small": 0.1, "small-too": 0.2, "close": 0.3, "twin": 0.3, "far": 0.4, "lossy": 0.2, "seen": 0.2}
    validation = measured("validation", costs, lossy=["lossy"], repeated={"seen": 0.21})
    choice = chosen(validation, measured("test", costs | {"far": 0.1}))
    assert ({choice.name, *choice.tied_with}, choice.rivals[-1]) == ({"close", "twin"}, "far")
    assert (choice.best_by_size, list(choice.barred)) == ({100: "small", 200: choice.name}, ["lossy", "seen"])
    assert choice.standings["far"].lead_on_test.shown_above_zero


@pytest.mark.parametrize(
    ("bits", "model", "name"), [({"a": 2.9, "b": 2.5}, "transformer", "b"), ({"a": 5, "b": 4.5}, "bigram", "a")]
)
def test_transformers_decide_only_if_they_beat_the_bigram_models(bits, model, name):
    choice = chosen(measured("validation", {"a": 0.3, "b": 0.4}, transformers=bits))
    assert (choice.model, choice.name, choice.tied_with) == (model, name, [])


def test_where_all_have_seen_the_validation_text_all_are_tied():
    choice = chosen(measured("validation", {"a": 0.3, "b": 0.4}, repeated={"a": 1, "b": 1}))
    assert (choice.name, choice.tied_with, choice.barred) == ("a", ["b"], {})
