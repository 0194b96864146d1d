"""How each Python library loads a tokenizer's folder and encodes with it, as its own users would.

This file is run as a program, `python libraries.py LIBRARY FOLDER TEXTS IDS`, which writes into the folder IDS a file
of 32-bit ids for each file in TEXTS. It loads at once, and encodes when its standard input ends. A crash then takes
only that process. It may run in another environment than mergelab's, so it imports nothing from mergelab.
"""

import gc
import json
import os
import sys
from array import array
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Encode = Callable[[str], Iterable[int]]
NOT_INSTALLED = 3  # the exit status
PLAIN_SUFFIX = ".plain"  # of each text that holds no special token
SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")


def sentencepiece_file(folder: Path) -> Path | None:
    return next((folder / name for name in SENTENCEPIECE_FILES if (folder / name).is_file()), None)


def _version(library: str) -> str:
    from importlib.metadata import version  # slow to import, and every command that saves imports this file

    return version(library)


def _tokenizers(folder: Path) -> Encode:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if _version("tokenizers").startswith("0."):
        tokenizer.no_padding()
        tokenizer.no_truncation()
    else:
        tokenizer.padding = tokenizer.truncation = None
        tokenizer = tokenizer.compile()
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def _transformers(folder: Path) -> Encode:
    sys.modules["torch"] = None  # type: ignore[assignment]  # transformers then does without it, and starts sooner
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    return lambda text: tokenizer.encode(text, add_special_tokens=False, split_special_tokens=False)


def _tiktoken(folder: Path) -> Encode:
    import tiktoken
    from tiktoken.load import load_tiktoken_bpe

    os.environ["TIKTOKEN_CACHE_DIR"] = ""  # or it would answer with what this path held on an earlier day
    ranks = load_tiktoken_bpe(str(folder / "tokenizer.tiktoken"))
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    # A rank file that an earlier tokenizer left has no settings. Its ranks then differ, under any pattern.
    settings = config.get("tiktoken") or {"pat_str": r" ?\S+|\s+", "special_tokens": {}}
    encoding = tiktoken.Encoding(
        "checked", pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
    )
    return lambda text: encoding.encode(text, allowed_special="all")


def _sentencepiece(folder: Path) -> Encode:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_file=str(sentencepiece_file(folder))).encode


def _gigatoken(folder: Path) -> Encode:
    from gigatoken import Tokenizer

    try:
        tokenizer = Tokenizer(folder.absolute())
    except (RuntimeError, FileNotFoundError):
        if not (model := sentencepiece_file(folder)):
            raise
        tokenizer = Tokenizer.from_sentencepiece(model)
    return lambda text: tokenizer.encode(text).tolist()


LOADERS = {
    "tokenizers": _tokenizers,
    "transformers": _transformers,
    "tiktoken": _tiktoken,
    "sentencepiece": _sentencepiece,
    "gigatoken": _gigatoken,
}


def main(library: str, folder: str, texts: str, ids: str) -> None:
    """Prints the library's version. If the library fails, exits with its message."""
    if not find_spec(library):
        sys.exit(NOT_INSTALLED)
    print(_version(library), flush=True)
    gc.disable()  # vocabularies are many small objects, and hold no cycles
    try:
        encode = LOADERS[library](Path(folder))
        sys.stdin.read()
        finds_special_tokens = library != "sentencepiece"
        for text in Path(texts).glob("*" if finds_special_tokens else "*" + PLAIN_SUFFIX):
            Path(ids, text.name).write_bytes(array("I", encode(text.read_bytes().decode())))
    except BaseException as error:  # a panic in Rust is no Exception
        sys.exit(str(error).strip().partition("\n")[0] or type(error).__name__)
    os._exit(0)  # freeing a large vocabulary takes a second


if __name__ == "__main__":
    main(*sys.argv[1:])
