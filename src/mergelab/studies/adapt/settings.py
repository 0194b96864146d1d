"""The `adapt` section of the config."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, RootModel

from mergelab.adapting.options import CONFIG, MODEL_FILES, AdaptOptions
from mergelab.settings import InputPath, Languages, Name, Positive, Seed, SplitSettings, distinct
from mergelab.studies.study import Context, CorpusStudy, SplitCorpus, Study
from mergelab.tokenizer.specs import HUB_PREFIX, checked_spec


class ModelToAdapt(CorpusStudy):
    """A model and its new tokenizer. Its new rows learn from the training split, and are measured on the test split."""

    model: InputPath
    """A causal or masked language model: its folder, `hf:ORG/NAME` or `hf:ORG/NAME@REVISION`."""
    tokenizer: InputPath
    """The tokenizer to give it: one that the config makes, a public one or a path."""
    languages: Languages | None = None
    """The languages to learn from and to measure. By default, all in the corpus."""
    train_tokens: Positive | None = None
    """How many tokens to train on. By default 30 for each new token, at least 20,000, and at most the text twice."""
    measure_bytes: Positive = AdaptOptions.measure_bytes
    """The most of the test split that is measured. Of more, a sample is taken."""
    seed: Seed = 0
    """Seed of the samples and of training."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` takes a GPU where PyTorch finds one, and otherwise the CPU. Only `gpu` asks a cluster for one."""
    checkpoint_seconds: Annotated[int, Field(ge=0)] = 60
    """How often training saves a checkpoint to resume from."""

    @property
    def options(self) -> AdaptOptions:
        return AdaptOptions(self.train_tokens, self.measure_bytes, self.device, self.seed)

    @property
    def gpus(self) -> int:
        return int(self.device == "gpu")

    @property
    def files(self) -> list[str]:
        """Those of the user's own model."""
        if self.model.startswith(HUB_PREFIX):
            return []
        return sorted({str(path) for name in MODEL_FILES for path in Path(self.model).glob(name) if path.is_file()})


class AdaptSettings(RootModel[Annotated[dict[Name, ModelToAdapt], Field(min_length=1)]], Study):
    """Models to give another tokenizer, each by its name. Each is written to `adapt/NAME/`. It needs `[models]`."""

    def inherit_split(self, split: SplitSettings | None) -> None:
        for each in self.root.values():
            each.inherit_split(split)

    def settle(self, context: Context) -> None:
        distinct([name.casefold() for name in self.root])
        for name, each in self.root.items():
            if name.casefold() == "findings.json":
                raise ValueError(f"adapt.{name}: that is the name of the section's findings. Choose another")
            each.tokenizer = context.tokenizer(each.tokenizer, f"adapt.{name}.tokenizer")
            if each.model.startswith(HUB_PREFIX):
                checked_spec(each.model)
            elif not Path(each.model, CONFIG).is_file():
                raise ValueError(
                    f"adapt.{name}.model: there is no {Path(each.model, CONFIG)}. Give a model's folder, or hf:ORG/NAME"
                )

    def texts_read(self) -> list[SplitCorpus]:
        return [text for each in self.root.values() for text in each.texts_read()]

    def tokenizers_used(self) -> list[str]:
        return [each.tokenizer for each in self.root.values()]

    def files_read(self) -> list[str]:
        return [file for each in self.root.values() for file in each.files]
