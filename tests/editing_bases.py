"""Models' folders to edit: small ones of each structure, and real ones from the Hub and from their makers' wheels.

The wheels lie in the folder that MERGELAB_WHEELS names:
pip download --no-deps -d FOLDER llama-models==0.3.0 dashscope==2.0.2 mistral-common==1.13.1
"""

import base64
import io
import json
import os
import shutil
import zipfile
from functools import cache
from pathlib import Path

import pytest
from sentencepiece import SentencePieceTrainer
from support import made_up_text
from tokenizer_support import CODE, added_token, counted

from mergelab.counting.patterns import LLAMA3, O200K, QWEN
from mergelab.counting.spelling import unspell
from mergelab.errors import InputError
from mergelab.tokenizer.fetching import fetch_tokenizer
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.specs import companions_of
from mergelab.trainers.bpe.training import train_bpe

ENGLISH = made_up_text("en", 0, 100) + CODE
ON_THE_HUB = {
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "bert": "google-bert/bert-base-cased",
    "whisper": "openai/whisper-tiny",
}
IN_WHEELS = {
    "llama3": "llama_models/llama3/tokenizer.model",
    "qwen": "dashscope/resources/qwen.tiktoken",
    "mistral": "mistral_common/data/mistral_instruct_tokenizer_240323.model.v3",
    "mistral-v1": "mistral_common/data/tokenizer.model.v1",
    "tekken": "mistral_common/data/tekken_240718.json",
}
CHAT = {"eos_token": "<|im_end|>", "chat_template": "{{ messages[0].content }}<|im_end|>"}
LLAMA = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "legacy": False, **CHAT}


def from_wheel(name):
    member = IN_WHEELS[name]
    wheels = list(Path(os.environ.get("MERGELAB_WHEELS", "none")).glob(f"{member.partition('/')[0]}-*.whl"))
    if not wheels:
        pytest.skip(f"no wheel with {member}: set MERGELAB_WHEELS")
    with zipfile.ZipFile(wheels[0]) as wheel:
        return wheel.read(member)


def hub_file(name):
    try:
        return fetch_tokenizer(f"hf:{ON_THE_HUB[name]}")
    except InputError as error:
        pytest.skip(str(error))


def write_files(folder, files):
    """Whatever is neither bytes nor text is written as JSON."""
    for name, contents in files.items():
        contents = contents if isinstance(contents, bytes | str) else json.dumps(contents)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder


def real_base(name, folder):
    """The wheels hold no model's folder. So theirs have the settings of such models, or mergelab's own."""
    if name in ON_THE_HUB:
        file = hub_file(name)
        return write_files(folder, {path.name: path.read_bytes() for path in [file, *companions_of(file)]})
    if name.startswith("mistral"):
        size = {"mistral": 32768, "mistral-v1": 32000}[name]
        files = {"tokenizer_config.json": LLAMA, "added_tokens.json": {"<|im_end|>": size}}
        return write_files(
            folder, {"tokenizer.model": from_wheel(name), "config.json": {"model_type": "llama"}, **files}
        )
    bare = write_files(folder / "bare", {"ranks": from_wheel(name)})
    load_tokenizer(bare / "ranks").save(folder)
    shutil.rmtree(bare)
    model_type = {"llama3": "llama", "qwen": "qwen2", "tekken": "nemotron"}[name]
    return write_files(folder, {"config.json": {"model_type": model_type}})


@cache
def _byte_level_bpe():
    return train_bpe(counted(ENGLISH, "llama3"), 600).to_json()


@cache
def _sentencepiece(model_type, **options):
    model, lines = io.BytesIO(), iter(ENGLISH.split("\n"))
    size = 700 if options.get("byte_fallback") else 400
    SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, model_type=model_type, vocab_size=size, minloglevel=2, **options
    )
    return model.getvalue()


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def byte_level(use_regex=False, add_prefix_space=False):
    return {"type": "ByteLevel", "add_prefix_space": add_prefix_space, "trim_offsets": True, "use_regex": use_regex}


def _json_model(steps, config, model_type, normalizer=None):
    """Byte-level BPE behind these steps, with added tokens after its own."""
    definition = json.loads(_byte_level_bpe())
    texts = ["<|endoftext|>", "<|im_end|>", "<tool>"]
    definition["added_tokens"] = [added_token(600 + n, text, text != "<tool>") for n, text in enumerate(texts)]
    definition |= {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}, "normalizer": normalizer}
    decoder = {str(token.pop("id")): token for token in map(dict, definition["added_tokens"])}
    return {
        "tokenizer.json": definition,
        "tokenizer_config.json": {"added_tokens_decoder": decoder, **CHAT, **config},
        "config.json": {"model_type": model_type},
    }


