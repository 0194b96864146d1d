"""The model to adapt: its folder, its own tokenizer, and what transformers makes of its config."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES, MODEL_FOR_MASKED_LM_MAPPING_NAMES

from mergelab.adapting.options import CONFIG, COPIED_FILES, MODEL_FILES, WEIGHTS, WEIGHTS_INDEX
from mergelab.adapting.results import Kind
from mergelab.errors import InputError
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.specs import HUB_PREFIX, checked_spec
from mergelab.tokenizer.tokenizer import Tokenizer


def read_settings(path: Path) -> dict[str, Any]:
    """One of a model's JSON files."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a JSON object ({error}). Correct it, or fetch the model again.") from None


@dataclass(frozen=True)
class Model:
    name: str  # as the user gave it
    folder: Path

    @property
    def commit(self) -> str | None:
        """Of a model from the Hub, whose cache names the folder after it."""
        return self.folder.name if self.name.startswith(HUB_PREFIX) else None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        try:
            return open_tokenizer(self.folder)
        except InputError as error:
            raise InputError(f"{self.name} needs its own tokenizer, which says what its rows mean: {error}") from None

    @cached_property
    def config(self) -> Any:
        if not (self.folder / CONFIG).is_file():
            raise InputError(f"{self.name} has no {CONFIG}. Name a whole model, as `save_pretrained` writes it.")
        model_type = read_settings(self.folder / CONFIG).get("model_type")
        if model_type not in transformers.CONFIG_MAPPING:
            raise InputError(
                f"{self.name} is of the type {model_type!r}, which transformers {transformers.__version__} lacks, and "
                "mergelab never runs a model's own code. Upgrade transformers, or choose another model."
            )
        return transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)

    @property
    def vocab_size(self) -> int:
        """The rows of the embeddings, which may be padded beyond the tokenizer's ids."""
        if not (size := getattr(self.config.get_text_config(decoder=True), "vocab_size", None)):
            raise InputError(f"{self.name} has no vocabulary. Choose a model that reads or writes text.")
        return int(size)

    @cached_property
    def architecture(self) -> Any:
        """The class that saved the model, or else the model without a head."""
        names = self.config.architectures or []
        known = [getattr(transformers, name) for name in names if hasattr(transformers, name)]
        return known[0] if known else transformers.MODEL_MAPPING[type(self.config)]

    @property
    def kind(self) -> Kind:
        if self.config.is_encoder_decoder:
            return "encoder-decoder"
        if self.architecture.__name__ in MODEL_FOR_MASKED_LM_MAPPING_NAMES.values():
            return "masked"
        return "causal" if self.architecture.__name__ in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values() else "other"

    def skeleton(self, config: Any) -> torch.nn.Module:
        """The model of a config, with the shapes of its weights and no values."""
        with torch.device("meta"):
            return self.architecture(config)

    @cached_property
    def weight_files(self) -> list[str]:
        if (self.folder / WEIGHTS).is_file():
            return [WEIGHTS]
        if not (self.folder / WEIGHTS_INDEX).is_file():
            raise InputError(
                f"{self.name} has no {WEIGHTS}, and other formats can run code when they are read. If you trust the "
                "model, load it with transformers and call `save_pretrained`, which writes that file."
            )
        names = sorted(set(read_settings(self.folder / WEIGHTS_INDEX).get("weight_map", {}).values()))
        for name in names:
            if Path(name).name != name or not (self.folder / name).is_file():
                raise InputError(f"{WEIGHTS_INDEX} of {self.name} lists {name!r}, which is not beside it. Fetch it.")
        return names

    @property
    def weight_bytes(self) -> int:
        return sum((self.folder / name).stat().st_size for name in self.weight_files)

    @property
    def copied_files(self) -> list[Path]:
        return sorted(path for pattern in COPIED_FILES for path in self.folder.glob(pattern) if path.is_file())


def _download(name: str, commit: str | None) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = checked_spec(name).removeprefix(HUB_PREFIX).partition("@")
    try:
        revision = commit or revision or "main"
        return Path(
            snapshot_download(repository, revision=revision, allow_patterns=MODEL_FILES, local_files_only=bool(commit))
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} cannot be fetched. Check the name and the network, and for a gated model run `hf auth login`. "
            f"The Hub's client says: {' '.join(str(error).split())}"
        ) from None


def open_model(name: str, commit: str | None = None) -> Model:
    """A folder, or `hf:ORG/NAME`, which is fetched into the Hub's cache. A `commit` is one that is there already."""
    if name.startswith(HUB_PREFIX):
        return Model(name, _download(name, commit))
    if not Path(name).is_dir():
        raise InputError(f"there is no folder '{name}'. Give a model's folder, or hf:ORG/NAME for one on the Hub.")
    return Model(name, Path(name))
