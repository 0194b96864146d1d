"""tiktoken's rank files. Each line has a token in base 64 and its id, which is also its rank among the merges.

Mistral's tekken.json holds such ranks too, with their pattern, behind special tokens that take the first ids.
"""

import codecs
import json
import re
import unicodedata
from base64 import b64encode
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from itertools import accumulate, filterfalse, pairwise
from typing import AnyStr, cast

import numpy as np

from mergelab.counting.patterns import DESIGNS, Normalization
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import BYTE_CHARACTERS, spell
from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.encoders import (
    ABSENT,
    SPECIAL,
    TEXT,
    Encoder,
    Encodings,
    TokenTable,
    concatenated,
    for_long_spaces,
    table_of,
    with_partial_characters_marked,
)
from mergelab.tokenizer.formats.tokenizer_config import added_tokens_of, declared_ids, with_roles
from mergelab.tokenizer.formats.transformers_classes import text_of
from mergelab.tokenizer.models import BPE, id_table
from mergelab.tokenizer.parts import Folder, Json, Origin, TokenizerParts
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS, Encoding

CONFIG_KEY = "tiktoken"  # in tokenizer_config.json
KNOWN_PATTERNS = {design.pattern for design in DESIGNS.values()} | {TIKTOKEN_ENCODINGS["cl100k_base"].pattern}
ENTRY = rb"[A-Za-z0-9+/=]+[ \t]+\d+"
MALFORMED_LINE = re.compile(rb"^(?![ \t]*(?:%b)?[ \t]*$)" % ENTRY, re.MULTILINE)
IN_BYTE_SPELLING = re.compile(f"[{re.escape(BYTE_CHARACTERS)}]*")
# The special tokens of a tekken.json that lists none.
TEKKEN_SPECIAL_TOKENS = (
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] "
    "[IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
)


def is_rank_file(contents: bytes) -> bool:
    return bool(re.match(rb"\s*%b[ \t]*[\r\n]" % ENTRY, contents))


def _cut(joined: AnyStr, pieces: Iterable[Sized]) -> list[AnyStr]:
    """`joined` in pieces of those lengths. Tokens are respelled all at once, which is several times as fast."""
    return [joined[start:end] for start, end in pairwise(accumulate(map(len, pieces), initial=0))]


def _read_lines(contents: bytes) -> tuple[list[bytes], list[int]]:
    contents = contents.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if malformed := MALFORMED_LINE.search(contents):
        number = contents.count(b"\n", 0, malformed.start()) + 1
        raise ValueError(f"line {number} is not a token in base 64, a space and a rank")
    fields = contents.split()
    return list(map(a2b_base64, fields[::2])), list(map(int, fields[1::2]))


def _special_ids(encoding: Encoding, folder: Folder, ranks: Sequence[int]) -> dict[str, int]:
    """Those of the encoding, and the folder's added tokens, which overrule them."""
    texts = {number: text for text, number in encoding.special_ids.items()}
    if declared := declared_ids(folder):
        ranked = set(ranks)
        texts |= {number: str(text_of(token)) for number, token in declared.items() if number not in ranked}
    ids = {text: number for number, text in sorted(texts.items())}
    for entry in added_tokens_of(folder, []):
        if entry["content"] not in ids and entry["special"]:
            ids[entry["content"]] = max([*ranks, *ids.values()]) + 1
    return ids


