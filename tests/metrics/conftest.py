"""Small tokenizers of every kind, each with its own library's way to encode and decode."""

import json
from collections.abc import Callable
from typing import NamedTuple

import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor
from support import LETTERS, made_up_text

import mergelab
from mergelab.corpus.store import LineBatch
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.sentencepiece_export import model_files
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines


class Sample(NamedTuple):
    path: object
    tokenizer: object
    encode: Callable
    decode: Callable


def from_json(path):
    library = tokenizers.Tokenizer.from_file(path).compile()
    options = {"add_special_tokens": False, "encode_special_tokens": True}
    return Sample(path, load_tokenizer(path), lambda text: library.encode(text, **options).ids, library.decode)


def word_piece():
    letters = sorted(set(LETTERS["en"] + LETTERS["hi"]))
    pieces = ["[UNK]", ".", *letters, *(f"##{letter}" for letter in letters), "et", "##et"]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": "[UNK]", "special": True, **flags}],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(pieces)},
        },
    }


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    text = made_up_text("en", 0, 150) + "\n" + made_up_text("hi", 0, 150)
    (folder / "text.txt").write_text(text)
    definitions = {"word piece": word_piece()}
    for design in ("gpt2", "metaspace"):
        definitions[design] = json.loads(mergelab.train([folder / "text.txt"], design=design, vocab_size=450).to_json())
    definitions["nfc"] = {**definitions["metaspace"], "normalizer": {"type": "NFC"}}
    found = {}
    for name, definition in definitions.items():
        (folder / f"{name}.json").write_text(json.dumps(definition))
        found[name] = from_json(folder / f"{name}.json")
    for name, settings in {
        "unigram": {"model_type": "unigram"},
        "no fallback": {"byte_fallback": False},
        "nmt": {"normalization_rule_name": "nmt_nfkc", "remove_extra_whitespaces": True},
    }.items():
        lines = [LineBatch("en", text.encode().split(b"\n"))]
        write_folder(
            folder / name, model_files(train_on_lines(lines, TrainingSettings(vocab_size=450, **settings)).model)
        )
        path = folder / name / "tokenizer.model"
        library = SentencePieceProcessor(model_file=str(path))
        found[name] = Sample(path, load_tokenizer(path), library.encode, library.decode)
    found["unigram json"] = from_json(folder / "unigram" / "tokenizer.json")
    return found
