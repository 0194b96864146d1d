"""The value types and base classes from which each section of the config is built.

Checks that need the rest of the config take it from the validation context, and are skipped without one. So a job
can rebuild its settings from its `params`.
"""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from mergelab.errors import suggestion
from mergelab.languages import language_code
from mergelab.limits import MAX_VOCAB_SIZE

Item = TypeVar("Item")


def _safe_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise ValueError(f"'{name}' becomes a file name, so use up to 100 letters, digits and _ . + - after a letter")
    return name


def _language(written: str, info: ValidationInfo) -> str:
    """All through a config, a code is spelled as it is first written."""
    code = _safe_name(language_code(written))
    return info.context.setdefault("spellings", {}).setdefault(code.lower(), code) if info.context else code


def _known_corpus(name: str, info: ValidationInfo) -> str:
    if info.context and name not in info.context["corpora"]:
        raise ValueError(f"there is no corpus '{name}' under corpora. {suggestion(name, info.context['corpora'])}")
    return name


def expand_path(path: str, info: ValidationInfo) -> str:
    """Fill in `{data}` and a leading `~`."""
    return str(Path(path.replace("{data}", info.context["data"])).expanduser()) if info.context else path


def existing_file(path: str, info: ValidationInfo) -> str:
    path = expand_path(path, info)
    if info.context and not Path(path).is_file():
        raise ValueError(f"there is no file {path} (relative paths start from the working directory)")
    return path


def distinct(items: list[Item]) -> list[Item]:
    for position, item in enumerate(items):
        if item in items[:position]:
            raise ValueError(f"{item} is listed twice")
    return items


Name = Annotated[str, AfterValidator(_safe_name)]
Language = Annotated[str, AfterValidator(_language)]
Languages = Annotated[list[Language], Field(min_length=1), AfterValidator(distinct)]
CorpusName = Annotated[str, AfterValidator(_known_corpus)]
InputPath = Annotated[str, AfterValidator(expand_path)]
InputFile = Annotated[str, AfterValidator(existing_file)]
Positive = Annotated[int, Field(gt=0)]
Seed = Annotated[int, Field(ge=0)]
VocabSize = Annotated[int, Field(gt=0, le=MAX_VOCAB_SIZE)]
Part = Literal["train", "validation", "test"]


class Settings(BaseModel):
    """A mapping in the config. It takes no unknown key."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}")
        return values


class SplitSettings(Settings):
    """How topics are divided. What `train` and `validation` leave is the test split."""

    seed: Seed = 0
    """Seed of the shuffle of topics."""
    train: int | float = 0.6
    """A whole number of topics, or a fraction of them."""
    validation: int | float = 0.2
    """A whole number of topics, or a fraction of them."""
    by: Literal["shuffle", "hash"] = "shuffle"
    """`shuffle` gives each part its exact share. Under `hash` a topic's name alone decides its part, so the shares are
    approximate, but any number of topics can be split, and a new file moves no other topic."""

    @property
    def training_topics(self) -> tuple[str, int, float]:
        """All that decides which topics of a corpus are for training."""
        return self.by, self.seed, self.train

    @model_validator(mode="after")
    def _leaves_a_test_split(self) -> Self:
        if self.train <= 0 or self.validation < 0:
            raise ValueError("train must be above 0, and validation at least 0")
        if self.by == "hash" and max(self.train, self.validation) >= 1:
            raise ValueError("a split by hash takes fractions, not numbers of topics")
        if sum(share for share in (self.train, self.validation) if isinstance(share, float)) >= 1:
            raise ValueError("the fractions leave no test topics. Lower them, or write 'split: none'")
        return self


# None stands for `split: none`: everything is training text.
SplitChoice = Annotated[
    SplitSettings | None,
    BeforeValidator(
        lambda value: None if str(value).lower() == "none" else value,
        json_schema_input_type=SplitSettings | Literal["none"] | None,
    ),
]
