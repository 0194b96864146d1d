import random

import pytest
from support import prepare_corpus

from mergelab.corpus.settings import Source
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.splitting import split_corpus
from mergelab.errors import InputError
from mergelab.files import write_json_lines
from mergelab.settings import SplitSettings
from mergelab.trainers.balancing import validation
from mergelab.trainers.balancing.validation import unseen_validation

LANGUAGES = ["hi", "en"]


def line(lang, topic, number):
    """It ends in its place, and has the same number of words in every language."""
    return f"{lang} " * random.Random(f"{topic} {number}").randint(1, 30) + f"{topic}:{number}"


def corpus_of(folder, line_of=line, split=None):
    rows = [
        {"lang": lang, "topic": f"t{topic}", "text": line_of(lang, topic, number)}
        for lang, topics in zip(LANGUAGES, (range(20), reversed(range(20))), strict=True)
        for topic in topics
        for number in range(10)
    ]
    write_json_lines(folder / "text.jsonl", rows)
    prepare_corpus([Source(path=str(folder / "text.jsonl"))], {}, folder)
    split_corpus("text", folder / "corpus.parquet", folder / "split.parquet", split or SplitSettings())
    return Corpus(folder / "corpus.parquet", folder / "split.parquet")


def places(lines):
    return [tuple(each.text.decode().split()[-1].split(":")) for each in lines]


def test_a_line_from_the_training_text_goes_with_its_translations(tmp_path):
    corpus = corpus_of(tmp_path, lambda *place: "a footer" if place[::2] == ("en", 3) else line(*place))
    text = unseen_validation(corpus, LANGUAGES)
    expected = {(topic[1:], str(n)) for topic in corpus.select("validation").topics() for n in range(10) if n != 3}
    assert (list(text.lines), text.not_parallel_because, text.part) == (LANGUAGES, None, "validation")
    assert places(text.lines["en"]) == places(text.lines["hi"])
    assert set(places(text.lines["en"])) == expected


def test_a_sample_of_parallel_text_is_bounded_and_still_parallel(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE_BYTES", 1000)
    text = unseen_validation(corpus_of(tmp_path), LANGUAGES)
    assert text.not_parallel_because is None
    assert places(text.lines["en"]) == places(text.lines["hi"])
    assert 500 < sum(len(each.text) for each in text.lines["en"]) < 1300


def test_as_many_lines_do_not_make_text_parallel(tmp_path):
    corpus = corpus_of(tmp_path, lambda lang, topic, number: line(lang, topic, f"{lang}{number}"))
    assert "lengths" in unseen_validation(corpus, LANGUAGES).not_parallel_because


def test_new_lines_are_put_back_into_their_own_documents(tmp_path):
    ends = ["\n", "\n\n  \n", "\n\t\n"]
    corpus = corpus_of(
        tmp_path, lambda *place: f"{line(*place)}{ends[place[2] % 3]} {line(*place)}{ends[0] * (place[2] % 3)}"
    )
    text = unseen_validation(corpus, LANGUAGES)
    documents = [document.text.encode() for document in corpus.select("validation", ["en"]).documents()]
    assert sorted(text.documents("en")) == sorted(documents)


def test_without_validation_topics_the_training_text_stands_in(tmp_path):
    text = unseen_validation(corpus_of(tmp_path, split=SplitSettings(validation=0)), LANGUAGES)
    assert (text.part, len(text.lines["en"])) == ("train", 120)


def test_a_language_with_no_new_line_is_refused(tmp_path):
    corpus = corpus_of(tmp_path, lambda lang, topic, number: line(lang, topic if lang == "hi" else 0, number))
    with pytest.raises(InputError, match="the language 'en' has no line"):
        unseen_validation(corpus, LANGUAGES)
