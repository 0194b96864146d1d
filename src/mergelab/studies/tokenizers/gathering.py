"""The job that gathers what the recipes made."""

from pathlib import Path

from mergelab.studies.shared.findings import MadeByRecipe, TrainingSummary
from mergelab.studies.tokenizers.findings import Findings
from mergelab.trainers.methods import SENTENCEPIECE


def _made(record: Path, corpus: str) -> MadeByRecipe:
    if record.name == "recipe.json":
        return MadeByRecipe.read(record)
    model = TrainingSummary.read(record)
    languages = list(model.sentences.read_by_language)
    return MadeByRecipe(method=SENTENCEPIECE, vocab=model.vocab, design=None, corpus=corpus, languages=languages)


def gather_recipes(corpora: dict[str, str], records: list[Path]) -> Findings:
    """`corpora` has each tokenizer's corpus by its name, and `records` what its job wrote."""
    return Findings({name: _made(record, corpora[name]) for name, record in zip(corpora, records, strict=True)})