def _parts(raw_tokens: list[bytes], ranks: list[int], encoding: Encoding, folder: Folder) -> TokenizerParts:
    special_ids = _special_ids(encoding, folder, ranks)
    if max([*ranks, *special_ids.values()]) >= MAX_VOCAB_SIZE or not len(set(ranks)) == len(set(raw_tokens)) == len(
        ranks
    ):
        raise ValueError(f"each token must occur once, with a rank of its own below {MAX_VOCAB_SIZE:,}")
    tokens = [""] * (max([*ranks, *special_ids.values()]) + 1)
    for rank, token in zip(ranks, _cut(spell(b"".join(raw_tokens)), raw_tokens), strict=True):
        tokens[rank] = token
    for text, number in special_ids.items():
        tokens[number] = text
    model = BPE(tokens, "bytes", None, ignore_merges=True, ranked_ids=sorted(ranks))
    if missing := set(BYTE_CHARACTERS).difference(model.symbols):
        raise ValueError(f"{len(missing)} of the 256 bytes have no rank")
    pre_tokenizer = PreTokenizer(encoding.pattern)
    normalization, faster = encoding.normalization, encoding.faster_pattern
    origin = Origin("tiktoken", model, pre_tokenizer, normalization, folder=folder, tiktoken_pattern=faster)
    return TokenizerParts(model, pre_tokenizer, normalization, with_roles(list(special_ids), folder), origin)


def read_ranks(contents: bytes, encoding: Encoding, folder: Folder) -> TokenizerParts:
    """Raises ValueError if the file is malformed."""
    return _parts(*_read_lines(contents), encoding, folder)


def is_tekken(contents: Json) -> bool:
    return isinstance(contents.get("vocab"), list) and "pattern" in contents.get("config", {})


def _tekken_special_tokens(tekken: Json) -> list[str]:
    listed = sorted(tekken.get("special_tokens") or [], key=lambda entry: entry["rank"])
    texts = [entry["token_str"] for entry in listed] or TEKKEN_SPECIAL_TOKENS.split()
    size = min(tekken["config"].get("default_num_special_tokens", 0), MAX_VOCAB_SIZE)
    return texts + [f"<SPECIAL_{number}>" for number in range(len(texts), size)]


def read_tekken(tekken: Json, folder: Folder) -> TokenizerParts:
    """The file may list more tokens than its models have."""
    config, special = tekken["config"], _tekken_special_tokens(tekken)
    used = tekken["vocab"][: config["default_vocab_size"] - len(special)]
    raw_tokens = [a2b_base64(entry["token_bytes"]) for entry in used]
    encoding = Encoding(config["pattern"], id_table(special))
    return _parts(raw_tokens, [len(special) + entry["rank"] for entry in used], encoding, folder)


def updated_tekken(old: bytes, tokenizer: TokenizerParts) -> bytes | None:
    """A tekken.json with the tokenizer's ranks. None if special tokens follow them, which that file cannot say."""
    tekken, ranks = json.loads(old), ranks_of(tokenizer)
    first = len(_tekken_special_tokens(tekken))
    if list(ranks.values()) != list(range(first, len(tokenizer))):
        return None
    texts = [token.decode(errors="replace") for token in ranks]
    tekken["config"] |= {"num_vocab_tokens": len(ranks), "default_vocab_size": len(tokenizer)}
    tekken["vocab"] = [
        {"rank": rank, "token_bytes": b64encode(token).decode(), "token_str": None if "\ufffd" in text else text}
        for rank, (token, text) in enumerate(zip(ranks, texts, strict=True))
    ]
    return json.dumps(tekken, ensure_ascii=False).encode()


def ranks_of(tokenizer: TokenizerParts) -> dict[bytes, int]:
    """Raises UnicodeEncodeError if a token that is not special is not in GPT-2's spelling."""
    tokens = list(tokenizer.tokens)
    for number in tokenizer.special_ids:
        tokens[number] = ""
    joined = codecs.charmap_encode("".join(tokens), "strict", codecs.charmap_build(BYTE_CHARACTERS))[0]
    ranks = dict(zip(_cut(joined, tokens), range(len(tokens)), strict=True))
    ranks.pop(b"", None)
    return ranks


def can_hold(tokenizer: TokenizerParts, model: BPE) -> bool:
    """Whether the model has every byte and nothing but bytes, and its ids follow the order of its merges."""
    if tokenizer.kind == "tiktoken":
        return True
    special = set(tokenizer.special_tokens.texts)
    has_only_bytes = IN_BYTE_SPELLING.fullmatch("".join(filterfalse(special.__contains__, model.tokens)))
    return bool(has_only_bytes and len(model.symbols) == 256 and (np.diff(model.merges[:, 2]) >= 0).all())


