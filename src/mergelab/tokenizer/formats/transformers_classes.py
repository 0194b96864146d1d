"""Which class AutoTokenizer takes for a folder, and what that class assumes, as in transformers 5.27.

A model's own class takes only the vocabulary from tokenizer.json. It builds the normaliser and the pre-tokenizer
itself, and has roles for the special tokens that the folder does not name. The generic class does as the files say.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from mergelab.counting.patterns import QWEN, QWEN35
from mergelab.counting.pretokens import METASPACE
from mergelab.tokenizer.parts import Folder, Json

GENERIC = "PreTrainedTokenizerFast"
# Classes that add nothing to their steps and defaults, so that the generic class can stand in for them.
REPLACEABLE = ("GPT2Tokenizer", "RobertaTokenizer", "GPTNeoXTokenizer", "Qwen2Tokenizer", "Qwen3_5Tokenizer")


@cache
def _table() -> Json:
    """Written by tests/peers/transformers_table.py."""
    return json.loads(Path(__file__).with_name("transformers-5.27.json").read_bytes())


def _known(name: str) -> str:
    name = name.removesuffix("Fast")
    return _table()["aliases"].get(name, name) if name in _table()["defaults"] else GENERIC


def is_generic_on_the_hub(repository: str) -> bool:
    """Whether transformers knows by its name that this model's files declare the wrong class."""
    return any(fnmatch(repository.lower(), pattern) for pattern in _table()["generic_models"])


def with_class(folder: Folder, is_byte_level: bool) -> Folder:
    """The folder with the class that loads it. Its config then names a class that does the same without config.json."""
    declared = folder.config.get("tokenizer_class")
    registered = _table()["model_types"].get(folder.model_type) if folder.model_type else None
    if not declared and not registered:
        return folder
    is_llama = declared and _known(declared) == "LlamaTokenizer"
    if registered and (not declared or registered == GENERIC or folder.model_type in _table()["forcing_types"]):
        loading = _known(registered)
    else:
        loading = GENERIC if is_llama and is_byte_level else _known(str(declared))
    # Llama's class does no harm where it is overruled, and transformers 4 takes its padding side from it.
    is_kept = declared and (_known(declared) == loading != GENERIC or (is_llama and loading == GENERIC))
    is_kept = is_kept or (declared in (GENERIC, "SentencePieceBackend") and loading == GENERIC)
    roles = {key: text for key, text in defaults_of(loading).items() if key.endswith("_token")}
    config = {**roles, **folder.config, "tokenizer_class": declared if is_kept else loading}
    if loading == GENERIC and not is_kept:
        config = in_generic_class(config, loading)
    return folder._replace(config=config, loading_class=loading)


def defaults_of(name: str | None) -> Json:
    return _table()["defaults"].get(name, {})


def in_generic_class(config: Json, loading_class: str | None) -> dict[str, object]:
    """Settings under which the generic class does what `loading_class` does. In transformers 4 it has a third input."""
    inputs = {"model_input_names": ["input_ids", "attention_mask"]}
    return {**inputs, **defaults_of(loading_class), **config, "tokenizer_class": GENERIC}


def as_generic(folder: Folder) -> Folder:
    """The folder for a tokenizer whose pattern comes from elsewhere, and which its class would therefore overrule."""
    if folder.loading_class in (None, GENERIC):
        return folder
    files = {name: contents for name, contents in folder.files.items() if name != "config.json"}
    return Folder(in_generic_class(folder.config, folder.loading_class), files, None, GENERIC, folder.is_described)


def why_pattern_is_fixed(folder: Folder) -> str | None:
    """Why AutoTokenizer, in the model's own folder, would not use another pattern. None if it would."""
    name, model_type = folder.loading_class, folder.model_type
    if name in (None, GENERIC):
        return None
    if name not in REPLACEABLE:
        return f"the model needs transformers' {name}, which has the pattern built in"
    forcing = [kind for kind in _table()["forcing_types"] if _table()["model_types"][kind] == name]
    if model_type in forcing:
        return f"transformers gives every model of type {model_type} the pattern of its {name}, whatever the files say"
    if forcing and not model_type and name.startswith("Qwen"):
        return f"transformers gives models of type {forcing[0]} the pattern of its {name}, whatever the files say"
    return None


