"""The files of a model, and how it is adapted. Settings import this module, so it must stay light."""

import math
from dataclasses import dataclass

from mergelab.errors import InputError, suggestion
from mergelab.tokenizer.folder import TOKENIZER_FILES
from mergelab.trainers.options import whole_number

CONFIG, GENERATION_CONFIG = "config.json", "generation_config.json"
WEIGHTS, WEIGHTS_INDEX = "model.safetensors", "model.safetensors.index.json"
# What belongs to a model and not to its vocabulary: licences, and the files of processors and sentence-transformers.
COPIED_FILES = (
    "LICEN[CS]E*",
    "NOTICE*",
    "USE_POLICY*",
    "*processor_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "[0-9]_*/config.json",
    "[0-9]_*/model.safetensors",
)
MODEL_FILES = [CONFIG, GENERATION_CONFIG, "model*.safetensors", WEIGHTS_INDEX, *COPIED_FILES, *TOKENIZER_FILES]

DEVICES = ("auto", "cpu", "gpu")
TOKENS_PER_NEW_TOKEN, FEWEST_DEFAULT_TOKENS, MOST_DEFAULT_PASSES = 30, 20_000, 2


@dataclass(frozen=True)
class AdaptOptions:
    train_tokens: int | None = None
    measure_bytes: int = 20_000  # the most of each text that is measured
    device: str = "auto"
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        lower_bounds = {"measure_bytes": 1, "seed": 0}
        lower_bounds |= {name: 1 for name in ("train_tokens", "threads") if getattr(self, name) is not None}
        for name, least in lower_bounds.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        if self.device not in DEVICES:
            raise InputError(f"there is no device {self.device!r}. {suggestion(str(self.device), DEVICES)}")

    def tokens_for(self, new_tokens: int, text_tokens: float = math.inf) -> int:
        """How many tokens to train on, of a text that has `text_tokens`."""
        wanted = max(TOKENS_PER_NEW_TOKEN * new_tokens, FEWEST_DEFAULT_TOKENS)
        return self.train_tokens or int(min(wanted, MOST_DEFAULT_PASSES * text_tokens))
