import hashlib
import json

import pytest
import tiktoken

from mergelab.errors import InputError
from mergelab.tokenizer import fetching
from mergelab.tokenizer.encoders import SPECIAL, UNKNOWN
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.specs import TIKTOKEN_CHECKSUMS

TEXT = "Hello  हिन्दी 12345 <|endoftext|>\n"


@pytest.mark.parametrize(("name", "size"), [("cl100k_base", 100_261), ("o200k_base", 200_000)])
def test_rank_files_load_as_tiktoken_loads_them(tmp_path, monkeypatch, name, size):
    path = fetching.fetch_tokenizer(name)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tiktoken.load.read_file", lambda address: path.read_bytes())
    tokenizer = load_tokenizer(path)
    assert tokenizer.encode(TEXT).tolist() == tiktoken.get_encoding(name).encode_ordinary(TEXT)
    assert tokenizer.vocab_size == size

    # tiktoken has now cached the file, so an empty cache of ours needs no download.
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path / "empty"))
    for source in ("_from_package", "_from_address"):
        monkeypatch.setattr(f"mergelab.corpus.downloads.{source}", lambda *_: pytest.fail("downloaded"))
    assert hashlib.sha256(fetching.fetch_tokenizer(name).read_bytes()).hexdigest() == TIKTOKEN_CHECKSUMS[name]


def test_a_hub_model_without_tokenizer_json_gives_its_sentencepiece_model(monkeypatch):
    import httpx2
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def download(repository, name, revision, local_files_only):
        if (repository, name) != ("org/model", "spiece.model"):
            raise RemoteEntryNotFoundError("", response=httpx2.Response(404, request=httpx2.Request("GET", "/")))
        return f"{revision}/{name}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert str(fetching.fetch_tokenizer("hf:org/model@v2")) == "v2/spiece.model"
    with pytest.raises(InputError, match="hf:org/other holds none of"):
        fetching.fetch_tokenizer("hf:org/other")


def edited(sample, folder, change):
    definition = json.loads(sample.path.read_bytes())
    change(definition)
    (folder / "tokenizer.json").write_text(json.dumps(definition), encoding="utf-8-sig")
    return load_tokenizer(folder / "tokenizer.json")


def test_truncation_and_dropout_are_turned_off(samples, tmp_path):
    def change(definition):
        definition["truncation"] = {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
        definition["model"]["dropout"] = 0.9

    text = "the rain is on the road " * 20
    assert edited(samples["gpt2"], tmp_path, change).encode(text).tolist() == samples["gpt2"].encode(text)


def test_a_unigram_model_reads_its_special_tokens_as_text(samples, tmp_path):
    tokenizer = edited(samples["unigram json"], tmp_path, lambda d: d["pre_tokenizer"]["pretokenizers"].pop())
    assert tokenizer.vocab_size == 450
    assert not {tokenizer.surfaces[token].kind for token in tokenizer.encode("<s> </s> <unk>")} & {SPECIAL, UNKNOWN}


def test_pieces_are_readable(samples):
    assert samples["word piece"].tokenizer.pieces("eta p.") == ["▁et", "a", "<unk>", "."]
    assert samples["gpt2"].tokenizer.pieces("é") == ["\\xc3", "\\xa9"]


@pytest.mark.parametrize("contents", [b"", b"plain text", b'{"model": ', b'{"a": 1}', b"\x80\x04pickle", b'{"\xff'])
def test_other_files_are_refused(tmp_path, contents):
    (tmp_path / "tokenizer.json").write_bytes(contents)
    with pytest.raises(InputError, match=r"tokenizer\.json is neither"):
        load_tokenizer(tmp_path / "tokenizer.json")
