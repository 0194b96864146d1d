"""The tokenizer that an edit starts from, and the edited one with its table of old ids."""

from dataclasses import dataclass, replace
from pathlib import Path

from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.formats.transformers_classes import GENERIC
from mergelab.tokenizer.loading import load_tokenizer, open_tokenizer
from mergelab.tokenizer.models import BPE, AffixedBPE, OtherModel, Unigram, WordPiece
from mergelab.tokenizer.tokenizer import Tokenizer

OLD_IDS_FILE = "old_ids.csv"


def open_base(spec: PathLike) -> Tokenizer:
    """A tokenizer to edit. Of a folder whose tokenizer.json was written from a tokenizer.model, it is the model."""
    base, model = open_tokenizer(spec), Path(spec, "tokenizer.model")
    is_derived = "unk_id" in base.folder.config and base.folder.loading_class == GENERIC
    return load_tokenizer(model) if is_derived and model.is_file() else base


def editable_model(base: Tokenizer) -> BPE | AffixedBPE | Unigram | WordPiece:
    """The base's model, with an id for every added token too."""
    if not isinstance(base, Tokenizer):
        raise InputError(f"the base is a {type(base).__name__}. Give a Tokenizer, as load_tokenizer returns it.")
    if isinstance(base.model, OtherModel):
        raise InputError(
            "this tokenizer's model is not BPE, Unigram or WordPiece, and only those can be edited. Give another."
        )
    if base.kind == "sentencepiece" and base.folder.loading_class not in (None, GENERIC):
        raise InputError(
            f"transformers' {base.folder.loading_class} may number this model's pieces in its own way, and the folder "
            "has no tokenizer.json that says how. Write one with AutoTokenizer's save_pretrained, and name that."
        )
    return base.model if len(base.model.tokens) == len(base) else replace(base.model, tokens=base.tokens)


@dataclass(frozen=True)
class HeldoutTokens:
    """The tokens that held-out text takes under the base, and after the edit."""

    bytes: int
    before: int
    after: int
    is_sampled: bool  # from the training text. Then `after` is that of the same edit made without the sample

    @property
    def change(self) -> float:
        """As a share of the base's tokens. Below zero is a gain."""
        return self.after / self.before - 1


@dataclass(frozen=True)
class KeptPattern:
    """Why a pattern that cuts the new text's words was not widened, and what that costs."""

    reason: str
    tokens_if_widened: int | None  # of the held-out text, if that could be measured


@dataclass(frozen=True)
class EditedTokenizer:
    tokenizer: Tokenizer
    old_ids: list[list[int]]  # by new id: the same token's id in the base, or else the ids of its parts there
    heldout: HeldoutTokens | None  # None if the text is too short to hold any out
    is_widened: bool = False
    kept_pattern: KeptPattern | None = None

    @property
    def pattern_note(self) -> str | None:
        """What became of a pattern that cuts the new text's words."""
        if self.is_widened:
            return "The pattern was widened to keep the words of this text's scripts whole."
        if not (kept := self.kept_pattern):
            return None
        note = f"The pattern cuts this text's words at their marks, but was kept, because {kept.reason}."
        if not kept.tokens_if_widened or not self.heldout:
            return note
        return (
            f"{note} With a wider one the held-out text would take {kept.tokens_if_widened:,} tokens, so keeping it "
            f"costs {self.heldout.after / kept.tokens_if_widened - 1:.1%} more."
        )

    def save(self, folder: PathLike) -> None:
        """Write the tokenizer's files and old_ids.csv."""
        rows = (f"{number},{' '.join(map(str, old))}\n" for number, old in enumerate(self.old_ids))
        table = "".join(["new_id,old_ids\n", *rows])
        write_folder(folder, {**self.tokenizer.files(), OLD_IDS_FILE: table.encode()})
