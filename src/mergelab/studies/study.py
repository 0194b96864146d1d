"""What a study's settings tell the pipeline, and what they can ask of the other sections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.readers.finding import find_files
from mergelab.corpus.settings import Source
from mergelab.settings import CorpusName, Settings, SplitChoice, SplitSettings
from mergelab.tokenizer.specs import checked_spec
from mergelab.trainers.sentencepiece.settings import TrainingSettings


class SplitCorpus(NamedTuple):
    corpus: str
    split: SplitSettings | None  # None where all of it is training text


class Counting(NamedTuple):
    """The word counts of one part of a split, by language. Each document is pre-tokenised apart."""

    corpus: str
    split: SplitSettings | None
    part: str = "train"
    languages: Sequence[str] | None = None  # None stands for all that the part has
    design: str | None = None
    pattern: str | None = None  # in place of a design
    normalization: str | None = None


class Joining(NamedTuple):
    """One part of a split, in which each language's documents are joined into one file."""

    corpus: str
    split: SplitSettings | None
    part: str
    languages: Sequence[str] | None = None


class SentencePiecePlan(NamedTuple):
    """A SentencePiece model that learns the training split. Its files are written to `folder`."""

    folder: str  # from the results folder
    corpus: str
    split: SplitSettings | None
    languages: Sequence[str] | None
    settings: TrainingSettings


class MadeTokenizer(NamedTuple):
    """A tokenizer that one of the config's sections makes, and that any section can take by its name."""

    file: str  # from the results folder
    trained_on: Sequence[SplitCorpus] = ()  # their training splits
    languages: Sequence[str] | None = None  # None stands for all in those corpora
    is_tuned: bool = False  # whether validation topics steered it
    base: str | None = None  # the tokenizer that it is made from
    vocab_size: int | None = None  # as the config asks for it
    recipe: str | None = None  # where it is one of a recipe's several sizes, that recipe's name


class Study:
    """A section of the config. Override what applies."""

    def inherit_split(self, split: SplitSettings | None) -> None:
        """Take the top-level split, unless the section has its own."""
        if isinstance(self, Settings) and "split" in type(self).model_fields.keys() - self.model_fields_set:
            self.__dict__["split"] = split  # it stays unset, so that the section can tell that it is inherited

    def settle(self, context: "Context") -> None:
        """Check the section against the others, and fill in what follows from them. Change no other section."""

    def corpora_derived(self, corpora: Mapping[str, list[Source]]) -> dict[str, list[Source]]:
        """Further corpora that it needs, such as one of `corpora` read in another way."""
        return {}

    def texts_read(self) -> list[SplitCorpus]:
        """Every corpus that its rules read, with the split."""
        return []

    def counts_needed(self) -> list[Counting]:
        """All that its rules ask `plan.word_counts` for."""
        return []

    def texts_joined(self) -> list[Joining]:
        """All that its rules ask `plan.joined_text` for."""
        return []

    def sentencepiece_models(self) -> list[SentencePiecePlan]:
        return []

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        return {}

    def tokenizers_used(self) -> list[str]:
        """Every tokenizer that its rules ask `plan.tokenizer` for, as `Context.tokenizer` gave it."""
        return []

    def files_read(self) -> list[str]:
        """The user's files, other than corpora and tokenizers."""
        return []


class CorpusStudy(Settings, Study):
    """A study that reads a split corpus."""

    corpus: CorpusName
    """The corpus, by its name under `corpora`."""
    split: SplitChoice = SplitSettings()
    """A split of the study's own, or `none`. By default, the top-level `split`."""

    def texts_read(self) -> list[SplitCorpus]:
        return [SplitCorpus(self.corpus, self.split)]


@dataclass(frozen=True)
class Context:
    """The rest of the config, as one section sees it."""

    corpora: Mapping[str, list[Source]]  # with those that sections derive
    sections: Mapping[str, Study]
    has_top_level_split: bool

    @property
    def tokenizers(self) -> dict[str, MadeTokenizer]:
        """All that the config makes, by name."""
        made: dict[str, MadeTokenizer] = {}
        for section in self.sections.values():
            for name, tokenizer in section.tokenizers_made().items():
                if name in made:
                    raise ValueError(f"two tokenizers are named '{name}'. Rename the recipe under 'tokenizers'")
                made[name] = tokenizer
        return made

    def tokenizer(self, spec: str, key: str) -> str:
        """Check a tokenizer that the config's `key` names: one that it makes, a public one or a path."""
        try:
            return checked_spec(spec, self.tokenizers)
        except ValueError as error:
            hint = f" Or add a section '{spec}'." if spec == "sentencepiece" else ""
            raise ValueError(f"{key}: {error}{hint}") from None

    def each_tokenizer(self, specs: Sequence[str], key: str) -> list[str]:
        """As `tokenizer`, for a list in which the name of a recipe stands for all that it makes."""
        checked = []
        for spec in specs:
            of_recipe = [name for name, made in self.tokenizers.items() if made.recipe == spec]
            checked += of_recipe or [self.tokenizer(spec, key)]
        return checked

    def lineage(self, spec: str) -> list[MadeTokenizer]:
        """A tokenizer, the one that it is made from, and so on, as far as the config makes them."""
        made = self.tokenizers
        names: list[str] = []
        name: str | None = spec
        while name in made:
            if name in names:
                raise ValueError(f"the tokenizer '{name}' is made from itself, through {', '.join(names)}")
            names.append(name)
            name = made[name].base
        return [made[name] for name in names]

    def _files(self, corpus: str) -> set[object]:
        files: set[object] = set()
        for source in self.corpora[corpus]:
            if source.download:
                files.add((source.download.sha256, source.path))
            else:
                files.update(Path(match.path).resolve() for match in find_files(source.path, source.languages))
        return files

    def share_text(self, one: str, other: str) -> bool:
        """Whether two corpora have a file in common."""
        return one == other or bool(self._files(one) & self._files(other))

    def trained_texts(self, spec: str, corpus: str) -> list[SplitCorpus]:
        """The texts behind a tokenizer that share files with `corpus`."""
        texts = (text for made in self.lineage(spec) for text in made.trained_on)
        return [text for text in texts if self.share_text(text.corpus, corpus)]

    def has_seen(self, spec: str, measured: SplitCorpus, part: str = "test") -> bool:
        """Whether a tokenizer, or its base, may have been trained or tuned on a part of `measured`.

        Nothing is known of a tokenizer that the config does not make.
        """
        for made in self.lineage(spec):
            for text in made.trained_on:
                if self.share_text(text.corpus, measured.corpus) and not _holds_out(made, text, measured, part):
                    return True
        return False


def _holds_out(made: MadeTokenizer, trained: SplitCorpus, measured: SplitCorpus, part: str) -> bool:
    if trained.corpus != measured.corpus or not (trained.split and measured.split):
        return False
    if made.is_tuned:
        return part == "test" and trained.split == measured.split
    has_same_training_topics = trained.split.training_topics == measured.split.training_topics
    return part in ("validation", "test") and has_same_training_topics


def by_lines(corpus: str) -> str:
    """The name of a corpus's twin, in which each line is a topic."""
    return f"{corpus}.lines"


def training_split(study: CorpusStudy, specs: list[str], context: Context) -> SplitCorpus:
    """A study without a split of its own takes that of the first tokenizer that is trained on its corpus."""
    if "split" not in study.model_fields_set:
        for text in (text for spec in specs for text in context.trained_texts(spec, study.corpus)):
            if text.split and text.corpus in (study.corpus, by_lines(study.corpus)):
                return text
    return SplitCorpus(study.corpus, study.split)
