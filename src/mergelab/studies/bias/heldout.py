"""Scoring the test split with each checkpoint of a model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mergelab.errors import InputError
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.tokens import TokenFile, windows
from mergelab.lm.trained import TrainedModel
from mergelab.studies.bias.occurrences import SPECIAL, Finder, StepScores, collect_scores
from mergelab.studies.bias.settings import WindowSpec

BLOCK_TOKENS = 1 << 21
LOSS_SAMPLE = 20_000  # the held-out loss is taken on about this many evenly spaced tokens


def _blocks(text: TokenFile) -> Iterator[np.ndarray]:
    """The offsets of whole documents, and then their end, for about BLOCK_TOKENS at a time."""
    firsts = np.unique(text.offsets[:-1] // BLOCK_TOKENS, return_index=True)[1]
    for first, last in zip(firsts, [*firsts[1:], len(text.offsets) - 1], strict=True):
        yield text.offsets[first : last + 1]


def score_heldout(
    counterfactual: Path, spec: WindowSpec, record: Path, test: Path, scores: Path, device: str, threads: int
) -> None:
    """Write the `scores` that each checkpoint of the model in `record` gives to the token file `test`."""
    text, finder = TokenFile(test.parent), Finder(counterfactual, spec)
    if not text.predictions:
        raise InputError("there is no text in the test split of bias.corpus. Add text, or change the split.")
    checkpoints = TrainedModel.load(record.parent).checkpoints
    by_step = {step: StepScores() for step in checkpoints}
    model = LanguageModel.load(checkpoints[min(checkpoints)], threads, device)
    place = 0
    for offsets in _blocks(text):
        tokens = text.tokens[offsets[0] : offsets[-1]].astype(np.int32)
        found, place = finder.find(np.where(np.isin(tokens, [text.bos, text.eos]), SPECIAL, tokens), place)
        sample = np.arange(offsets[0], offsets[-1]) % max(text.predictions // LOSS_SAMPLE, 1) == 0
        wanted = found.mask(len(tokens)) | sample
        documents = np.split(np.arange(len(tokens)), offsets[1:-1] - offsets[0])
        spans = [span for document in documents for span in windows(document, model.settings.context)]
        sequences, masks = [tokens[span] for span in spans], [wanted[span[1:]] for span in spans]
        predicted = np.concatenate([span[1:] for span in spans])
        for step, checkpoint in checkpoints.items():
            model.load_weights(checkpoint)
            log_probs = np.full(len(tokens), np.nan)
            log_probs[predicted] = np.concatenate(model(sequences, masks))
            by_step[step].add(found, log_probs, sample)
    collect_scores(finder, by_step).save(scores)
