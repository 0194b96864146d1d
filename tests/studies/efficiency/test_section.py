import pytest
from support import snakemake, write_articles

from mergelab.studies.efficiency.findings import Findings
from mergelab.studies.efficiency.section import section


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("efficiency")
    config = {
        "corpora": {"text": write_articles(folder, ("en", "hi", "te"), topics=5)},
        "tokenizers": {"base": {"corpus": "text", "vocab_size": 320}},
        "sentencepiece": {"corpus": "text", "languages": ["en"], "vocab_size": 200, "byte_fallback": False},
        "efficiency": {"corpus": "text", "tokenizers": ["sentencepiece", "base"]},
    }
    snakemake(folder, config, "results/efficiency/findings.json")
    return Findings.read(folder / "results/efficiency/findings.json")


def test_a_tokenizer_that_drops_the_text_does_not_head_the_section(study):
    lossy, exact = study.tokenizers.values()
    assert all(lossy.languages[lang].mean < exact.languages[lang].mean for lang in ("en", "hi", "te"))
    shown = section(study)
    assert shown.answer.startswith("A distinct word takes")
    assert "with base" in shown.answer
    assert "sentencepiece" not in shown.answer
    assert "sentencepiece was not trained on Hindi (hi), Telugu (te)." in shown.details
    assert shown.details[0].startswith("sentencepiece loses text in Hindi (hi), Telugu (te).")


def test_it_shows_percentages_least_and_most_and_languages_without_data(study):
    shown, table = section(study), study.tokenizers["base"]
    _, ranges, scripts, _ = shown.parts
    assert any(detail.startswith("There is no data in Bangla (bn), Tamil (ta)") for detail in shown.details)
    hindi = ranges.frame().set_index(["tokenizer", "language"]).loc["base", "Hindi (hi)"]
    assert (hindi["least"], hindi["most"]) == (table.languages["hi"].least, table.languages["hi"].most)
    assert scripts.frame()["Indic share"][1] == table.vocabulary_by_script["indic"] / 320
