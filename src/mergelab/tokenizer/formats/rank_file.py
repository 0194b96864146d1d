"""tiktoken's rank files. Each line has a token in base 64 and its id, which is also its rank among the merges."""

import re
import unicodedata
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import BYTE_CHARACTERS, spell, unspell
from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.encoders import ABSENT, SPECIAL, Encoder, Encodings, Token, byte_level_token, concatenated
from mergelab.tokenizer.formats.tokenizer_config import with_roles
from mergelab.tokenizer.formats.tokenizer_json_reading import tokens_by_id
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS, Encoding

CONFIG_KEY = "tiktoken"  # in tokenizer_config.json
LINE = re.compile(rb"\s*[A-Za-z0-9+/]*={0,2}[ \t]+\d+\s*$", re.MULTILINE)


def is_rank_file(contents: bytes) -> bool:
    return bool(LINE.match(contents))


def _read_ranks(contents: bytes) -> dict[str, int]:
    ranks = {}
    for number, line in enumerate(contents.splitlines(), 1):
        if line.strip():
            try:
                token, rank = line.split()
                ranks[spell(a2b_base64(token, strict_mode=token != b"="))] = int(rank)
            except ValueError:
                raise ValueError(f"line {number} is not a token in base 64, a space and a rank") from None
    ranks.pop("", None)  # Whisper's file has an empty token
    if missing := set(BYTE_CHARACTERS).difference(ranks):
        raise ValueError(f"{len(missing)} of the 256 bytes have no rank")
    if len(set(ranks.values())) < len(ranks) or max(ranks.values()) >= MAX_VOCAB_SIZE:
        raise ValueError(f"each token needs a rank of its own, below {MAX_VOCAB_SIZE:,}")
    return ranks


def read_ranks(contents: bytes, encoding: Encoding) -> TokenizerParts:
    """Raises ValueError if the file is malformed."""
    ranks = _read_ranks(contents)
    tokens = tokens_by_id({**ranks, **encoding.special_ids})
    model = BPE(tokens, "bytes", None, ignore_merges=True, ranked_ids=sorted(ranks.values()))
    pre_tokenizer = PreTokenizer(encoding.pattern)
    origin = Origin("tiktoken", model, pre_tokenizer, config=encoding.config, tiktoken_pattern=encoding.faster_pattern)
    special = with_roles(list(encoding.special_ids), encoding.config)
    return TokenizerParts(model, pre_tokenizer, encoding.normalization, special, origin)


def ranks_of(tokenizer: TokenizerParts) -> Mapping[bytes, int]:
    special = set(tokenizer.special_tokens.texts)
    return {unspell(token): rank for rank, token in enumerate(tokenizer.tokens) if token and token not in special}


def can_hold(tokenizer: TokenizerParts, model: BPE) -> bool:
    """Whether the model has every byte and nothing but bytes, and its ids follow the order of its merges."""
    characters = set("".join(set(model.tokens).difference(tokenizer.added_tokens)))
    if len(model.symbols) != 256 or characters != set(BYTE_CHARACTERS):
        return False
    return tokenizer.kind == "tiktoken" or bool((np.diff(model.merges[:, 2]) >= 0).all())


def as_lines(ranks: Mapping[bytes, int]) -> bytes:
    return b"".join([b"%b %d\n" % (b2a_base64(token, newline=False), rank) for token, rank in ranks.items()])


def _surely_suits(pattern: str) -> bool:
    """Whether tiktoken cuts text with this pattern as tokenizers does, and drops none."""
    if any(pattern == known.pattern for known in (*DESIGNS.values(), *TIKTOKEN_ENCODINGS.values())):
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
    return Encoding(
        saved["split_pattern"], saved["special_tokens"], None, saved["pat_str"], saved["normalization"], config
    )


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
        self._normalization = tokenizer.normalization
        self._encoding = tiktoken.Encoding(
            "ranks", pat_str=pattern_of(tokenizer), mergeable_ranks=dict(self._ranks), special_tokens={}
        )

    def encode(self, text: str) -> np.ndarray:
        with _refusing_failures():
            return self._encoding.encode_to_numpy(self._normalized(text), disallowed_special=()).astype(np.int64)

    def encode_each(self, texts: list[str]) -> Encodings:
        with _refusing_failures():
            return concatenated([self._encoding.encode_ordinary(self._normalized(text)) for text in texts])

    def _normalized(self, text: str) -> str:
        return unicodedata.normalize(self._normalization, text) if self._normalization else text

    def surfaces(self) -> list[Token]:
        surfaces = [Token(token.encode(), SPECIAL if token else ABSENT) for token in self._tokens]
        for token, rank in self._ranks.items():
            surfaces[rank] = byte_level_token(token)
        return surfaces
