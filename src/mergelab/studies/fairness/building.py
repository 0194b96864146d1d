"""Training the fairness study's tokenizers from its prepared texts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mergelab.studies.fairness.fitting import Size, fit_parity_aware, fit_weighted
from mergelab.studies.fairness.solving import WEIGHT_UNIT, solve
from mergelab.studies.fairness.texts import Counted


def build_tokenizer(training_folder: str, judging_folder: str, folder: Path, settings: Mapping[str, Any]) -> Any:
    """Train by `settings["method"]` and save tokenizer.json. Returns what the findings say of the fit."""
    training = Counted.load(training_folder)
    judging = training if judging_folder == training_folder else Counted.load(judging_folder)
    size = Size(settings["vocab_size"], settings["limit_alphabet"])
    if settings["method"] == "weighted":
        vocabulary = fit_weighted(training, settings["weights"], size, settings["min_frequency"])
        how = {"weights": settings["weights"]}
    elif settings["method"] == "parity_aware":
        vocabulary = fit_parity_aware(training, judging, size, settings["cost"])
        how = {"cost": settings["cost"]}
    else:
        fit = solve(training, judging, size)
        vocabulary = fit.vocabulary
        how = {"weights": [weight / WEIGHT_UNIT for weight in fit.weights], "finishing_merges": fit.finishing}
    replace(vocabulary, normalization=settings["normalization"]).save(folder)
    return {"vocab": len(vocabulary), "trained_languages": training.languages, **how}
