"""Training a SentencePiece model whose bytes depend on its text and settings alone."""

import io
import logging
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sentencepiece

from mergelab.corpus.blocks import TextStream
from mergelab.corpus.store import LineBatch
from mergelab.errors import InputError
from mergelab.tokenizer.loading import from_sentencepiece
from mergelab.tokenizer.sentencepiece_export import SPACE, ModelProto, why_no_tokenizer_json
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.sentencepiece.sentences import SentenceCounts, line_batches, sample_sentences, training_rows
from mergelab.trainers.sentencepiece.settings import SPECIAL_ROLES, TrainingSettings, settings_for

log = logging.getLogger(__name__)

HANDLED_HERE = {"weights", "input_sentence_size", "shuffle_input_sentence", "seed"}
# A model records each option that it was given, even at its default. These are given only where they differ from it.
GIVEN_IF_CHANGED = {"control_symbols", "user_defined_symbols", "allow_whitespace_only_pieces"}
GIVEN_IF_CHANGED |= {f"{role}_piece" for role in SPECIAL_ROLES}
SCORE_STEP = 1 / 256


class TrainedModel(NamedTuple):
    model: bytes  # the contents of tokenizer.model
    sentences: SentenceCounts


def _trainer_options(settings: TrainingSettings) -> dict[str, Any]:
    options = settings.model_dump(include=TrainingSettings.model_fields.keys() - HANDLED_HERE - GIVEN_IF_CHANGED)
    options |= settings.model_dump(include=GIVEN_IF_CHANGED, exclude_defaults=True)
    if settings.user_defined_symbols:  # they are looked for after spaces have been replaced
        options["user_defined_symbols"] = [text.replace(" ", SPACE) for text in settings.user_defined_symbols]
    return options


def _refusal(message: str, size: int) -> InputError:
    if most := re.search(r"value <= (\d+)", message):
        return InputError(f"vocab_size is {size}, but this text supports at most {most[1]}. Lower it, or add text.")
    if least := re.search(r"required_chars\. \d+ vs (\d+)", message):
        return InputError(
            f"vocab_size is {size}, but the characters, bytes and special tokens alone need {least[1]}. "
            "Raise it, or lower character_coverage."
        )
    return InputError(f"SentencePiece cannot train on this text with these settings: {message}")


def _with_rounded_scores(model: bytes) -> bytes:
    """Sums of such scores are exact in SentencePiece's 32-bit floats, as they are in the 64 bits of tokenizers.

    Otherwise rounding errors would choose between equal segmentations (`.|...` and `...|.`), differently in each.
    """
    proto = ModelProto.FromString(model)
    for piece in proto.pieces:
        if piece.score:
            piece.score = round(piece.score / SCORE_STEP) * SCORE_STEP
    return proto.SerializeToString()


def train_on_lines(batches: Iterable[LineBatch], settings: TrainingSettings) -> TrainedModel:
    started = time.perf_counter()
    sampled, sentences = sample_sentences(batches, settings)
    log.info("sentences: %s", sentences)
    model = io.BytesIO()
    try:
        # Given files, SentencePiece would record their paths in the model.
        sentencepiece.SentencePieceTrainer.Train(
            sentence_iterator=training_rows(sampled, settings),
            model_writer=model,
            input_format="tsv",
            required_chars=SPACE,  # spelled in bytes, it would not decode to a space
            minloglevel=2,
            **_trainer_options(settings),
        )
    except RuntimeError as error:
        raise _refusal(str(error), settings.vocab_size) from None
    log.info("trained %d pieces in %.1f s", settings.vocab_size, time.perf_counter() - started)
    serialized = _with_rounded_scores(model.getvalue()) if settings.model_type == "unigram" else model.getvalue()
    if reason := why_no_tokenizer_json(serialized):
        log.warning("There will be no tokenizer.json, because %s. Use tokenizer.model.", reason)
    return TrainedModel(serialized, sentences)


def train_sentencepiece(
    streams: Mapping[str, Sequence[TextStream]],
    options: TrainingOptions,
    weights: Mapping[str, int] | None = None,
    normalization: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Tokenizer:
    """A SentencePiece model of each language's text, in which each line is a sentence.

    `settings` are further keys of `TrainingSettings`, such as `model_type`.
    """
    trained = train_on_lines(line_batches(streams), settings_for(options, weights, normalization, settings))
    return from_sentencepiece(trained.model)
