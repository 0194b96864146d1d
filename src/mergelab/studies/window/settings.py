"""The `window` section of the config."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from mergelab.settings import (
    CorpusName,
    InputFile,
    InputPath,
    Part,
    Positive,
    Settings,
    SplitChoice,
    SplitSettings,
    VocabSize,
    distinct,
    existing_file,
)
from mergelab.studies.study import Context, MadeTokenizer, SplitCorpus, Study
from mergelab.studies.window.bounds import check_window

VOCABULARY_FILES = ("vocab.json", "merges.txt")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _segmenter(name: str, info: ValidationInfo) -> str:
    return name if name == "morfessor" else existing_file(name, info)


class MorfessorSettings(Settings):
    """Morfessor Baseline."""

    types: Positive = 30_000
    """How many of the most frequent words it trains on. Viterbi segments the rest."""
    seed: int = 0
    """Seed of its training."""
    model: InputFile | None = None
    """A model of your own in place of training, in Morfessor's text format (`morfessor-train -S FILE`)."""


class ImportedTokenizers(Settings):
    """Tokenizers of your own in place of training: folders with vocab.json and merges.txt."""

    counterfactual: InputPath
    """The counterfactuals' folder, with `{name}` for m000, m010 and so on."""
    model: InputPath | None = None
    """The model tokenizers' folder, likewise. Each must be the first `cutoff` ids of its counterfactual."""


class WindowSettings(Settings, Study):
    """Counterfactual tokenizers, and the frequencies of the tokens around a cutoff."""

    corpus: CorpusName | None = None
    """The corpus, by its name under `corpora`."""
    dictionary: InputFile | None = None
    """A dict.txt to train and count on, in place of a corpus."""
    split: SplitChoice = SplitSettings()
    """A split of the study's own, or `none`. By default, the top-level `split`."""
    count_on: Part = "train"
    """The split whose text the frequencies are counted on."""
    cutoff: VocabSize = 50_256
    """The size of the model tokenizer."""
    half_width: Positive = 5_000
    """How many ids the window takes on each side of the cutoff."""
    counterfactual_size: VocabSize = 131_072
    """The size to which each counterfactual is trained, or as far as the text allows."""
    alignments: Annotated[
        list[Annotated[int, Field(ge=0, le=100)]],
        Field(min_length=1),
        BeforeValidator(_listed),
        AfterValidator(distinct),
    ] = list(range(0, 101, 10))
    """How strongly merges follow morpheme boundaries. 0 is plain BPE."""
    inverted: Annotated[list[bool], Field(min_length=1), BeforeValidator(_listed), AfterValidator(distinct)] = [
        False,
        True,
    ]
    """`false` builds m000 and so on, which respect boundaries. `true` builds mi000 and so on, which cross them."""
    segmenter: Annotated[str, AfterValidator(_segmenter)] = "morfessor"
    """`morfessor`, or the path of a lexicon."""
    morfessor: MorfessorSettings = MorfessorSettings()
    gold: InputFile | None = None
    """A lexicon to score token boundaries against. Words that the segmenter's lexicon has are left out."""
    tokenizers: ImportedTokenizers | None = None

    @property
    def grid(self) -> dict[str, tuple[int, bool]]:
        """Each tokenizer's alignment and inversion, by name, in the order of the CSV."""
        return {
            f"m{'i' * inverted}{alignment:03}": (alignment, inverted)
            for inverted in sorted(self.inverted)
            for alignment in sorted(self.alignments)
        }

    @property
    def is_segmented(self) -> bool:
        return any(self.alignments) and not self.tokenizers

    @property
    def lexicon(self) -> str | None:
        return self.segmenter if self.is_segmented and self.segmenter != "morfessor" else None

    @property
    def segmenter_files(self) -> list[str]:
        return [file] if (file := self.lexicon or self.morfessor.model) else []

    @property
    def heldout(self) -> str:
        """The split that judges a window and measures fertility: the test split, where there is one."""
        return "test" if self.corpus and self.split else "train"

    def imported(self, name: str, role: str) -> list[str]:
        """The user's files for one tokenizer as `model` or `counterfactual`, if any."""
        pattern = getattr(self.tokenizers, role, None)
        return [f"{pattern.replace('{name}', name)}/{file}" for file in VOCABULARY_FILES] if pattern else []

    @model_validator(mode="after")
    def _is_consistent(self, info: ValidationInfo) -> Self:
        if bool(self.corpus) == bool(self.dictionary):
            raise ValueError("give either a corpus or a dictionary")
        if self.gold and self.lexicon and Path(self.gold).resolve() == Path(self.lexicon).resolve():
            raise ValueError("gold is the segmenter's own lexicon. Give one that the tokenizers are not trained with")
        if not self.tokenizers:
            check_window(self.cutoff, self.half_width, self.counterfactual_size)
        elif len(self.grid) > 1 and "{name}" not in self.tokenizers.counterfactual:
            raise ValueError("put {name} in tokenizers.counterfactual, or list just one of alignments and of inverted")
        for name in self.grid:
            for file in self.imported(name, "counterfactual") + self.imported(name, "model"):
                existing_file(file, info)
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [SplitCorpus(self.corpus, self.split)] if self.corpus else []

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        texts = [] if self.tokenizers else self.texts_read()
        return {
            name: MadeTokenizer(f"window/{name}/model/tokenizer.json", texts, vocab_size=self.cutoff)
            for name in self.grid
        }

    def files_read(self) -> list[str]:
        files = [file for file in (self.dictionary, self.gold) if file]
        files += self.segmenter_files if self.is_segmented else []
        roles = ("counterfactual", "model")
        return files + [file for name in self.grid for role in roles for file in self.imported(name, role)]

    def settle(self, context: Context) -> None:
        if self.count_on != "train" and self.heldout == "train":
            raise ValueError(f"window.count_on is {self.count_on}, which needs a corpus with a split")
        if self.count_on == "validation" and self.split and not self.split.validation:
            raise ValueError("window.count_on is validation, but the split has no validation topics")
