"""Reading AJIMEE-Bench's items and AzooKey's export of candidates."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from mergelab.corpus.readers.text import read_text
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.studies.ime.benchmark import Case

Text = Annotated[str, Field(min_length=1)]
Answers = Annotated[list[Text], Field(min_length=1)]


class _Item(BaseModel):
    index: str | int | None = None
    context_text: str | None = None
    input: Text
    expected_output: Answers


class _Output(BaseModel):
    text: str


class _Converted(BaseModel):
    query: Text
    left_context: str | None = None
    answers: Answers
    outputs: list[_Output]


class _Export(BaseModel):
    items: Annotated[list[_Converted], Field(min_length=1)]


def _read(path: PathLike, shape: Any, expected: str) -> Any:
    try:
        return TypeAdapter(shape).validate_json(read_text(Path(path)))
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f", item {part + 1}" if isinstance(part, int) else f", '{part}'" for part in problem["loc"])
        raise InputError(f"{path}{place}: {problem['msg']}. It must hold {expected}.") from None


def distinct_candidates(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def read_items(path: PathLike) -> list[Case]:
    """Cases without candidates. An id is the item's `index`, or else its position from 1."""
    shape = Annotated[list[_Item], Field(min_length=1)]
    return [
        Case(
            str(number if item.index is None else item.index),
            item.context_text or "",
            item.input,
            item.expected_output,
            [],
        )
        for number, item in enumerate(_read(path, shape, "a JSON list with context_text, input and expected_output"), 1)
    ]


def read_export(path: PathLike) -> list[Case]:
    """The candidates keep the file's order, whatever their scores."""
    export = _read(path, _Export, "JSON 'items' with query, left_context, answers and outputs")
    return [
        Case(
            str(number),
            item.left_context or "",
            item.query,
            item.answers,
            distinct_candidates([o.text for o in item.outputs]),
        )
        for number, item in enumerate(export.items, 1)
    ]


def with_exported_candidates(cases: list[Case], export: PathLike) -> list[Case]:
    """Give each case the candidates that the export has for its context and reading."""
    candidates = {(case.context, case.reading): case.candidates for case in read_export(export)}
    for case in cases:
        if (case.context, case.reading) not in candidates:
            raise InputError(
                f"{export} has no entry with the query and left_context of item {case.id} ({case.reading[:30]}). "
                "Export candidates for the same items."
            )
    return [case._replace(candidates=candidates[case.context, case.reading]) for case in cases]
