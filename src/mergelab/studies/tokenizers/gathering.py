"""The job that gathers what the recipes made."""

from functools import cache
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.studies.shared.examples import choose_example, opening_of, split_example
from mergelab.studies.shared.findings import Example, MadeByRecipe, SplitExample, TrainingSummary
from mergelab.studies.shared.wording import MOST_EXAMPLES
from mergelab.studies.tokenizers.findings import Findings
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.methods import SENTENCEPIECE


def _made(record: Path, corpus: str) -> MadeByRecipe:
    if record.name == "recipe.json":
        return MadeByRecipe.read(record)
    model = TrainingSummary.read(record)
    languages = list(model.sentences.read_by_language)
    return MadeByRecipe(method=SENTENCEPIECE, vocab=model.vocab, design=None, corpus=corpus, languages=languages)


def gather_recipes(
    made_files: dict[str, str],
    corpus_names: list[str],
    compared: list[str],
    records: list[Path],
    tokenizers: list[Path],
    corpora: list[Path],
) -> Findings:
    """The lists have an entry for each of `made_files`. The `compared` tokenizers get their example in that section."""

    @cache
    def example_of(corpus: Path, *languages: str) -> Example:
        return choose_example({lang: opening_of(Corpus(corpus, languages=[lang])) for lang in languages})

    entries = {}
    for number, (name, file) in enumerate(made_files.items()):
        made = entries[name] = _made(records[number], corpus_names[number])
        made.file = file
        if name not in compared:
            example = example_of(corpora[number], *made.languages[:MOST_EXAMPLES])
            pieces = split_example(example, load_tokenizer(tokenizers[number]))
            made.example = SplitExample(**dict(example), pieces=pieces)
    return Findings(entries)
