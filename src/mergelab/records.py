"""The base class of everything that goes into findings.json. The schema of that file is generated from these."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from mergelab.files import PathLike, read_json


class Record(BaseModel):
    """Typed results. A field's docstring is its description in the schema.

    A field that earlier releases did not write needs a default, so that their findings still open.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        return cls.model_validate(read_json(path))


class RepeatedLines(Record):
    """How much of one language's held-out text also occurs, line for line, in the training text."""

    lines: int
    share_of_lines: float
    share_of_bytes: float
    largest_topic_share: float = 0
    """The share of that held-out text's bytes in its largest topic, to two decimals."""


HeldoutOverlap = dict[str, dict[str, RepeatedLines]]  # by part, and then by language
