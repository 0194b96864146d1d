"""An edited tokenizer, and its table of old ids."""

from dataclasses import dataclass

from mergelab.files import PathLike
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.tokenizer import Tokenizer

OLD_IDS_FILE = "old_ids.csv"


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
class EditedTokenizer:
    tokenizer: Tokenizer
    old_ids: list[list[int]]  # by new id: the same token's id in the base, or else the ids of its parts there
    heldout: HeldoutTokens | None  # None if the text is too short to hold any out

    def save(self, folder: PathLike) -> None:
        """Write the tokenizer's files and old_ids.csv."""
        rows = (f"{number},{' '.join(map(str, old))}\n" for number, old in enumerate(self.old_ids))
        table = "".join(["new_id,old_ids\n", *rows])
        write_folder(folder, {**self.tokenizer.files(), OLD_IDS_FILE: table.encode()})
