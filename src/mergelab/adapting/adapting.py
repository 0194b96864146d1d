"""A model with another tokenizer: its folder is written, its new rows are trained, and both models are measured."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from mergelab.adapting import english, texts
from mergelab.adapting.configs import adapted_configs
from mergelab.adapting.model import Model
from mergelab.adapting.network import PROBE, CausalNetwork, Network, Scores, chosen_device, load_network, load_tokenizer
from mergelab.adapting.options import CONFIG, GENERATION_CONFIG, WEIGHTS_INDEX, AdaptOptions
from mergelab.adapting.results import Adaptation, Measurement, TextSource, Training
from mergelab.adapting.texts import Excerpt
from mergelab.adapting.training import Checkpoint, train_rows
from mergelab.adapting.vocabulary import RowMap, map_rows
from mergelab.adapting.weights import StoredTensor, name_ending, token_axes, write_weights
from mergelab.corpus.blocks import TextStream
from mergelab.errors import InputError
from mergelab.files import Contents, check_replaceable, file_stamp, replacing, write_bytes, write_json
from mergelab.fingerprint import digest_of
from mergelab.metrics.intervals import ratio_estimate
from mergelab.tokenizer.encoders import TEXT
from mergelab.tokenizer.folder import TOKENIZER_FILES
from mergelab.tokenizer.tokenizer import Tokenizer

MODEL = Contents(
    "a model",
    [CONFIG, GENERATION_CONFIG, WEIGHTS_INDEX, "*.safetensors", "pytorch_model*", *TOKENIZER_FILES],
    record=".mergelab-model",
)
MOST_BYTES_PER_TOKEN = 24
FEWEST_SAMPLED_BYTES = 8 << 20  # the bigrams are counted on more text than the model need read
WRITTEN_TEXTS = 60  # of which every third is measured, and the others are protected
MASKED_READINGS = 6  # of the text to protect, as each scores only the tokens that it masks


class Texts(NamedTuple):
    """Each is read once. Without `heldout`, a sample of `training` is held out."""

    training: Sequence[TextStream] = ()
    heldout: Sequence[TextStream] = ()
    served: Sequence[TextStream] = ()


class _MeasuredText(NamedTuple):
    excerpts: Sequence[Excerpt]
    source: TextSource

    def scores(self, network: Network) -> Scores:
        return network.score(self.excerpts, is_plain=self.source != "written")

    def compared(self, before: Scores, after: Scores) -> Measurement:
        def per_byte(scores: Scores) -> float | None:
            return scores.bits.sum() / scores.bytes.sum() if scores.bits is not None and scores.bytes.any() else None

        change = None
        if before.bits is not None and after.bits is not None and before.bits.any():
            change = ratio_estimate(after.bits - before.bits, before.bits)
        return Measurement(
            source=self.source,
            bytes=sum(excerpt.bytes for excerpt in self.excerpts),
            tokens_before=before.tokens,
            tokens_after=after.tokens,
            bits_per_byte_before=per_byte(before),
            bits_per_byte_after=per_byte(after),
            change=change,
        )


@dataclass(frozen=True)
class _Adapter:
    model: Model
    tokenizer: Tokenizer
    rows: RowMap
    axes: Mapping[StoredTensor, int]
    options: AdaptOptions
    folder: Path  # a scratch folder

    def write_folder(self) -> None:
        """The whole model, with untrained rows."""
        for name, settings in adapted_configs(self.model, self.rows).items():
            write_json(self.folder / name, settings)
        for name, contents in self.tokenizer.files().items():
            write_bytes(self.folder / name, contents)
        self._check_loaded_ids()
        for path in self.model.copied_files:
            copy = self.folder / path.relative_to(self.model.folder)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
        write_weights(self.model, self.axes, self.rows, {}, self.folder)

    def _check_loaded_ids(self) -> None:
        """Some types of model force a class of tokenizer, which would cut text in its own way."""
        surfaces = [self.tokenizer.surfaces[number] for number in self.rows.new_ids[:1000]]
        text = " ".join([PROBE, *(token.surface.decode().strip() for token in surfaces if token.kind == TEXT)])
        loaded = load_tokenizer(self.folder)
        ids = loaded(text, add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids
        if ids != self.tokenizer.encode(text).tolist() or len(loaded) > len(self.rows.sources):
            raise InputError(
                f"beside a model of the type {self.model.config.model_type}, transformers loads this tokenizer as "
                f"{type(loaded).__name__}, which gives other ids. Extend or prune the model's own tokenizer."
            )

    def _sample(self, streams: Sequence[TextStream], most_bytes: int, name: str) -> list[Excerpt]:
        context = getattr(self.model.config.get_text_config(decoder=True), "max_position_embeddings", None)
        # A byte is at most a token. A few positions go to special tokens.
        longest = min(texts.LONGEST_EXCERPT, max(context - 8, 4)) if context else texts.LONGEST_EXCERPT
        if not (excerpts := texts.sample(streams, most_bytes, longest, self.options.seed)):
            raise InputError(f"the {name} is empty. Give files that hold some text.")
        return excerpts

    def _served(self, original: Network) -> tuple[list[Excerpt], _MeasuredText]:
        """Text that the model serves: some to protect, and other text to measure on."""
        if isinstance(original, CausalNetwork):
            known, readings = _MeasuredText(original.write(WRITTEN_TEXTS, self.options.seed), "written"), 1
        else:
            known, readings = _MeasuredText(list(map(Excerpt, english.SENTENCES)), "built-in"), MASKED_READINGS
        measured = known.excerpts[::3]
        return texts.without(known.excerpts, measured) * readings, known._replace(excerpts=measured)

    def _train(
        self, device: torch.device, text: list[Excerpt], protected: list[Excerpt], checkpoint: Checkpoint | None
    ) -> tuple[Training, dict[str, torch.Tensor]]:
        """Return the new rows too, by the name of their tensor in the files."""
        if not text:
            raise InputError("no text is left to train on beside what is measured. Give more text, or other text.")
        options, new_ids = self.options, self.rows.new_ids
        if checkpoint:
            stamps = [file_stamp(self.model.folder / name)[:2] for name in self.model.weight_files]
            run = digest_of([stamps, self.tokenizer.files(), text, options.train_tokens, options.seed])
            checkpoint = checkpoint._replace(run=run)
        network = load_network(Model(self.model.name, self.folder), device)
        training = train_rows(network, new_ids, text, protected, options, checkpoint)
        weights = {name_ending(name): weight for name, weight in network.module.state_dict().items()}
        return training, {
            tensor.name: weights[name_ending(tensor.name)].movedim(axis, 0)[new_ids].cpu()
            for tensor, axis in self.axes.items()
            if name_ending(tensor.name) in weights
        }

    def train_and_measure(self, given: Texts, checkpoint: Checkpoint | None) -> dict[str, Training | Measurement]:
        """The fields of an `Adaptation` that need text. One model is in memory at a time."""
        device, most_bytes = chosen_device(self.options.device), self.options.measure_bytes
        measured: dict[str, _MeasuredText] = {}
        if given.heldout:
            measured["heldout"] = _MeasuredText(self._sample(given.heldout, most_bytes, "held-out text"), "given")
        if given.served:
            measured["served"] = _MeasuredText(self._sample(given.served, most_bytes, "served text"), "given")
        text = []
        if given.training:
            wanted = MOST_BYTES_PER_TOKEN * self.options.tokens_for(len(self.rows.new_ids)) + most_bytes
            text = self._sample(given.training, max(wanted, FEWEST_SAMPLED_BYTES), "text to train on")
            measured.setdefault("heldout", _MeasuredText(texts.held_out_from(text, most_bytes), "sample"))
            text = texts.without(text, [excerpt for each in measured.values() for excerpt in each.excerpts])

        original = load_network(self.model, device)
        protected, served = self._served(original)
        measured.setdefault("served", served)
        before = {name: each.scores(original) for name, each in measured.items()}
        del original

        results: dict[str, Training | Measurement] = {}
        if given.training and self.rows.new_ids:
            results["training"], trained = self._train(device, text, protected, checkpoint)
            write_weights(self.model, self.axes, self.rows, trained, self.folder)
        adapted = load_network(Model(self.model.name, self.folder), device)
        return results | {name: each.compared(before[name], each.scores(adapted)) for name, each in measured.items()}


def _check_out(model: Model, out: Path) -> None:
    if out.resolve() == model.folder.resolve() or model.folder.resolve() in out.resolve().parents:
        raise InputError(f"{out} is in the model's own folder, which is never changed. Choose another folder.")
    check_replaceable(out, MODEL)


def check_takes_text(model: Model, remedy: str) -> None:
    if model.kind in ("causal", "masked") and not getattr(model.config, "quantization_config", None):
        return
    cause = {"encoder-decoder": "an encoder-decoder model", "other": f"a {model.architecture.__name__}"}
    raise InputError(
        f"{model.name} is {cause.get(model.kind, 'quantised')}, and only plain causal and masked language models are "
        f"trained and measured. {remedy}"
    )


def _has_chat_template(tokenizer: Tokenizer) -> bool:
    return any("chat_template" in name or b'"chat_template"' in text for name, text in tokenizer.files().items())


def adapt_model(
    model: Model,
    tokenizer: Tokenizer,
    out: Path,
    given: Texts,
    options: AdaptOptions,
    checkpoint: Checkpoint | None = None,
) -> Adaptation:
    """Write the folder `out`, whole or not at all."""
    _check_out(model, out)
    if any(given):
        check_takes_text(model, "Give no text, and it is resized.")
    if options.threads:
        torch.set_num_threads(options.threads)
    axes, rows = token_axes(model), map_rows(model.tokenizer, model.vocab_size, tokenizer)
    with replacing(out, MODEL) as scratch:
        adapter = _Adapter(model, tokenizer, rows, axes, options, scratch)
        adapter.write_folder()
        results = adapter.train_and_measure(given, checkpoint) if any(given) else {}
    if checkpoint:
        checkpoint.file.unlink(missing_ok=True)
    return Adaptation(
        model=model.name,
        commit=model.commit,
        kind=model.kind,
        rows_before=rows.old_size,
        rows_after=len(rows.sources),
        new_tokens=len(rows.new_ids),
        removed_tokens=rows.removed,
        bytes_before=model.weight_bytes,
        bytes_after=Model(model.name, out).weight_bytes,
        lost_chat_template=_has_chat_template(model.tokenizer) and not _has_chat_template(tokenizer),
        **results,
    )
