"""The efficiency study's one job."""

from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.files import read_json
from mergelab.metrics.efficiency import efficiency_table
from mergelab.metrics.words import choose_words
from mergelab.studies.efficiency.findings import Findings, MeasuredTable
from mergelab.studies.efficiency.origins import Training, origins_of
from mergelab.studies.efficiency.settings import EfficiencySettings
from mergelab.tokenizer.loading import load_tokenizer


def measure_efficiency(
    corpus: Path,
    split: Path | None,
    overlap: Path | None,
    tokenizers: list[Path],
    training_corpora: list[Path],
    settings: EfficiencySettings,
    trainings: dict[str, Training],
    on_training_text: list[str],
) -> Findings:
    """`trainings` is by the tokenizers' names."""
    text = Corpus(corpus, split, settings.part if split else None, settings.languages)
    lines = ((lang, b"\n".join(batch).decode()) for lang, batch in text.line_batches())
    words = choose_words(lines, settings.languages, settings.sample, settings.sample_from, settings.seed)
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
