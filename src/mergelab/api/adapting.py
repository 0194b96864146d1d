"""Giving a model another tokenizer, for `mergelab adapt` and `mergelab.adapt`."""

import os
import warnings
from pathlib import Path
from typing import Any

from mergelab.adapting import require_libraries
from mergelab.adapting.options import AdaptOptions
from mergelab.adapting.results import Adaptation
from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs, input_files
from mergelab.corpus.reading import text_streams
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer


def _check_apart(files: Inputs, measured: Inputs, option: str) -> None:
    learned, others = ({Path(match.path).resolve() for match in input_files(each)} for each in (files, measured))
    if both := learned & others:
        raise InputError(f"{min(both).name} is among the files to train on, and also in {option}. Measure other text.")


def adapt_files(
    model: PathLike,
    tokenizer: Tokenizer | PathLike,
    out: PathLike,
    files: Inputs | None,
    heldout: Inputs | None,
    served: Inputs | None,
    reading: Reading,
    options: AdaptOptions,
) -> Adaptation:
    require_libraries()
    for name, path in {"model": model, "out": out}.items():
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"{name} is {path!r:.80}. Give the path of a folder.")
    if options.train_tokens and not files:
        raise InputError(f"{reading.option('train_tokens')} needs text to train on. Name some files.")
    for name, measured in {"heldout": heldout, "served": served}.items():
        if files and measured:
            _check_apart(files, measured, reading.option(name))
    streams = [text_streams(each, reading) if each else [] for each in (files, heldout, served)]
    opened = tokenizer if isinstance(tokenizer, Tokenizer) else open_tokenizer(tokenizer)

    from mergelab.adapting.adapting import Texts, adapt_model
    from mergelab.adapting.model import open_model

    return adapt_model(open_model(os.fspath(model)), opened, Path(out), Texts(*streams), options)


def adapt(
    model: PathLike,
    tokenizer: Tokenizer | PathLike,
    files: Inputs | None = None,
    *,
    out: PathLike,
    train_tokens: int | None = None,
    heldout: Inputs | None = None,
    served: Inputs | None = None,
    measure_bytes: int = AdaptOptions.measure_bytes,
    device: str = AdaptOptions.device,
    seed: int = AdaptOptions.seed,
    threads: int | None = None,
    **reading: Any,
) -> Adaptation:
    """Write the folder `out`: `model` with another tokenizer. The rows of new tokens are trained on `files`."""
    options = AdaptOptions(train_tokens, measure_bytes, device, seed, threads)
    adaptation = adapt_files(model, tokenizer, out, files, heldout, served, Reading.from_keywords(reading), options)
    if adaptation.new_tokens and not adaptation.training:
        warnings.warn(f"{next(adaptation.cautions())} Give files to train them on.", stacklevel=2)
    return adaptation
