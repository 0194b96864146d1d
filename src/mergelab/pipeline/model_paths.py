"""The texts and language models that a config's studies plan, and what their jobs ask of a cluster."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.files import read_json
from mergelab.lm.plans import ModelPlan, TextPlan, UsesModels
from mergelab.lm.settings import ModelSettings
from mergelab.pipeline.plan import Plan

START_MINUTES = 10  # for loading and compiling


class TextSize(NamedTuple):
    vocab_size: int = 0
    documents: int = 0
    tokens: int = 0
    bytes: int = 0


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint. Without names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


class ModelPaths:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        users = [section for section in plan.config.studies.values() if isinstance(section, UsesModels)]
        self.texts = {text.folder: text for section in users for text in section.text_plans()}
        self.plans = {model.folder: model for section in users for model in section.model_plans()}

    def tokenizer(self, text: TextPlan) -> str:
        return self.plan.path(text.tokenizer_file) if text.tokenizer_file else self.plan.tokenizer(text.tokenizer)

    def tokens(self, plan: ModelPlan, part: str) -> str:
        return self.plan.path(plan.text.index(part))

    def training_inputs(self, plan: ModelPlan) -> dict[str, str | list[str]]:
        return {
            "tokens": self.tokens(plan, "train"),
            "validation": self.tokens(plan, "validation") if plan.watches_validation else [],
            "as_long_as": self.plan.path(plan.as_long_as) if plan.as_long_as else [],
        }

    def environment(self, plan_of: Callable[[Any], ModelPlan]) -> Callable[[Any], str]:
        """For `conda`."""
        cpu, gpu = self.plan.environment, self.plan.gpu_environment
        return lambda wildcards: gpu if plan_of(wildcards).model.device == "gpu" else cpu

    def _size(self, plan: ModelPlan, part: str) -> TextSize:
        """Snakemake asks again once a job's inputs exist."""
        index = self.tokens(plan, part)
        return TextSize(*map(read_json(index).get, TextSize._fields)) if Path(index).exists() else TextSize()

    def _model(self, plan: ModelPlan) -> ModelSettings:
        """With the context that it will train with."""
        size, context_bytes = self._size(plan, "train"), plan.length.context_bytes
        return plan.model.with_context_of(context_bytes, size.tokens, size.bytes) if context_bytes else plan.model

    def resources(self, plan_of: Callable[[Any], ModelPlan], part: str, passes: int = 1) -> dict[str, Any]:
        """For a job that trains on the part `train`, or scores another part `passes` times."""

        def memory_mb(wildcards: Any) -> float:
            model, size = self._model(plan_of(wildcards)), self._size(plan_of(wildcards), part)
            # The tokens are mapped, so they are not counted. Their order takes some bytes for each document and row.
            return model.memory_mb(size.vocab_size) + 100 * (size.documents + size.tokens / model.context) / 2**20

        def minutes(wildcards: Any) -> float:
            plan = plan_of(wildcards)
            model, size = self._model(plan), self._size(plan, part)
            tokens = passes * size.tokens
            if part == "train":
                steps = plan.length.steps or plan.length.max_steps
                tokens = steps * model.batch_size * model.context if steps else (plan.length.epochs or 1) * size.tokens
            return START_MINUTES + model.minutes(size.vocab_size, tokens)

        def gpu(wildcards: Any) -> int:
            return int(plan_of(wildcards).model.device == "gpu")

        return {**self.plan.resources(memory_mb, 0, minutes, 0), "gpu": gpu}
