import pytest
from support import made_up_text

from mergelab.errors import InputError
from mergelab.metrics import efficiency
from mergelab.metrics.efficiency import choose_words, efficiency_table, script_of
from mergelab.tokenizer.encoders import BYTE, SPECIAL, Token


@pytest.mark.parametrize(
    ("token", "script"),
    [
        (Token(" ।".encode()), "indic"),
        (Token("aক".encode()), "indic"),
        (Token(" é1".encode()), "latin"),
        (Token("日 1".encode()), "other"),
        (Token(b"<s>", SPECIAL), "other"),
        (Token(b"A", BYTE), "other"),
        (Token(b"A"), "latin"),
        (Token("कि".encode()[:-1], BYTE), "indic"),
        (Token("क".encode()[:-1], BYTE), "other"),
    ],
)
def test_script(token, script):
    assert script_of(token) == script


@pytest.mark.parametrize("name", ["gpt2", "metaspace", "unigram", "word piece"])
def test_a_word_costs_what_it_adds_after_a_space(samples, monkeypatch, name):
    monkeypatch.setattr(efficiency, "WINDOW_BYTES", 400)
    encode = samples[name].encode
    texts = [(lang, made_up_text(lang, 1) + " a") for lang in ("en", "hi", "te")]
    table = efficiency_table(samples[name].tokenizer, choose_words(texts), 0).model_dump()
    means = {}
    for lang, text in texts:
        costs = [len(encode(f"e {word}")) - len(encode("e")) for word in set(text.split()) - {"a"}]
        means[lang], row = sum(costs) / len(costs), table["languages"][lang]
        assert (row["words"], row["mean"], row["least"], row["most"]) == (
            len(costs),
            means[lang],
            min(costs),
            max(costs),
        )
    assert table["ranking"] == sorted(means, key=means.get)
    assert table["no_data"] == ["bn", "ta", "mr", "gu", "kn", "ml", "pa", "or", "as"]
    assert sum(table["vocabulary_by_script"].values()) == table["vocab"]
    assert ["".join(e["pieces"]) == "▁" + e["word"] for e in table["languages"]["en"]["examples"]] == [True] * 3


def test_a_sample_is_seeded_and_drawn_from_the_first_words():
    texts = [("en", " ".join(f"w{number}" for number in range(9000)))]
    first, again, other = (choose_words(texts, sample=100, seed=seed)["en"] for seed in (0, 0, 1))
    assert first == again != other
    assert len(set(first)) == 100
    assert 4000 < max(int(word[1:]) for word in first) < 5000


def test_text_in_none_of_the_languages_is_refused():
    with pytest.raises(InputError, match="none of the languages hi"):
        choose_words([("en", "tea")], ["hi"])


def test_a_tokenizer_that_drops_words_is_not_ranked(samples):
    words = {"en": ["tea", "at"], "te": ["కి", "te"]}
    lossy, exact = (efficiency_table(samples[name].tokenizer, words, 0) for name in ("no fallback", "unigram"))
    assert lossy.languages["te"].mean < exact.languages["te"].mean
    assert (lossy.lost_languages, lossy.languages["te"].lost_share, exact.lost_languages) == (["te"], 0.5, [])


def test_text_without_spaces_has_short_examples(samples):
    table = efficiency_table(samples["gpt2"].tokenizer, {"ja": ["日本語" * 5000], "en": ["tea"]}, 0)
    assert table.languages["ja"].examples[0].word == "日本語" * 8
    assert [costs.without_spaces for costs in table.languages.values()] == [True, False]
