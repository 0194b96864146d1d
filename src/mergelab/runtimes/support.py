"""What each runtime is known to take. This only looks at a tokenizer and its files; `checking.py` runs them."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from mergelab.counting.patterns import GPT2, LLAMA3, O200K, QWEN, QWEN35
from mergelab.runtimes.libraries import LOADERS, SENTENCEPIECE_FILES
from mergelab.tokenizer.formats.sentencepiece_model import parsed_model
from mergelab.tokenizer.formats.tokenizer_json import GPT2_WITH_SINGLE_DIGITS, flattened
from mergelab.tokenizer.models import BPE, Unigram, WordPiece
from mergelab.tokenizer.parts import Json, TokenizerParts
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS
from mergelab.tokenizer.special_tokens import BYTE_TOKENS

LLAMA_CPP = "llama.cpp"
RUNTIMES = (*LOADERS, LLAMA_CPP)
TEKKEN = O200K.replace("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "").replace("{1,3}", "")
DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
)


class BuiltIn(NamedTuple):
    """llama.cpp and gigatoken take no regular expression. Each has some patterns built in."""

    llama_cpp: str  # the value of tokenizer.ggml.pre
    gigatoken: bool = True


# By the steps that cut text: each is a pattern, or else the type of a step.
BUILT_IN_PATTERNS = {
    (GPT2,): BuiltIn("gpt-2"),
    (GPT2_WITH_SINGLE_DIGITS,): BuiltIn("smollm", gigatoken=False),
    ("Digits", GPT2): BuiltIn("smollm", gigatoken=False),
    (LLAMA3,): BuiltIn("dbrx"),
    (TIKTOKEN_ENCODINGS["cl100k_base"].pattern,): BuiltIn("dbrx", gigatoken=False),
    (QWEN,): BuiltIn("qwen2"),
    (QWEN35,): BuiltIn("qwen35"),
    (O200K,): BuiltIn("gpt-4o"),
    (TEKKEN,): BuiltIn("tekken"),
    DEEPSEEK_V3: BuiltIn("deepseek-v3"),
    ("Punctuation", GPT2, "Digits", "[0-9][0-9][0-9]"): BuiltIn("falcon", gigatoken=False),
}


class Limit(NamedTuple):
    reason: str  # a clause that follows the runtime's name
    is_obstacle: bool = True  # otherwise the runtime has our ids on most text, or in some of its versions


def _loaded_steps(tokenizer: TokenizerParts, key: str) -> list[Json]:
    return flattened(tokenizer.origin.definition.get(key)) if tokenizer.origin else []


def _cutting_steps(tokenizer: TokenizerParts) -> tuple[str, ...]:
    """The key of BUILT_IN_PATTERNS."""
    if tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.pattern:
        return (tokenizer.pre_tokenizer.pattern,)
    steps = []
    for step in _loaded_steps(tokenizer, "pre_tokenizer"):
        if step["type"] == "ByteLevel":
            steps += ["a space in front"] * bool(step.get("add_prefix_space")) + [GPT2] * step.get("use_regex", True)
        else:
            steps.append(step.get("pattern", {}).get("Regex", step["type"]))
    return tuple(step.replace("\r", r"\r").replace("\n", r"\n") for step in steps)


def built_in_pattern(tokenizer: TokenizerParts) -> BuiltIn | None:
    return BUILT_IN_PATTERNS.get(_cutting_steps(tokenizer))


def is_byte_level(tokenizer: TokenizerParts) -> bool:
    return isinstance(tokenizer.model, BPE) and tokenizer.model.alphabet == "bytes"


def _has_byte_tokens(tokenizer: TokenizerParts) -> bool:
    return BYTE_TOKENS[-1] in tokenizer.model.tokens


def _marks_spaces(tokenizer: TokenizerParts) -> bool:
    """Whether a space is spelled `▁`, as in SentencePiece."""
    return tokenizer.pre_tokenizer.marks_spaces if tokenizer.pre_tokenizer else "▁" in tokenizer.model.tokens


def _normalizes(tokenizer: TokenizerParts) -> bool:
    """Whether text is changed in more than the spelling of its spaces."""
    if tokenizer.origin and tokenizer.origin.serialized:
        rules = parsed_model(tokenizer.origin.serialized).normalizer_spec
        return bool(rules.precompiled_charsmap or rules.remove_extra_whitespaces)
    steps = _loaded_steps(tokenizer, "normalizer")
    changes = [step for step in steps if step["type"] != "Prepend" and step.get("pattern") != {"String": " "}]
    return bool(tokenizer.normalization or changes)


def _not_normalizing(tokenizer: TokenizerParts) -> Limit:
    remedy = f"put text into {tokenizer.normalization} first" if tokenizer.normalization else "normalise text first"
    return Limit(f"does not normalise, so {remedy}", is_obstacle=False)


def _tokenizers_limit(tokenizer: TokenizerParts, folder: Path) -> Limit | None:
    has_file = (folder / "tokenizer.json").is_file()
    return None if has_file else Limit("needs a tokenizer.json, which this tokenizer lacks")


def _tiktoken_limit(tokenizer: TokenizerParts, folder: Path) -> Limit | None:
    if not is_byte_level(tokenizer):
        return Limit("takes only BPE over bytes")
    if not (folder / "tokenizer.tiktoken").is_file():
        return Limit("needs a tokenizer.tiktoken, which this tokenizer lacks")
    return _not_normalizing(tokenizer) if tokenizer.normalization else None


def _sentencepiece_limit(tokenizer: TokenizerParts, folder: Path) -> Limit | None:
    files = [folder / name for name in SENTENCEPIECE_FILES if (folder / name).is_file()]
    if not files:
        return Limit("takes only its own kind of model")
    pieces = parsed_model(files[0].read_bytes()).pieces
    is_shifted = tokenizer.ids.get(pieces[-1].piece, len(pieces) - 1) != len(pieces) - 1  # as in XLM-R
    return Limit("numbers the tokens otherwise than the model does") if is_shifted else None


def _gigatoken_limit(tokenizer: TokenizerParts, folder: Path) -> Limit | None:
    if not isinstance(tokenizer.model, BPE):
        return Limit("takes only BPE")
    if is_byte_level(tokenizer):
        if not ((pattern := built_in_pattern(tokenizer)) and pattern.gigatoken):
            return Limit("has a fixed list of patterns, without this one")
        if len(tokenizer.model.symbols) < 256:
            return Limit("needs a token for every byte")
        return Limit("has no normalisation but NFC") if tokenizer.normalization not in (None, "NFC") else None
    if not _marks_spaces(tokenizer) or not _has_byte_tokens(tokenizer):
        return Limit("takes an alphabet of characters only under metaspace, and with byte tokens")
    return Limit("has no normalisation under metaspace") if tokenizer.normalization else None


def llama_cpp_limit(tokenizer: TokenizerParts, folder: Path | None = None) -> Limit | None:
    if is_byte_level(tokenizer):
        if not (pattern := built_in_pattern(tokenizer)):
            return Limit("has a fixed list of patterns, without this one")
        if pattern.llama_cpp in ("gpt-4o", "tekken"):
            return Limit("cuts words at vowel signs under this pattern in build 9222, so check yours", False)
        return _not_normalizing(tokenizer) if _normalizes(tokenizer) else None
    if isinstance(tokenizer.model, WordPiece):
        return Limit("normalises text for WordPiece by rules of its own, so check yours", is_obstacle=False)
    if isinstance(tokenizer.model, Unigram):
        if not _marks_spaces(tokenizer) or _has_byte_tokens(tokenizer):
            return Limit("takes a Unigram model only from SentencePiece, without byte tokens")
        rare = Limit("normalises a few rare characters as sentencepiece does, and not as tokenizer.json", False)
        return rare if tokenizer.kind == "tokenizer.json" and _normalizes(tokenizer) else None
    if not isinstance(tokenizer.model, BPE):
        return Limit("has no such kind of model")
    if not _marks_spaces(tokenizer) or not _has_byte_tokens(tokenizer):
        return Limit("takes an alphabet of characters only under metaspace, and with byte tokens")
    if _normalizes(tokenizer):
        return _not_normalizing(tokenizer)
    if any(step["type"] == "Metaspace" for step in _loaded_steps(tokenizer, "pre_tokenizer")) or not tokenizer.origin:
        return Limit("adds a space in front even of a text that starts with one, so strip that", is_obstacle=False)
    return None


LIMITS: dict[str, Callable[[TokenizerParts, Path], Limit | None]] = {
    "tokenizers": _tokenizers_limit,
    "tiktoken": _tiktoken_limit,
    "sentencepiece": _sentencepiece_limit,
    "gigatoken": _gigatoken_limit,
    LLAMA_CPP: llama_cpp_limit,
}


def limits(tokenizer: TokenizerParts, folder: Path) -> dict[str, Limit]:
    """The limit of each runtime that has one for this tokenizer, which is saved in `folder`."""
    return {name: limit for name, limit_of in LIMITS.items() if (limit := limit_of(tokenizer, folder))}


def obstacles(tokenizer: TokenizerParts, folder: Path) -> dict[str, str]:
    """Each runtime that cannot run the tokenizer, with the reason."""
    return {name: limit.reason for name, limit in limits(tokenizer, folder).items() if limit.is_obstacle}


def _listed(names: Iterable[str], last_word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {last_word} {last}" if others else last


def _training_remedy(tokenizer: TokenizerParts, method: str | None, interface: Literal["cli", "config"]) -> str | None:
    """The options of training that would make it run in every runtime but sentencepiece, which runs no other's."""
    changes = {}
    if not isinstance(tokenizer.model, BPE) or method not in (None, "bpe"):
        changes["method"] = "bpe"
    pattern = built_in_pattern(tokenizer)
    if not pattern or pattern.llama_cpp == "gpt-4o":
        changes["design"] = "qwen35"
    if isinstance(tokenizer.model, BPE) and not is_byte_level(tokenizer) and not _marks_spaces(tokenizer):
        changes["alphabet"] = "bytes"
    spelling = "--{} {}" if interface == "cli" else "'{}: {}'"
    parts = [f"with {_listed(spelling.format(*change) for change in changes.items())}"] if changes else []
    if tokenizer.normalization:
        parts.append("without --normalization" if interface == "cli" else "without 'normalization'")
    return f"Trained {_listed(parts)}, it would run in all but sentencepiece." if parts else None


