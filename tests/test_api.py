import gzip
import re

import pytest
import tokenizers
from support import cli, made_up_text

import mergelab

TEXT = made_up_text("hi", 0, 50) + "\n" + made_up_text("en", 0, 50)


@pytest.mark.parametrize("design", ["multilingual", "metaspace"])
def test_the_command_and_the_functions_give_the_same_tokenizer(tmp_path, design):
    (tmp_path / "a b.txt.gz").write_bytes(gzip.compress(("\ufeff" + TEXT.replace("\n", "\r\n")).encode()))
    cli(tmp_path, "train", "a b.txt.gz", "--design", design, "--vocab-size", 400, "--min-frequency", 2, "--out", "out")
    expected = mergelab.train_bpe(mergelab.count_texts(TEXT, design), 400, min_frequency=2)
    assert (tmp_path / "out/tokenizer.json").read_text() == expected.to_json()
    tokenizer = tokenizers.Tokenizer.from_file(tmp_path / "out/tokenizer.json").compile()
    assert tokenizer.decode(tokenizer.encode("mug క")) == "mug క"


def test_a_column_of_a_table_equals_its_lines(tmp_path):
    (tmp_path / "a.csv").write_text("Id;Body\n" + "".join(f"1;{line}\n" for line in TEXT.split("\n")))
    (tmp_path / "a.txt").write_text(TEXT)
    by_column = mergelab.count_files(tmp_path / "a.csv", text_column="body")
    assert by_column.to_counts() == mergelab.count_files(tmp_path / "a.txt", documents="lines").to_counts()


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (b"", [], "a.txt (is empty|holds no text)"),
        (b"a\n\xff", [], "a.txt, line 2"),
        (b"a", ["--vocab-size", 9], "is 9, but .* 256"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_the_earlier_tokenizer(tmp_path, contents, options, message):
    (tmp_path / "a.txt").write_bytes(contents)
    earlier = mergelab.train_bpe(mergelab.count_texts("earlier"), 260)
    earlier.save(tmp_path)
    assert re.fullmatch(
        f"mergelab: .*{message}.*\n", cli(tmp_path, "train", "a.txt", "--out", ".", *options, succeeds=False)
    )
    assert (tmp_path / "tokenizer.json").read_text() == earlier.to_json()


def test_dictionaries_of_different_designs_are_not_added():
    with pytest.raises(mergelab.InputError, match="one design"):
        mergelab.add_dictionaries([mergelab.count_texts("a", design) for design in ("gpt2", "metaspace")])


@pytest.mark.parametrize("weight", [0, -1, 1.5])
def test_a_weight_is_a_positive_whole_number(weight):
    with pytest.raises(mergelab.InputError, match="positive whole"):
        mergelab.add_dictionaries([mergelab.count_texts("a")], [weight])


@pytest.fixture
def languages(tmp_path):
    for part, seed in (("train", 0), ("validation", 1)):
        (tmp_path / part).mkdir()
        for lang, lines in (("en", 200), ("hi", 30)):
            (tmp_path / part / f"{lang}.txt").write_text(made_up_text(lang, seed, lines))
    return str(tmp_path / "train/{lang}.txt")


def test_a_weight_equals_repeating_the_text(languages):
    english, hindi = (made_up_text(lang, 0, lines) for lang, lines in (("en", 200), ("hi", 30)))
    repeated = mergelab.train_bpe(mergelab.count_texts([english] * 2 + [hindi] * 5), 400)
    assert mergelab.train(languages, vocab_size=400, weights={"HI": 2.5}).tokens == repeated.tokens


@pytest.mark.parametrize("method", ["bpe", "fewest", "unigram", "superword", "sentencepiece"])
def test_each_method_trains_from_the_command_as_from_python(languages, tmp_path, method):
    options = ["--method", method, "--vocab-size", 400, "--weights", "hi=3", "--eos", "<end>", "--out", "out"]
    assert cli(tmp_path, "train", languages, *options).splitlines()[0].endswith(": 400 tokens")
    trained = mergelab.train(
        languages, vocab_size=400, method=method, weights={"hi": 3}, special_tokens={"eos": "<end>"}
    )
    saved = mergelab.load_tokenizer(tmp_path / "out")
    assert (saved.tokens, saved.tokens[saved.eos_id]) == (trained.tokens, "<end>")
    assert saved.decode(saved.encode("eta\t कम 🙂")) == "eta\t कम 🙂"


def test_balanced_weights_help_the_small_language(languages, tmp_path):
    plain = mergelab.train(languages, vocab_size=400)
    balanced = mergelab.train(languages, vocab_size=400, weights="balanced", validation=tmp_path / "validation/*.txt")
    unseen = made_up_text("hi", 2)
    assert len(balanced.encode(unseen)) < len(plain.encode(unseen))


def test_a_tokenizer_is_extended_pruned_and_encodes_files(languages, tmp_path):
    base = mergelab.train(tmp_path / "train/en.txt", vocab_size=400)
    extended = mergelab.extend(base, tmp_path / "train/hi.txt", 50, heldout=tmp_path / "validation/hi.txt")
    assert extended.tokenizer.tokens[:400] == base.tokens
    assert extended.heldout.after < extended.heldout.before
    assert len(mergelab.prune(extended.tokenizer, languages, 300).tokenizer) == 300
    index = mergelab.encode(base, tmp_path / "train/en.txt", tmp_path / "shards")
    assert index.tokens == len(base.encode(made_up_text("en", 0, 200)))


def test_training_that_stops_short_warns_with_the_cause(languages):
    with pytest.warns(UserWarning, match="gpt2 pattern cuts words at vowel signs"):
        mergelab.train(languages, "gpt2", 30_000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"files": []}, "no files"),
        ({"design": "GPT2"}, "Did you mean 'gpt2'"),
        ({"design": "gpt2", "pattern": "a"}, "leave one out"),
        ({"method": "wordpiece"}, "no method 'wordpiece'"),
        ({"vocab_size": 0.5}, "whole number"),
        ({"weights": {"fr": 2}}, "weight for 'fr'.*en, hi"),
        ({"weights": {"hi": -1}}, "positive number"),
        ({"weights": [1, 2]}, "for each language's code"),
        ({"weights": "balanced"}, "validation"),
        ({"special_tokens": {"boss": "<s>"}}, "Did you mean 'bos'"),
        ({"text_colum": "a"}, "text_column"),
    ],
)
def test_a_mistaken_call_names_its_cause(languages, arguments, message):
    with pytest.raises(mergelab.InputError, match=message):
        mergelab.train(**{"files": languages, "vocab_size": 300, **arguments})