# The steps that the classes build. `rules` is the step that holds a SentencePiece model's normalisation, if any.


def _sequence(*steps: Json) -> Json:
    return {"type": "Sequence", "pretokenizers": list(steps)}


def _byte_level(config: Json, use_regex: bool = True) -> Json:
    adds_space = bool(config.get("add_prefix_space"))
    return {"type": "ByteLevel", "add_prefix_space": adds_space, "trim_offsets": True, "use_regex": use_regex}


def _metaspace(scheme: str = "always", split: bool = True) -> Json:
    return {"type": "Metaspace", "replacement": METASPACE, "prepend_scheme": scheme, "split": split}


def _replace(old: Json, new: str) -> Json:
    return {"type": "Replace", "pattern": old, "content": new}


def _bpe(unknown: str | None = None, fuse_unk: bool = False, byte_fallback: bool = False) -> Json:
    return {"unk_token": unknown, "fuse_unk": fuse_unk, "byte_fallback": byte_fallback, "ignore_merges": False}


def text_of(token: Json | str | None) -> str | None:
    """A config names a token by its text, or by an object that also says how it is matched."""
    return token.get("content") if isinstance(token, Mapping) else token


def _gpt2(config: Json, rules: Json | None) -> Json:
    return {"normalizer": None, "pre_tokenizer": _byte_level(config), "model": _bpe(), "decoder": _byte_level({})}


def _neox(config: Json, rules: Json | None) -> Json:
    return {**_gpt2(config, rules), "normalizer": {"type": "NFC"}}


def _qwen(config: Json, rules: Json | None, pattern: str = QWEN) -> Json:
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return {**_neox(config, rules), "pre_tokenizer": _sequence(split, _byte_level(config, use_regex=False))}