def as_lines(ranks: Mapping[bytes, int]) -> bytes:
    template = b"".join(map(b2a_base64, ranks)).replace(b"\n", b" %d\n")  # base 64 has no percent sign
    return template % tuple(ranks.values())


def _surely_suits(pattern: str) -> bool:
    """Whether tiktoken cuts text with this pattern as tokenizers does, and drops none."""
    if pattern in KNOWN_PATTERNS:
        return True
    try:
        return PreTokenizer.from_pattern(pattern).suits_tiktoken
    except InputError:
        return False


def is_read_alike(pattern: str) -> bool:
    """Whether the pattern has the same matches in both libraries, though it may leave text between them."""
    return _surely_suits(pattern) or _surely_suits(rf"(?:{pattern})|[\s\S]")


def pattern_of(tokenizer: TokenizerParts) -> str:
    """The pattern to give tiktoken. That drops the text between matches, so any such text is made a match too."""
    origin, pre_tokenizer = tokenizer.origin, tokenizer.pre_tokenizer
    if origin and origin.tiktoken_pattern and pre_tokenizer == origin.pre_tokenizer:
        return origin.tiktoken_pattern
    if pre_tokenizer is None or pre_tokenizer.pattern is None:
        raise InputError("a rank file needs a pattern. Choose a design other than metaspace.")
    pattern = pre_tokenizer.pattern
    return pattern if _surely_suits(pattern) else rf"(?:{pattern})|[\s\S]+?(?=(?:{pattern})|\z)"


def settings_of(tokenizer: TokenizerParts) -> Json:
    """What a rank file has no room for. The first two are arguments of `tiktoken.Encoding`."""
    return {
        "pat_str": pattern_of(tokenizer),
        "special_tokens": {text: tokenizer.ids[text] for text in tokenizer.added_tokens},
        "split_pattern": tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.pattern,
        "normalization": tokenizer.normalization,
    }


def encoding_in(config: Json) -> Encoding | None:
    """The encoding that `settings_of` has described in a tokenizer_config.json."""
    if not (saved := config.get(CONFIG_KEY)):
        return None
    return Encoding(saved["split_pattern"], saved["special_tokens"], None, saved["pat_str"], saved["normalization"])


@contextmanager
def _refusing_failures() -> Iterator[None]:
    """tiktoken panics on an empty match or a very long run, with an error that cannot be imported or named."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"tiktoken cannot encode this text: {error}. It needs valid Unicode without very long runs, and a pattern "
            "whose matches are never empty."
        ) from None


class TiktokenEncoder(Encoder):
    def __init__(self, tokenizer: TokenizerParts) -> None:
        import tiktoken

        self._ranks, self._tokens = ranks_of(tokenizer), tokenizer.tokens
        self._special_ids = tokenizer.special_ids
        self._normalization = cast(Normalization | None, tokenizer.normalization)
        self._encoding = tiktoken.Encoding(
            "ranks", pat_str=for_long_spaces(pattern_of(tokenizer)), mergeable_ranks=self._ranks, special_tokens={}
        )

    def encode(self, text: str) -> np.ndarray:
        with _refusing_failures():
            return self._encoding.encode_to_numpy(self._normalized(text), disallowed_special=()).astype(np.int64)

    def encode_each(self, texts: list[str]) -> Encodings:
        with _refusing_failures():
            return concatenated([self._encoding.encode_ordinary(self._normalized(text)) for text in texts])

    def _normalized(self, text: str) -> str:
        return unicodedata.normalize(self._normalization, text) if self._normalization else text

    def table(self) -> TokenTable:
        surfaces, kinds = [b""] * len(self._tokens), [ABSENT] * len(self._tokens)
        for token, rank in self._ranks.items():
            surfaces[rank], kinds[rank] = token, TEXT
        for number in self._special_ids:
            surfaces[number], kinds[number] = self._tokens[number].encode(), SPECIAL
        return with_partial_characters_marked(table_of(surfaces, kinds))
