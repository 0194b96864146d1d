import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.cli.encode import encode
from mergelab.corpus.blocks import block_of
from mergelab.counting.counter import count_words
from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.lm import encoding
from mergelab.lm.tokens import IdLayout
from mergelab.tokenizer import encoders
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.bpe.training import train_bpe

WORDS = ["the", " the", " cat", "'s", "1234", ".", ".\n\n", "\n", "  ", "\t", "किताब", "日本語", "。", "🙂", "</s>"]
WORDS += ["▁", "é\u0301", "´"]
TEXT = "".join(np.random.default_rng(0).choice(WORDS, 3000))


def trained(design, **special):
    counts = count_words([lambda: iter([block_of([TEXT.encode()])])], PreTokenizer.named(design))
    return train_bpe(counts, 340, special_tokens=SpecialTokens(**special))


def read_documents(folder):
    """As the manual tells users to."""
    documents = []
    for shard in range(json.loads((folder / "index.json").read_text())["shards"]):
        tokens = np.load(folder / f"tokens-{shard:05d}.npy", mmap_mode="r")
        offsets = np.load(folder / f"offsets-{shard:05d}.npy")
        assert offsets[-1] == len(tokens)
        documents += [tokens[start:end].tolist() for start, end in pairwise(offsets)]
    return documents


@pytest.mark.parametrize("design", ["gpt2", "llama3", "metaspace", "no safe cut", "normalised", "by the library"])
def test_any_cutting_into_blocks_and_shards_gives_each_documents_own_ids(design, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "MOST_BLOCK_BYTES", 700)
    monkeypatch.setattr(encoders, "OVERLAP_CHARACTERS", 60)
    tokenizer = trained(design if design in DESIGNS else "gpt2" if design == "no safe cut" else "metaspace")
    if design == "no safe cut":
        tokenizer = replace(tokenizer, pre_tokenizer=PreTokenizer(r"[\s\S]{1,5}"))
    if design == "normalised":
        tokenizer = replace(tokenizer, normalization="NFKD")
    if design == "by the library":
        monkeypatch.setitem(vars(tokenizer), "encoder", tokenizer.library_encoder())

    @given(st.randoms(), st.sampled_from([None, 900]), st.sampled_from([None, 901]), st.sampled_from([None, 1, 200]))
    @settings(max_examples=40, deadline=None, derandomize=True)
    def check(random, bos, eos, shard_tokens):
        documents = [TEXT[random.randrange(5000) :][: random.choice([0, 1, 30, 2000])] for _ in range(6)]
        blocks, texts, continues = [], [], False
        for document in documents:
            cuts = sorted(random.randint(0, len(document)) for _ in range(random.choice([0, 0, 3])))
            *cut_off, last = (document[start:end].encode() for start, end in pairwise([0, *cuts, len(document)]))
            for part in cut_off:
                blocks.append(block_of([*texts, part], continues))
                texts, continues = [], True
            texts.append(last)
        blocks.append(block_of(texts, continues))
        index = encoding.write_encoded(tokenizer, blocks, tmp_path, IdLayout(902, bos, eos), shard_tokens, 3)
        expected = [[bos, *tokenizer.encode(document).tolist(), eos] for document in documents]
        assert read_documents(tmp_path) == [[token for token in ids if token is not None] for ids in expected]
        tokens = sum(len(tokenizer.encode(document)) for document in documents)
        assert encoding.count_tokens(tokenizer, [blocks.__iter__], 2) == tokens
        sizes = [np.load(tmp_path / f"bytes-{shard:05d}.npy") for shard in range(index.shards)]
        assert np.concatenate(sizes).tolist() == [len(document.encode()) for document in documents]

    check()


def test_the_command_marks_documents_and_replaces_only_its_own_files(tmp_path):
    tokenizer, out = trained("gpt2", bos="<s>", eos="</s>"), tmp_path / "out"
    tokenizer.save(tmp_path / "tokenizer")
    texts = {"a.txt": TEXT[:500], "b.txt": "a </s> b", "c.txt": TEXT[500:]}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)

    def run(*names, out=out):
        arguments = [tmp_path / "tokenizer", *(tmp_path / name for name in names), "--out", out, "--shard-tokens", 1]
        return CliRunner().invoke(encode, list(map(str, arguments)), catch_exceptions=False)

    assert "documents: 3" in run(*texts).output
    expected = [[tokenizer.bos_id, *tokenizer.encode(text), tokenizer.eos_id] for text in texts.values()]
    assert read_documents(out) == expected
    assert expected[1].count(tokenizer.eos_id) == 1
    (tmp_path / "bad.txt").write_bytes(b"a \xff")
    with pytest.raises(InputError, match=r"bad\.txt"):
        run("c.txt", "b.txt", "bad.txt")
    assert read_documents(out) == expected
    run("b.txt")
    assert {path.name for path in out.iterdir()} == {"index.json"} | {
        f"{array}-00000.npy" for array in ("tokens", "offsets", "bytes")
    }
    (tmp_path / "index.json").write_text("[]")
    with pytest.raises(InputError, match="did not write"):
        run("b.txt", out=tmp_path)
