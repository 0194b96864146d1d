"""Everything that is measured on one epoch's checkpoint."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from mergelab.files import PathLike, read_json, sha256_of
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.scoring import LanguageModel
from mergelab.studies.ime.codec import Codec
from mergelab.studies.ime.epochs import evaluate_epoch
from mergelab.studies.ime.validation import validation_subset


def measure_epoch(
    epoch: int,
    checkpoint: PathLike,
    tokenizer: PathLike,
    sentences: PathLike,
    benchmarks: Mapping[str, Path],
    out: PathLike,
    threads: int,
) -> dict[str, Any]:
    model, codec = LanguageModel.load(checkpoint, threads), Codec.from_sentencepiece(tokenizer)
    context = model.settings.context
    losses = load_checkpoint(checkpoint, "history")[1][0]["losses"]
    provenance = {"step": len(losses), "model": model.settings.identity, "tokenizer_sha256": sha256_of(tokenizer)}
    return {
        "epoch": epoch,
        "step": len(losses),
        "training_loss": fmean(losses[-(len(losses) // epoch) :]),
        "validation": validation_subset(read_json(sentences), codec, context).evaluate(model),
        "benchmarks": evaluate_epoch(model, codec, context, benchmarks, epoch, out, provenance),
    }
