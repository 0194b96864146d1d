"""The options of SentencePiece's trainer."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from mergelab.errors import InputError
from mergelab.limits import MAX_UNIGRAM_WEIGHT
from mergelab.settings import Language, Positive, Seed, Settings, VocabSize, distinct
from mergelab.tokenizer.special_tokens import BYTE_TOKEN_SPELLING
from mergelab.trainers.options import TrainingOptions

SpecialId = Annotated[int, Field(ge=-1)]
Symbol = Annotated[str, Field(min_length=1, pattern=r"^[^\x00▅]+$")]
Symbols = Annotated[list[Symbol], AfterValidator(distinct)]
SPECIAL_ROLES = ("pad", "unk", "bos", "eos")


class Needs(NamedTuple):
    """What training asks of a cluster, as `Plan.resources` takes it."""

    mem_per_mb: float
    minutes_per_gb: float
    size_mb: float


class TrainingSettings(Settings):
    """How a SentencePiece model is trained. Options that SentencePiece has keep its names."""

    model_type: Literal["bpe", "unigram"] = "bpe"
    """The algorithm."""
    vocab_size: VocabSize = 32000
    """The number of pieces, with the special and byte pieces."""
    character_coverage: Annotated[float, Field(ge=0.98, le=1)] = 0.9995
    """The share of the text's characters that get a piece. The rarest are left to byte fallback."""
    byte_fallback: bool = True
    """Whether a character without a piece is spelled in bytes. Otherwise it becomes `<unk>`, and is lost."""
    normalization_rule_name: Literal["identity", "nfkc", "nmt_nfkc", "nfkc_cf", "nmt_nfkc_cf"] = "identity"
    """Any rule but `identity` changes text, which then does not round-trip, and the model gets no tokenizer.json."""
    remove_extra_whitespaces: bool = False
    """Whether leading, trailing and repeated spaces are dropped."""
    add_dummy_prefix: bool = True
    """Whether the first word of a text is encoded as it would be after a space."""
    split_by_unicode_script: bool = True
    """Whether a piece keeps to one script."""
    split_by_number: bool = True
    """Whether a piece keeps digits and other characters apart."""
    split_digits: bool = False
    """Whether each digit is a piece of its own."""
    allow_whitespace_only_pieces: bool = False
    """Whether runs of spaces get pieces, which shortens indented code."""
    max_sentencepiece_length: Annotated[int, Field(ge=1, le=512)] = 16
    """The most characters in a piece."""
    pad_id: SpecialId = 0
    """The id of `<pad>`, or -1 for none."""
    unk_id: Annotated[int, Field(ge=0)] = 1
    """The id of `<unk>`."""
    bos_id: SpecialId = 2
    """The id of `<s>`, or -1 for none."""
    eos_id: SpecialId = 3
    """The id of `</s>`, or -1 for none."""
    pad_piece: Symbol = "<pad>"
    """The text of the padding token."""
    unk_piece: Symbol = "<unk>"
    """The text of the unknown token."""
    bos_piece: Symbol = "<s>"
    """The text of the token that begins a sequence."""
    eos_piece: Symbol = "</s>"
    """The text of the token that ends a sequence."""
    control_symbols: Annotated[list[Annotated[str, Field(pattern=r"^<[^\s,]+>$")]], AfterValidator(distinct)] = []
    """Further special tokens, such as `<mask>`. No text is encoded as one."""
    user_defined_symbols: Symbols = []
    """Texts that are one token wherever they occur, such as the chat marker `<|im_start|>`, a newline or a tab."""
    weights: dict[Language, Annotated[int, Field(gt=0, le=1_000_000)]] = {}
    """How many times the sentences of a language count: once if it is not listed, and under unigram at most 100."""
    max_sentence_length: Annotated[int, Field(ge=10, le=65_000)] = 4192
    """A line of more bytes than this is split, at a space where there is one."""
    input_sentence_size: Positive = 10_000_000
    """The most sentences to train on."""
    shuffle_input_sentence: bool = True
    """Whether those are a seeded sample of all sentences. Otherwise they are the first ones."""
    seed: Seed = 0
    """Seed of that sample."""
    num_threads: Annotated[int, Field(ge=1, le=1024)] = 4
    """SentencePiece's threads. It is not taken from `--cores`, because a unigram model depends on it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [number for number in (self.pad_id, self.unk_id, self.bos_id, self.eos_id) if number >= 0]
        if len(set(ids)) < len(ids) or max(ids) >= self.vocab_size:
            raise ValueError("pad_id, unk_id, bos_id and eos_id must differ, and be below vocab_size")
        if self.model_type == "unigram" and max(self.weights.values(), default=1) > MAX_UNIGRAM_WEIGHT:
            raise ValueError(f"unigram training repeats text by its weight, so keep weights to {MAX_UNIGRAM_WEIGHT}")
        return self

    @model_validator(mode="after")
    def _symbols_differ(self) -> Self:
        owners: dict[str, str] = {}
        named = [(f"{role}_piece", getattr(self, f"{role}_piece")) for role in SPECIAL_ROLES]
        named += [(key, text) for key in ("control_symbols", "user_defined_symbols") for text in getattr(self, key)]
        for key, text in named:
            piece = text.replace(" ", "▁")
            if piece in owners:
                raise ValueError(f"{text!r} is in both {owners[piece]} and {key}. Give each token its own text")
            if piece == "▁" or BYTE_TOKEN_SPELLING.fullmatch(piece):
                raise ValueError(f"plain text needs the piece {text!r}, so leave it out of {key}")
            owners[piece] = key
        return self

    @property
    def gives_tokenizer_json(self) -> bool:
        """Whether the model is sure to have one."""
        is_unigram_with_symbols = self.model_type == "unigram" and bool(self.user_defined_symbols)
        return self.normalization_rule_name == "identity" and not is_unigram_with_symbols

    def needs(self, text_mb: float) -> Needs:
        """To find its seed pieces, unigram training repeats each sentence by its weight, at 17 bytes a character."""
        repeats = max(self.weights.values(), default=1) if self.model_type == "unigram" else 0
        sampled_mb = min(text_mb, self.input_sentence_size * self.max_sentence_length / 2**20)
        return Needs(mem_per_mb=10 + 22 * repeats, minutes_per_gb=90 + 5 * repeats, size_mb=sampled_mb)


def _special_token_settings(options: TrainingOptions) -> dict[str, object]:
    """A role that is not given keeps SentencePiece's own token."""
    special = options.special_tokens
    if len(set(special.by_role.values())) < len(special.by_role):
        raise InputError("SentencePiece gives bos, eos and pad a token each. Give them different texts.")
    named = {f"{role}_piece": text for role, text in special.by_role.items()}
    return {**named, "user_defined_symbols": [text for text in special.texts if text not in named.values()]}


def settings_for(
    options: TrainingOptions,
    weights: Mapping[str, int] | None = None,
    normalization: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> TrainingSettings:
    """The options that all training methods share, in SentencePiece's terms. Those that it cannot follow are refused.

    Extra special tokens become user-defined symbols, so that a chat template's markers are one token in any library.
    """
    if options.alphabet == "bytes":
        raise InputError(
            "SentencePiece's alphabet is characters, with byte fallback. For bytes, choose the method bpe."
        )
    if options.min_frequency > 1 or options.limit_alphabet:
        raise InputError("SentencePiece has no least frequency and no limit on its alphabet. Leave those options out.")
    if normalization not in (None, "NFKC"):
        raise InputError(f"SentencePiece cannot normalise to {normalization}. Choose NFKC, or no normalisation.")
    shared = {
        "vocab_size": options.vocab_size,
        "seed": options.seed,
        "weights": dict(weights or {}),
        "normalization_rule_name": "nfkc" if normalization else "identity",
        **_special_token_settings(options),
    }
    try:
        return TrainingSettings.model_validate({**shared, **(settings or {})})
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(f"{part}: " for part in problem["loc"][:1])
        raise InputError(f"{key}{problem['msg'].removeprefix('Value error, ')}.") from None