def _editing_remedy(tokenizer: TokenizerParts, base: TokenizerParts, folder: Path) -> str:
    """Of an edit's options, only a change of the pattern bears on where it runs."""
    if built_in_pattern(base) and not built_in_pattern(tokenizer):
        running = [name for name in ("gigatoken", LLAMA_CPP) if name not in obstacles(base, folder)]
        return f"With --keep-pattern it would run in {_listed(running)}, on more tokens."
    return "No option of an edit changes that."


def where_it_runs(
    tokenizer: TokenizerParts,
    folder: Path,
    method: str | None = None,
    base: TokenizerParts | None = None,
    interface: Literal["cli", "config"] = "cli",
) -> list[str]:
    """Sentences on a tokenizer that `method` trained, or that is an edit of `base`. The first can stand alone."""
    known = limits(tokenizer, folder)
    refusing = [name for name, limit in known.items() if limit.is_obstacle]
    running = [name for name in RUNTIMES if name not in refusing]
    sentences = [f"It runs in {_listed(running)}" + (f", but not in {_listed(refusing, 'or')}." if refusing else ".")]
    known.pop("sentencepiece", None)  # few need it, and its name says what it takes
    sentences += [f"{name} {limit.reason}." for name, limit in known.items()]
    remedy = _editing_remedy(tokenizer, base, folder) if base else _training_remedy(tokenizer, method, interface)
    return [*sentences, remedy] if known and remedy else sentences
