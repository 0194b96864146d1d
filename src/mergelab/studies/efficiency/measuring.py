"""The efficiency study's jobs: one lists the words of each piece of the corpus, and one measures them all."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.files import read_json
from mergelab.languages import spelled_as
from mergelab.metrics.efficiency import choose_words, distinct_words, efficiency_table
from mergelab.studies.efficiency.findings import Findings, MeasuredTable
from mergelab.studies.efficiency.settings import EfficiencySettings
from mergelab.studies.shared.origins import Training, origins_of
from mergelab.tokenizer.loading import load_tokenizer


def list_words(
    shard: Path, share: tuple[int, int], split: Path | None, part: str, languages: list[str] | None, enough: int | None
) -> dict[str, str]:
    """Each language's distinct words, with spaces between them."""
    text = Corpus(shard, split, part if split else None, languages, share)
    lines = ((lang, b"\n".join(batch).decode()) for lang, batch in text.line_batches())
    return {lang: " ".join(words) for lang, words in distinct_words(lines, enough).items()}


def measure_efficiency(
    corpus: Path,
    pieces: list[Path],
    overlap: Path | None,
    tokenizers: list[Path],
    training_corpora: list[Path],
    settings: EfficiencySettings,
    trainings: dict[str, Training],
    on_training_text: list[str],
) -> Findings:
    """`trainings` is by the tokenizers' names."""
    spellings = settings.languages or Corpus(corpus).spellings
    listed = ((spelled_as(lang, spellings), words) for piece in pieces for lang, words in read_json(piece).items())
    words = choose_words(listed, settings.languages, settings.sample, settings.sample_from, settings.seed)
    origins = origins_of(trainings, [lang for lang in words if words[lang]], training_corpora)
    tables = {}
    for (name, training), path in zip(trainings.items(), tokenizers, strict=True):
        table = efficiency_table(load_tokenizer(path), words, settings.seed)
        tables[name] = MeasuredTable(
            **dict(table),
            **dict(origins[name]),
            on_training_text=training.spec in on_training_text,
        )
    return Findings(
        **settings.model_dump(include={"corpus", "split", "part", "sample", "seed"}),
        languages=list(words),
        tokenizers=tables,
        heldout_overlap=read_json(overlap) if overlap else None,
    )