def _pair(**config):
    model = json.loads(_byte_level_bpe())["model"]
    return {
        "vocab.json": model["vocab"] | {"<|endoftext|>": 600},
        "merges.txt": "\n".join(["#version: 0.2", *map(" ".join, model["merges"]), ""]),
        "added_tokens.json": {"<pad>": 601, "<tool>": 602},
        "special_tokens_map.json": {"pad_token": "<pad>", "sep_token": "<|endoftext|>"},
        "tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", **config},
    }


def _llama(model_type="llama", **config):
    options = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    return {
        "tokenizer.model": _sentencepiece("bpe", **options),
        "tokenizer_config.json": LLAMA | config,
        "config.json": {"model_type": model_type},
    }


def _word_pieces():
    words = sorted(set(made_up_text("en", 0, 100).replace(".", "").split()))
    characters = sorted(set(ENGLISH.lower() + "жщ") - set(" \n\t"))
    pieces = [*characters, *(f"##{text}" for text in [*characters, *{word[-3:] for word in words}]), *words[::2]]
    tokens = dict.fromkeys(["[PAD]", "[unused0]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(pieces)])
    return {"vocab.txt": "\n".join([*tokens, ""]), "config.json": {"model_type": "bert"}}


def tekken():
    tokens = sorted(json.loads(_byte_level_bpe())["model"]["vocab"].items(), key=lambda item: item[1])
    raw = [bytes([byte]) for byte in range(256)] + [unspell(token) for token, _ in tokens[256:]]
    config = {"pattern": O200K, "num_vocab_tokens": 600, "default_vocab_size": 590, "default_num_special_tokens": 10}
    return {
        "config": config | {"version": "v7"},
        "vocab": [{"rank": n, "token_bytes": base64.b64encode(token).decode()} for n, token in enumerate(raw)],
        "special_tokens": [{"rank": n, "token_str": text} for n, text in enumerate(["<unk>", "<s>", "</s>"])],
    }


GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
DEEPSEEK_STEPS = [
    split(r"\p{N}{1,3}"),
    split("[一-龥぀-ゟ゠-ヿ]+"),
    split(r"[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"),
    byte_level(),
]
DEEPSEEK = {"tokenizer_class": "LlamaTokenizerFast", "bos_token": "<|endoftext|>", "unk_token": None}
FALCON_STEPS = [
    {"type": "Punctuation", "behavior": "Contiguous"},
    byte_level(use_regex=True),
    {"type": "Digits", "individual_digits": False},
    split("[0-9][0-9][0-9]"),
]
QWEN_MODEL = [split(QWEN), byte_level()], {"tokenizer_class": "Qwen2Tokenizer"}
NLLB = {"tokenizer_class": "NllbTokenizer", "additional_special_tokens": ["eng_Latn", "tel_Telu"]}
NLLB["mask_token"] = {"__type": "AddedToken", "content": "<mask>", "lstrip": True, "normalized": True, "special": True}
STRUCTURES = {
    "deepseek": lambda: _json_model(DEEPSEEK_STEPS, DEEPSEEK, "deepseek_v3"),
    "phi4": lambda: _json_model(
        [split(LLAMA3, "Removed", invert=True), byte_level()],
        {"tokenizer_class": "GPT2Tokenizer", "bos_token": "<|endoftext|>", "unk_token": "<|endoftext|>"},
        "phi3",
    ),
    "falcon": lambda: _json_model(FALCON_STEPS, GENERIC, "falcon"),
    "lowercase": lambda: _json_model([byte_level(use_regex=True)], GENERIC, "llama", {"type": "Lowercase"}),
    "qwen2": lambda: _json_model(*QWEN_MODEL, "qwen2", {"type": "NFC"}),
    "qwen3": lambda: (
        _json_model(*QWEN_MODEL, "qwen3", {"type": "NFC"})
        | {"chat_template.jinja": "plain", "additional_chat_templates/tool_use.jinja": "with tools"}
    ),
    "pair": _pair,
    "pair-with-space": lambda: _pair(add_prefix_space=True),
    "llama-added-tokens": lambda: _llama() | {"added_tokens.json": {"<|im_end|>": 700, "<tool>": 701}},
    "llama-decoder": lambda: _llama(added_tokens_decoder={"700": {"content": "<|im_end|>", "special": True}}),
    "mistral-type": lambda: _llama("mistral") | {"added_tokens.json": {"<|im_end|>": 700}},
    "nllb": lambda: {"sentencepiece.bpe.model": _sentencepiece("bpe"), "tokenizer_config.json": NLLB},
    "spiece": lambda: {
        "spiece.model": _sentencepiece("unigram", pad_id=0, eos_id=1, unk_id=2, bos_id=-1),
        "config.json": {"model_type": "t5"},
    },
    "fairseq": lambda: {
        "sentencepiece.bpe.model": _sentencepiece("unigram"),
        "config.json": {"model_type": "xlm-roberta"},
    },
    "word-pieces": _word_pieces,
}
