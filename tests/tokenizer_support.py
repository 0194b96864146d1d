"""What the tests of tokenizers and of the BPE trainer share."""

import inspect
import json
import textwrap

from support import made_up_text

from mergelab.corpus.blocks import block_of
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.tokenizer.special_tokens import SpecialTokens

CHAT = SpecialTokens("<s>", "</s>", "<pad>", ["<|im_start|>", "<|im_end|>"])
CODE = inspect.getsource(textwrap)
TRAINING = [CODE, *(made_up_text(lang, 0, 60) for lang in ("en", "hi", "te", "ja")), "<0x41> <s></s> 12345 😀\n" * 40]
AWKWARD = [
    "",
    "mug",
    "  two spaces lead, and two trail  ",
    "\tdef f(x):\r\n\t\treturn x**2  # it's 1234567\n\n\n",
    "👩‍👩‍👧 😀🇮🇳",
    "తె\u200cలు क्\u200dष \u095c \u0e33 日本語の文",
    "<0x41> <0xab> <unk \0 \ufeff \u3000",
    CODE[3000:5000],
    made_up_text("hi", 1, 3),
]


def counted(texts, design="gpt2", normalization=None):
    """The word counts of one text or several."""
    block = block_of([text.encode() for text in ([texts] if isinstance(texts, str) else texts)], False)
    return count_words([lambda: iter([block])], PreTokenizer.of(design), normalization, threads=1)


def added_token(number, text, special=True):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": number, "content": text, "special": special, **flags}


def written(folder, definition):
    (folder / "tokenizer.json").write_text(json.dumps(definition), encoding="utf-8-sig")
    return folder / "tokenizer.json"
