"""What `fewest`, `unigram` and `superword` all promise."""

import random

import numpy as np
import pytest
import sentencepiece
from support import made_up_text, peer
from trainers.method_support import counted, trained

from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers import shares
from mergelab.trainers.lattice.token_counts import count_unigram_tokens

METHODS = ["fewest", "unigram", "superword"]
every_method = pytest.mark.parametrize("method", METHODS)
SPECIAL = SpecialTokens(bos="<s>", eos="</s>", extra=["eta", "a▁b"])
LURES = ["<s>", "</s>", "eta", "a b", "<unk>", "<0x41>", "<0x4a>", "<0xFF>"]
ARTICLES = [made_up_text(lang, 0, 100) for lang in ("en", "hi", "ja")] + LURES * 200
TEXTS = [
    *LURES,
    *(made_up_text(lang, 1, 3) for lang in ("en", "hi", "ja", "te")),
    "x<0x41>😀<0xE2><0x96><0x81> <unk>é<s>",
    "a\0b\r\n\n\t  c  ",
    "def f(x):\n    return x['a'] + 12345  # ...\n",
    "e" * 700 + "ta" * 500,
]


@every_method
def test_any_number_of_threads_gives_the_same_bytes(method, monkeypatch):
    monkeypatch.setattr(shares, "LEAST_SHARE", 50)
    files = {trained(method, [ARTICLES], 700, threads=threads).to_json() for threads in (1, 2, 5)}
    assert len(files) == 1


@every_method
def test_a_weight_is_the_same_as_repeating_the_text(method):
    english, hindi = [ARTICLES[0]], [ARTICLES[1]]
    weighted = trained(method, [english, hindi], 500, weights=[1, 3]).to_json()
    assert weighted == trained(method, [english + hindi * 3], 500).to_json()
    assert weighted != trained(method, [english, hindi], 500).to_json()


@every_method
@pytest.mark.parametrize("design", ["multilingual", "metaspace"])
def test_special_tokens_take_the_last_ids_and_no_piece_spells_one(method, design):
    tokenizer = trained(method, [ARTICLES], 700, design, special_tokens=SPECIAL)
    assert len(tokenizer) == len(set(tokenizer.tokens)) == 700
    assert tokenizer.tokens[-4:] == SPECIAL.texts
    assert "<0x4a>" not in tokenizer.tokens
    for text in LURES:
        ids = tokenizer.encode(text)
        assert ids.max() < 696
        assert tokenizer.decode(ids) == text


@every_method
@pytest.mark.parametrize("documents", [[], [""], ["a"], ["\0"], ["ab ab"]])
def test_a_tiny_text_gives_a_smaller_tokenizer(method, documents):
    tokenizer = trained(method, [documents], 1000)
    assert len(tokenizer) < 300
    assert tokenizer.decode(tokenizer.encode(TEXTS[-2])) == TEXTS[-2]


@every_method
def test_normalisation_applies_in_training_and_in_encoding(method):
    tokenizer = trained(method, [["ﬁne ﬁsh"] * 9], 400, normalization="NFKC")
    assert tokenizer.decode(tokenizer.encode("ﬁne")) == "fine"
    assert len(tokenizer.encode("fine")) == 1


@every_method
@pytest.mark.parametrize("letters", ["a", "acgt"])
def test_a_word_of_a_million_characters_is_learned(method, letters):
    word = "".join(random.Random(0).choices(letters, k=10**6))
    assert len(trained(method, [[word]], 320).encode(word[:3000])) < 1500


def own_token_count(tokenizer, texts):
    counts = counted(texts, tokenizer.pre_tokenizer)
    if isinstance(tokenizer.model, Unigram):
        return count_unigram_tokens(tokenizer.model, counts)
    return int(np.diff(encode_words(tokenizer.bpe, counts).offsets) @ counts.counts)


def test_exports_give_back_any_text_and_the_trainers_token_counts(tmp_path):
    cases = [(method, design) for method in METHODS for design in ("multilingual", "gpt2", "metaspace")]
    requests, expected = [], []
    for method, design in cases:
        tokenizer = trained(method, [ARTICLES], 700, design, special_tokens=SPECIAL)
        texts = TEXTS if tokenizer.pre_tokenizer.marks_spaces else [*TEXTS, " a▁b ▁"]
        tokenizer.save(tmp_path / method / design)
        ids = [load_tokenizer(tmp_path / method / design).encode(text).tolist() for text in texts]
        assert list(map(tokenizer.decode, ids)) == texts
        if (method, design) != ("superword", "metaspace"):  # there, encode_words does not count byte tokens
            assert sum(map(len, ids)) == own_token_count(tokenizer, texts)
        requests.append({"folder": str(tmp_path / method / design), "texts": texts})
        expected.append(dict.fromkeys(["tokenizers", "transformers"], {"ids": ids, "texts": texts}))  # noqa: RUF024
    assert dict(zip(cases, peer("saved_tokenizers.py", requests), strict=True)) == dict(
        zip(cases, expected, strict=True)
    )


@pytest.mark.parametrize("method", ["fewest", "unigram"])
def test_sentencepiece_gives_the_same_ids_under_metaspace(method, tmp_path):
    tokenizer = trained(method, [ARTICLES], 700, "metaspace", special_tokens=SPECIAL)
    tokenizer.save(tmp_path)
    library = sentencepiece.SentencePieceProcessor(str(tmp_path / "tokenizer.model"))
    assert (library.bos_id(), library.eos_id()) == (tokenizer.bos_id, tokenizer.eos_id)
    for text in [*TEXTS, " a  b", made_up_text("hi", 2, 2000)]:
        assert library.encode(text) == tokenizer.encode(text).tolist()
        assert library.decode(library.encode(text)) == text


def test_fewest_and_superword_beat_bpe_on_real_text(data):
    lines = (data / "ntrex128" / "newstest2019-src.eng.txt").read_text().splitlines()
    training, held_out = lines[:1700], "\n".join(lines[1700:])
    bpe, fewest, superword = (len(trained(m, [training], 2000).encode(held_out)) for m in ("bpe", *METHODS[::2]))
    assert max(fewest, superword) < 0.98 * bpe
