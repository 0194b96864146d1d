"""The jobs that fetch and adapt a model. They alone need the extra [models]."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from mergelab.adapting import require_libraries
from mergelab.adapting.options import AdaptOptions
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import no_text_in
from mergelab.records import Record
from mergelab.studies.adapt.findings import AdaptedModel, Findings
from mergelab.tokenizer.loading import load_tokenizer


class FetchedModel(Record):
    commit: str | None
    weight_mb: float


def fetch_model(model: str) -> FetchedModel:
    """Put a model from the Hub into the Hub's cache, and refuse any that cannot be trained before a node is taken."""
    require_libraries()
    from mergelab.adapting.adapting import check_takes_text
    from mergelab.adapting.model import open_model

    opened = open_model(model)
    check_takes_text(opened, "Resize it with `mergelab adapt`.")
    return FetchedModel(commit=opened.commit, weight_mb=opened.weight_bytes / 2**20)


def adapt(
    fetched: Path,
    tokenizer: Path,
    corpus: Path,
    heldout: Path,
    split: Path | None,
    model: str,
    names: dict[str, str],
    languages: Sequence[str] | None,
    options: AdaptOptions,
    is_seen_by_tokenizer: bool,
    config: Path,
    checkpoint_seconds: int,
    threads: int,
) -> AdaptedModel:
    """Write the folder of `config`. `names` has those of the model, the tokenizer and the corpus, for the findings."""
    require_libraries()
    from mergelab.adapting.adapting import Texts, adapt_model
    from mergelab.adapting.model import open_model
    from mergelab.adapting.training import Checkpoint

    text = Corpus(corpus, split, "train" if split else None, languages)
    if absent := set(languages or ()) - set(text.present_languages()):
        raise no_text_in(text, names["corpus"], min(absent))
    texts = Texts(text.streams(), Corpus(heldout, split, "test", languages).streams() if split else [])
    out = config.parent
    adaptation = adapt_model(
        open_model(model, FetchedModel.read(fetched).commit),
        load_tokenizer(tokenizer),
        out,
        texts,
        replace(options, threads=threads),
        Checkpoint(out.with_name(f".{out.name}.checkpoint"), checkpoint_seconds),
    )
    versions = {name: version(name) for name in ("torch", "transformers")}
    return AdaptedModel(**dict(adaptation) | names, is_seen_by_tokenizer=is_seen_by_tokenizer, versions=versions)


def gather_models(names: list[str], records: list[Path]) -> Findings:
    return Findings(dict(zip(names, map(AdaptedModel.read, records), strict=True)))
