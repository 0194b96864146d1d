"""Where a measured tokenizer comes from, and which languages it was trained on. The compare study says so too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mergelab.errors import listing
from mergelab.languages import spelled_as
from mergelab.records import Record
from mergelab.report.names import credit, language_name
from mergelab.studies.study import Context


class Origin(Record):
    source: str | None = None
    """The tokenizer as the config names it."""
    untrained_languages: list[str] | None = None
    """The measured languages that it was not trained on. It is null where its training text is not known."""

    def described(self, vocab: int) -> str:
        """For the report's list of terms."""
        source = credit(self.source or "") or f"The tokenizer that the config makes under the name {self.source}."
        if self.untrained_languages is None:
            training = "Its training languages are not known."
        elif self.untrained_languages:
            training = f"It was not trained on {listing(map(language_name, self.untrained_languages), 30)}."
        else:
            training = "It was trained on every language here."
        return f"{source} It has {vocab:,} tokens. {training}" if self.source else f"It has {vocab:,} tokens."


@dataclass(frozen=True)
class Training:
    """What the config says of a tokenizer's training text."""

    spec: str
    is_known: bool  # not of a tokenizer from outside, nor of one that is made from it
    languages: list[str]
    whole_corpora: list[str]  # it was trained on all their languages too


def training_of(spec: str, context: Context) -> Training:
    lineage = context.lineage(spec)
    return Training(
        spec,
        is_known=bool(lineage) and lineage[-1].base is None,
        languages=[lang for made in lineage for lang in made.languages or ()],
        whole_corpora=[text.corpus for made in lineage if made.languages is None for text in made.trained_on],
    )


def training_corpora(trainings: Mapping[str, Training]) -> list[str]:
    """The corpora whose languages `origins_of` looks up."""
    return sorted({name for training in trainings.values() for name in training.whole_corpora})


def origins_of(
    trainings: Mapping[str, Training], measured: Sequence[str], corpora: Sequence[Path]
) -> dict[str, Origin]:
    """`corpora` has the files of the `training_corpora`."""
    from mergelab.corpus.store import Corpus

    languages_in = dict(zip(training_corpora(trainings), (Corpus(file).spellings for file in corpora), strict=True))
    origins = {}
    for name, training in trainings.items():
        trained = training.languages + [lang for corpus in training.whole_corpora for lang in languages_in[corpus]]
        untrained = [lang for lang in measured if spelled_as(lang, trained) not in trained]
        origins[name] = Origin(source=training.spec, untrained_languages=untrained if training.is_known else None)
    return origins