def _llama(config: Json, rules: Json | None) -> Json:
    adds_space = config.get("add_prefix_space") is not False
    scheme = ("always" if config.get("legacy") else "first") if adds_space else "never"
    decoders = [_replace({"String": METASPACE}, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] * adds_space
    return {
        "normalizer": None,
        "pre_tokenizer": _metaspace(scheme, split=False),
        "model": _bpe(fuse_unk=True, byte_fallback=True),
        "decoder": {"type": "Sequence", "decoders": decoders},
    }


def _gemma(config: Json, rules: Json | None) -> Json:
    split = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
    return {
        "normalizer": _replace({"String": " "}, METASPACE),
        "pre_tokenizer": split,
        "model": _bpe(text_of(config["unk_token"]), fuse_unk=True, byte_fallback=True),
        "decoder": _llama({"add_prefix_space": False}, None)["decoder"],
    }


def _nllb(config: Json, rules: Json | None) -> Json:
    return {
        "normalizer": rules and {"type": "Sequence", "normalizers": [rules, _replace({"Regex": " {2,}"}, " ")]},
        "pre_tokenizer": _metaspace(),
        "model": _bpe(text_of(config["unk_token"]), fuse_unk=True),
        "decoder": _metaspace(),
    }


def _t5(config: Json, rules: Json | None, scheme: str = "always") -> Json:
    steps = _sequence({"type": "WhitespaceSplit"}, _metaspace(scheme))
    return {
        "normalizer": rules,
        "pre_tokenizer": steps,
        "model": {"byte_fallback": False},
        "decoder": _metaspace(scheme),
    }


def _xlm_roberta(config: Json, rules: Json | None) -> Json:
    return _t5(config, rules, "always" if config.get("add_prefix_space", True) else "never")


def _bert(config: Json, rules: Json | None) -> Json:
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": config.get("do_lower_case", True),
    }
    decoder = {"type": "WordPiece", "prefix": "##", "cleanup": True}
    return {"normalizer": normalizer, "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {}, "decoder": decoder}


# By class: the type of its model, and its steps. Any other class is taken to build the steps that its file has.
BUILT: dict[str | None, tuple[str, Callable[[Json, Json | None], Json]]] = {
    "GPT2Tokenizer": ("BPE", _gpt2),
    "RobertaTokenizer": ("BPE", _gpt2),
    "WhisperTokenizer": ("BPE", _gpt2),
    "GPTNeoXTokenizer": ("BPE", _neox),
    "Qwen2Tokenizer": ("BPE", _qwen),
    "Qwen3_5Tokenizer": ("BPE", lambda config, rules: _qwen(config, rules, QWEN35)),
    "LlamaTokenizer": ("BPE", _llama),
    "GemmaTokenizer": ("BPE", _gemma),
    "NllbTokenizer": ("BPE", _nllb),
    "T5Tokenizer": ("Unigram", _t5),
    "XLMRobertaTokenizer": ("Unigram", _xlm_roberta),
    "BertTokenizer": ("WordPiece", _bert),
    "DistilBertTokenizer": ("WordPiece", _bert),
}


def class_parts(folder: Folder, model: Json, normalizers: Sequence[Json] = ()) -> Json:
    """The entries of tokenizer.json that the folder's class builds around this model: none, if it is generic."""
    model_type = "BPE" if "merges" in model else "Unigram" if isinstance(model["vocab"], list) else "WordPiece"
    wanted_type, build = BUILT.get(folder.loading_class, (None, _gpt2))
    if model_type != wanted_type:
        return {}
    return build(folder.config, next((step for step in normalizers if step["type"] == "Precompiled"), None))


# A folder without tokenizer.json


def normalization_rules(charsmap: bytes) -> list[Json]:
    return [{"type": "Precompiled", "precompiled_charsmap": b64encode(charsmap).decode()}] if charsmap else []


def in_class_order(folder: Folder, pieces: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """A SentencePiece model's pieces with their scores, by the ids that the folder's class gives them."""
    config, name = folder.config, folder.loading_class
    if name == "T5Tokenizer":
        sentinels = [f"<extra_id_{number}>" for number in reversed(range(config.get("extra_ids", 100)))]
        known = {text for text, _ in pieces}
        return pieces + [(text, 0.0) for text in sentinels if text not in known]
    if name not in ("XLMRobertaTokenizer", "NllbTokenizer"):
        return pieces
    first = [(str(text_of(config[f"{role}_token"])), 0.0) for role in ("bos", "pad", "eos", "unk")]
    pieces = first + [piece for piece in pieces if piece[0] not in dict(first)]
    mask = str(text_of(config["mask_token"]))
    return pieces if name == "NllbTokenizer" or mask in dict(pieces) else [*pieces, (mask, 0.0)]


# By class: what stands around one text, and around a pair. `:1` marks the second type id.
TEMPLATES: dict[str | None, tuple[str, str]] = {
    "RobertaTokenizer": ("cls A sep", "cls A sep sep B sep"),
    "XLMRobertaTokenizer": ("bos A eos", "bos A eos eos B eos"),
    "T5Tokenizer": ("A eos", "A eos B eos"),
    "BertTokenizer": ("cls A sep", "cls A sep B:1 sep:1"),
    "DistilBertTokenizer": ("cls A sep", "cls A sep B:1 sep:1"),
}


def post_processor_of(folder: Folder, ids: Mapping[str, int]) -> Json | None:
    """The step that adds the special tokens which the folder's class, or its config, puts around a text."""
    config = folder.config
    texts = {role: str(text_of(config.get(f"{role}_token"))) for role in ("bos", "eos", "cls", "sep")}
    bos, eos = ([role] if config.get(f"add_{role}_token") and texts[role] in ids else [] for role in ("bos", "eos"))
    single, second = [*bos, "A", *eos], [f"{item}:1" for item in (*bos, "B", *eos)]
    templates = TEMPLATES.get(folder.loading_class, (" ".join(single), " ".join(single + second)))
    named = [texts[role] for role in texts if role in templates[0].split()]
    if not named:
        return None

    def item(spelled: str) -> Json:
        name, _, type_id = spelled.partition(":")
        kind = "SpecialToken" if name in texts else "Sequence"
        return {kind: {"id": texts.get(name, name), "type_id": int(type_id or 0)}}

    return {
        "type": "TemplateProcessing",
        **{key: list(map(item, template.split())) for key, template in zip(("single", "pair"), templates, strict=True)},
        "special_tokens": {text: {"id": text, "ids": [ids[text]], "tokens": [text]} for text in named},
    }
