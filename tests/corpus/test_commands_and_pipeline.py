"""Awkward files go from disk to a tokenizer and token shards, through real commands and a real run of the pipeline."""

import lzma
from itertools import product

import numpy as np
import pytest
from corpus.packing import jsonl, parquet
from support import build, cli, error_of, findings, snakemake

from mergelab import load_tokenizer, train
from mergelab.corpus.store import Corpus

CHAT = [
    {
        "role": "user",
        "content": [{"type": "image_url", "image_url": {"url": "a.png"}}, {"type": "text", "text": "Who?"}],
    },
    {"role": "assistant", "thinking": "Hm.", "tool_calls": [{"function": {"name": "look", "arguments": "{}"}}]},
]
FILES = {
    "README.md": b"# A card",
    "a.txt.xz": lzma.compress(b"one ") + bytes(4) + lzma.compress(b"two"),
    "b.jsonl": jsonl([{"messages": CHAT}]),
    "c.parquet": parquet([{"text": "a\r\nb"}]),
    "d.json": b'[{"text": "c\\r\\nd", "score": NaN}]',
    "e.pdf": b"%PDF-1.4",
}
DOCUMENTS = ["one two", "Who?\nHm.\nlook\n{}", "a\r\nb", "c\r\nd"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "text").mkdir()
    for name, contents in FILES.items():
        (tmp_path / "text" / name).write_bytes(contents)
    return tmp_path


def encoded_documents(tokenizer, shards):
    ids, offsets = (np.load(shards / f"{array}-00000.npy") for array in ("tokens", "offsets"))
    return [tokenizer.decode(document) for document in np.split(ids, offsets[1:-1])]


def test_a_command_encodes_all_the_text_and_says_what_it_left_out(folder):
    tokenizer = train(folder / "text", vocab_size=260, skip_invalid=True)
    tokenizer.save(folder / "tokenizer")
    printed = cli(folder, "encode", "tokenizer", "text", "--out", "shards", "--skip-invalid")
    for notice in ("passed over README.md", "passed over 'image_url' in a chat", "skipped 1 document"):
        assert printed.count(notice) == 1
    assert encoded_documents(tokenizer, folder / "shards") == DOCUMENTS
    refusal = error_of(cli(folder, "encode", "tokenizer", "text", "--out", "shards", succeeds=False))
    assert "text/e.pdf" in refusal and "--skip-invalid" in refusal
    assert encoded_documents(tokenizer, folder / "shards") == DOCUMENTS


def test_the_pipeline_stores_all_the_text_and_counts_what_it_left_out(folder):
    (folder / "sentences.tsv").write_text("1\teng\tFirst row\n2\ttel\tరెండు\n")
    sources = [{"path": "text", "skip_invalid": True}, {"path": "sentences.tsv", "columns": {"text": 3, "lang": 2}}]
    config = {
        "corpora": {"all": sources},
        "split": "none",
        "tokenizers": {"base": {"corpus": "all", "vocab_size": 260}},
    }
    snakemake(folder, config, cores=1)
    stored = Corpus(folder / "results/corpora/all/corpus.json").documents()
    assert [document.text for document in stored] == [*DOCUMENTS, "First row", "రెండు"]
    summary = findings(folder)["provenance"]["corpora"]["all"]
    assert summary["skipped_invalid"] == 1
    assert summary["passed_over"] == {"README.md": 1, "'image_url' in a chat": 1}
    assert "README.md (1)" in (folder / "results/report.html").read_text()

    tokenizer = load_tokenizer(folder / "results/tokenizers/base")
    (folder / "text/b.jsonl").write_bytes(jsonl([{"text": "words"}] + [{"content": "words"}] * 59))
    (folder / "text/e.pdf").unlink()
    sources[0]["skip_invalid"] = False
    assert "b.jsonl, line 2: there is no column 'text'" in error_of(build(folder, config, cores=1, succeeds=False))
    assert load_tokenizer(folder / "results/tokenizers/base").tokens == tokenizer.tokens


def test_two_million_spaces_are_trained_on_and_encoded(tmp_path):
    document = f"one{' ' * 2_000_000}two"
    (tmp_path / "spaces.txt").write_text(document)
    tokenizer = train(tmp_path / "spaces.txt", vocab_size=262)
    tokenizer.save(tmp_path / "tokenizer")
    cli(tmp_path, "encode", "tokenizer", "spaces.txt", "--out", "shards")
    is_whole = encoded_documents(tokenizer, tmp_path / "shards") == [document]  # or pytest would print the spaces
    assert is_whole


def test_two_million_spaces_are_encoded_by_the_libraries_too(tmp_path):
    """They encode for a tokenizer whose pre-tokenizer our own encoder does not mirror."""
    (tmp_path / "spaces.txt").write_text(f"one{' ' * 300}two  three")
    train(tmp_path / "spaces.txt", vocab_size=268).save(tmp_path)
    for name in ("tokenizer.json", "tokenizer.tiktoken"):
        tokenizer = load_tokenizer(tmp_path / name)
        library = tokenizer.library_encoder()
        for spaces, end in [*product(range(99, 104), ["", "two", "\n"]), (2_000_000, "two")]:
            document = f"one{' ' * spaces}{end}"
            assert np.array_equal(library.encode(document), tokenizer.encode(document))
