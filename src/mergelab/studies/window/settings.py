"""The `window` section of the config."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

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
from mergelab.studies.shared.window.settings import check_window
from mergelab.studies.study import Context, MadeTokenizer, SplitCorpus, Study


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _segmenter(name: str, info: ValidationInfo) -> str:
    return name if name == "morfessor" else existing_file(name, info)


class GridPoint(NamedTuple):
    alignment: int
    inverted: bool


class MorfessorSettings(Settings):
    """Morfessor Baseline."""

    types: Positive = 30_000
    """How many of the most frequent words it trains on. Viterbi segments the rest."""
    seed: int = 0
    """Seed of its training."""
    model: InputFile | None = None
    """A model of your own in place of training, in Morfessor's text format (`morfessor-train -S FILE`)."""


class ImportedTokenizers(Settings):
    """BPE tokenizers of your own in place of training. Each is a path, a public tokenizer or a recipe."""

    counterfactual: InputPath
    """The counterfactual. For several, write `{name}` for m000, m010 and so on."""
    model: InputPath | None = None
    """The model tokenizer, likewise. By default, the first `cutoff` ids of the counterfactual."""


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
    _imported: dict[tuple[str, str], str] = {}

    @property
    def grid(self) -> dict[str, GridPoint]:
        """Each tokenizer's alignment and inversion, by name, in the order of the CSV."""
        return {
            f"m{'i' * inverted}{alignment:03}": GridPoint(alignment, inverted)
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

    def _written_spec(self, name: str, role: str) -> str | None:
        pattern = getattr(self.tokenizers, role, None)
        spec = pattern and pattern.replace("{name}", name)
        return f"./{spec}" if spec in self.grid else spec  # a folder, and not the study's own tokenizer of that name

    def imported(self, name: str, role: str) -> str | None:
        """The user's tokenizer that serves one of the grid as `model` or as `counterfactual`, if any."""
        return self._imported.get((name, role))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.corpus) == bool(self.dictionary):
            raise ValueError("give either a corpus or a dictionary")
        if self.gold and self.lexicon and Path(self.gold).resolve() == Path(self.lexicon).resolve():
            raise ValueError("gold is the segmenter's own lexicon. Give one that the tokenizers are not trained with")
        if not self.tokenizers:
            check_window(self.cutoff, self.half_width, self.counterfactual_size)
        elif "{name}" not in self.tokenizers.counterfactual:
            for key, single in (("alignments", [0]), ("inverted", [False])):
                if key not in self.model_fields_set:
                    setattr(self, key, single)
            if len(self.grid) > 1:
                raise ValueError("put {name} in tokenizers.counterfactual, or leave out alignments and inverted")
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [SplitCorpus(self.corpus, self.split)] if self.corpus else []

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        texts = [] if self.tokenizers else self.texts_read()
        made = {}
        for name in self.grid:
            model = self._written_spec(name, "model")
            base, size = model or self._written_spec(name, "counterfactual"), None if model else self.cutoff
            made[name] = MadeTokenizer(f"window/{name}/model/tokenizer.json", texts, base=base, vocab_size=size)
        return made

    def tokenizers_used(self) -> list[str]:
        return list(self._imported.values())

    def files_read(self) -> list[str]:
        files = [file for file in (self.dictionary, self.gold) if file]
        return files + (self.segmenter_files if self.is_segmented else [])

    def _settle_imported(self, name: str, role: str, spec: str, context: Context) -> None:
        key = f"window.tokenizers.{role}"
        self._imported[name, role] = context.tokenizer(spec, key)
        if self.heldout == "test" and context.has_seen(spec, self.texts_read()[0]):
            raise ValueError(
                f"{key}: '{spec}' would train on topics that the window study holds out. Give both the corpus "
                f"'{self.corpus}' and the same split, or train it on other files"
            )

    def settle(self, context: Context) -> None:
        for name, role in product(self.grid, ("counterfactual", "model")):
            if spec := self._written_spec(name, role):
                self._settle_imported(name, role, spec, context)
        if self.count_on != "train" and self.heldout == "train":
            raise ValueError(f"window.count_on is {self.count_on}, which needs a corpus with a split")
        if self.count_on == "validation" and self.split and not self.split.validation:
            raise ValueError("window.count_on is validation, but the split has no validation topics")
