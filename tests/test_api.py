import gzip
import re

import pytest
import tokenizers
from support import cli, made_up_text

import mergelab

TEXT = made_up_text("hi", 0, 50) + "\n" + made_up_text("en", 0, 50)


@pytest.mark.parametrize("design", ["gpt2", "marks", "metaspace"])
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
    [(b"", [], "a.txt is empty"), (b"a\n\xff", [], "a.txt, line 2"), (b"a", ["--vocab-size", 9], "is 9, but .* 256")],
)
def test_a_refusal_is_one_line_and_keeps_the_earlier_tokenizer(tmp_path, contents, options, message):
    (tmp_path / "a.txt").write_bytes(contents)
    (tmp_path / "tokenizer.json").write_text("earlier")
    assert re.fullmatch(
        f"mergelab: .*{message}.*\n", cli(tmp_path, "train", "a.txt", "--out", ".", *options, succeeds=False)
    )
    assert (tmp_path / "tokenizer.json").read_text() == "earlier"


def test_dictionaries_of_different_designs_are_not_added():
    with pytest.raises(mergelab.InputError, match="one design"):
        mergelab.add_dictionaries([mergelab.count_texts("a", design) for design in ("gpt2", "metaspace")])


@pytest.mark.parametrize("weight", [0, -1, 1.5])
def test_a_weight_is_a_positive_whole_number(weight):
    with pytest.raises(mergelab.InputError, match="positive whole"):
        mergelab.add_dictionaries([mergelab.count_texts("a")], [weight])
