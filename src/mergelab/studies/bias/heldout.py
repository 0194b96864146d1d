"""Scoring the test split with each snapshot of a model."""

from collections.abc import Iterator, Sequence

import numpy as np

from mergelab.files import PathLike
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.tokens import TokenFile, windows
from mergelab.studies.bias.occurrences import SPECIAL, Finder, Tally, collect_scores
from mergelab.studies.bias.outcomes import Scores

BLOCK_TOKENS = 1 << 21
LOSS_SAMPLE = 20_000  # the held-out loss is taken on about this many evenly spaced tokens


def _blocks(text: TokenFile) -> Iterator[np.ndarray]:
    """The offsets of whole documents, and then their end, for about BLOCK_TOKENS at a time."""
    firsts = np.unique(text.offsets[:-1] // BLOCK_TOKENS, return_index=True)[1]
    for first, last in zip(firsts, [*firsts[1:], len(text.offsets) - 1], strict=True):
        yield text.offsets[first : last + 1]


def score_heldout(text: TokenFile, finder: Finder, snapshots: Sequence[PathLike], threads: int) -> Scores:
    by_step = {load_checkpoint(snapshot)[0]["step"]: snapshot for snapshot in snapshots}
    tallies = {step: Tally() for step in by_step}
    model = LanguageModel.load(snapshots[0], threads)
    place = 0
    for offsets in _blocks(text):
        tokens = text.tokens[offsets[0] : offsets[-1]]
        found, place = finder.find(np.where(tokens < finder.size, tokens, SPECIAL), place)
        sample = np.arange(offsets[0], offsets[-1]) % max(text.predictions // LOSS_SAMPLE, 1) == 0
        wanted = found.mask(len(tokens)) | sample
        documents = np.split(np.arange(len(tokens)), offsets[1:-1] - offsets[0])
        spans = [span for document in documents for span in windows(document, model.settings.context)]
        sequences, masks = [tokens[span] for span in spans], [wanted[span[1:]] for span in spans]
        predicted = np.concatenate([span[1:] for span in spans])
        for step, snapshot in by_step.items():
            model.load_weights(snapshot)
            log_probs = np.full(len(tokens), np.nan)
            log_probs[predicted] = np.concatenate(model(sequences, masks))
            tallies[step].add(found, log_probs, sample)
    return collect_scores(finder, tallies)
