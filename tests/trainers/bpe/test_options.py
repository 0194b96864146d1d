"""Special tokens, wrong arguments, and the reason for stopping short."""

import re
import subprocess
import sys

import numpy as np
import pytest
from support import made_up_text
from tokenizer_support import counted

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers import methods
from mergelab.trainers.bpe.training import train_bpe
from mergelab.trainers.options import TrainingOptions, TrainingText
from mergelab.trainers.shortfall import why_short


@pytest.mark.parametrize("alphabet", ["bytes", "characters"])
def test_no_learned_token_spells_a_special_token(alphabet):
    special = SpecialTokens("<s>", "<s>", extra=["a b", "<é>"])
    counts = counted("<s>\na b\n<é>\n<s>x\n" * 9, PreTokenizer.from_pattern(".+"))
    tokenizer = train_bpe(counts, 400, alphabet=alphabet, special_tokens=special)
    assert tokenizer.tokens[-3:] == special.texts == ["<s>", "a b", "<é>"]
    assert not {surface for surface, _ in tokenizer.surfaces[:-3]} & {text.encode() for text in special.texts}
    assert [len(tokenizer.encode(text)) for text in (*special.texts, "<s>x")] == [2, 2, 2, 1]


def test_the_method_bpe_weighs_languages_and_counts_special_tokens_in_the_size():
    text = TrainingText([counted("ab ab"), counted("yz")], [1, 3])
    tokenizer = methods.train("bpe", text, TrainingOptions(258, special_tokens=SpecialTokens(eos="</s>")))
    assert tokenizer.tokens[256:] == ["yz", "</s>"]
    with pytest.raises(InputError, match="Did you mean 'bpe'"):
        methods.train("BPE", text, TrainingOptions(300))


@pytest.mark.parametrize(
    "wrong",
    [
        *({"dictionary": value} for value in (None, {b"ab": 1}, "ab", [])),
        {"dictionary": WordCounts.from_counts({b"\xff" * 4: 5}, "gpt2"), "alphabet": "characters"},
        *({"vocab_size": value} for value in (None, "300", 300.5, -1, 255, 2**70, True)),
        *({"min_frequency": value} for value in (None, -1, 0.7)),
        *({"limit_alphabet": value} for value in (0, -3, "9")),
        {"alphabet": "words"},
        {"special_tokens": ["<s>"]},
        *({"special_tokens": SpecialTokens(text)} for text in ("a", "<0x41>")),
        {"special_tokens": SpecialTokens("<s>"), "vocab_size": 256},
    ],
)
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(InputError):
        train_bpe(**{"dictionary": counted("ab"), "vocab_size": 300, **wrong})


def test_numpy_and_enormous_numbers_are_taken():
    assert train_bpe(counted("ab"), np.int32(300), np.uint8(1)).tokens[256:] == ["ab"]
    assert train_bpe(counted("ab"), 300, min_frequency=10**30).merge_strings() == []


@pytest.mark.parametrize(
    ("design", "options", "cause"),
    [
        ("gpt2", {}, "the gpt2 pattern cuts words at vowel signs.*design qwen35"),
        ("multilingual", {}, r"tokens: the multilingual pattern cuts this text into only \d+ distinct pre-tokens"),
        ("multilingual", {"min_frequency": 5}, "tokens: no pair is left that occurs 5 times"),
        ("metaspace", {"limit_alphabet": 5}, "tokens: the characters past the alphabet's limit"),
    ],
)
def test_stopping_short_is_put_down_to_its_true_cause(design, options, cause):
    counts, options = counted(made_up_text("te", 0, 100), design), TrainingOptions(8000, **options)
    tokenizer = methods.train("bpe", TrainingText([counts]), options)
    assert re.search(cause, why_short(tokenizer, counts, options))
    assert why_short(tokenizer, counts, TrainingOptions(len(tokenizer))) is None


def test_training_and_saving_import_no_tokenizer_library(tmp_path):
    code = f"""
import sys
from mergelab.counting.word_counts import WordCounts
from mergelab.trainers.bpe.training import train_bpe
train_bpe(WordCounts.from_counts({{b"ab": 2}}, "multilingual"), 300).save({str(tmp_path)!r})
print({{"tokenizers", "tiktoken", "sentencepiece", "pydantic", "pyarrow"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
