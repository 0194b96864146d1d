"""What a tokenizer is made of. This is all that the file formats need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.tokenizer.models import Json as Json
from mergelab.tokenizer.models import Model, id_table
from mergelab.tokenizer.special_tokens import NO_SPECIAL_TOKENS, SpecialTokens

Kind = Literal["tokenizer.json", "tiktoken", "sentencepiece"]


class Folder(NamedTuple):
    """What lay beside a tokenizer's file."""

    config: Json = {}  # tokenizer_config.json, with the roles that other files or the class give
    files: Mapping[str, bytes] = {}  # all the companions as they were, by name
    model_type: str | None = None  # in the model's config.json
    loading_class: str | None = None  # that AutoTokenizer takes for this folder, if anything names one
    is_described: bool = False  # whether its files name a class or a type of model, and so leave nothing to guess


@dataclass(frozen=True, eq=False)
class Origin:
    """The files that a tokenizer was loaded from. What no part describes is kept here, and is saved again."""

    kind: Kind
    model: Model  # these three as they were loaded, to tell whether they have been replaced
    pre_tokenizer: PreTokenizer | None
    normalization: str | None = None
    definition: Json = field(default_factory=dict)  # a tokenizer.json, with the steps that transformers runs
    folder: Folder = field(default_factory=Folder)
    overruled: Json = field(default_factory=dict)  # the file's steps, where its class in transformers builds others
    serialized: bytes = b""  # a SentencePiece model
    is_from_pieces: bool = False  # whether `definition` was made from a SentencePiece model
    tiktoken_pattern: str | None = None  # a way to write the pattern that tiktoken matches faster
    plain_added_tokens: tuple[str, ...] = ()  # found in text before it is cut, but not special


@dataclass(frozen=True, eq=False, repr=False)
class TokenizerParts:
    model: Model
    pre_tokenizer: PreTokenizer | None  # None where a loaded file cuts or normalises text in a way that we cannot count
    normalization: str | None = None
    special_tokens: SpecialTokens = NO_SPECIAL_TOKENS
    origin: Origin | None = None

    @cached_property
    def tokens(self) -> list[str]:
        """Each token as tokenizer.json spells it, by id. Special tokens that the model lacks take the last ids."""
        texts = self.special_tokens.texts
        in_model = set(texts).intersection(self.model.tokens) if texts else set()
        return self.model.tokens + [text for text in texts if text not in in_model]

    @cached_property
    def ids(self) -> dict[str, int]:
        return id_table(self.tokens)

    def __len__(self) -> int:
        """The number of ids, which is how many rows an embedding needs."""
        return len(self.tokens)

    @cached_property
    def vocab_size(self) -> int:
        """With special tokens, and without ids that stand for nothing."""
        return len(self.tokens) - self.tokens.count("")

    @cached_property
    def special_ids(self) -> list[int]:
        texts = set(self.special_tokens.texts)
        return [number for number, token in enumerate(self.tokens) if token in texts] if texts else []

    @cached_property
    def added_tokens(self) -> list[str]:
        """What the libraries find in text before they cut it: special tokens, and any others of a loaded file."""
        plain = [text for text in self.origin.plain_added_tokens if text in self.ids] if self.origin else []
        return sorted({*self.special_tokens.texts, *plain}, key=lambda text: self.ids[text])

    def _id_of(self, text: str | None) -> int | None:
        return None if text is None else self.ids[text]

    @property
    def bos_id(self) -> int | None:
        return self._id_of(self.special_tokens.bos)

    @property
    def eos_id(self) -> int | None:
        return self._id_of(self.special_tokens.eos)

    @property
    def pad_id(self) -> int | None:
        return self._id_of(self.special_tokens.pad)

    @property
    def folder(self) -> Folder:
        return self.origin.folder if self.origin else Folder()

    @property
    def has_own_steps(self) -> bool:
        """Whether it normalises and cuts text as it did when it was loaded."""
        origin = self.origin
        return not origin or (self.pre_tokenizer, self.normalization) == (origin.pre_tokenizer, origin.normalization)

    @property
    def kind(self) -> Kind:
        """The format that it was loaded from, whose library encodes for it."""
        return self.origin.kind if self.origin else "tokenizer.json"
