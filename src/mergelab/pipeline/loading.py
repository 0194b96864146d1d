"""Reading config files, and turning what is wrong in them into plain messages."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from mergelab.corpus.readers.text import read_text
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.pipeline.config import Config


class _Loader(yaml.SafeLoader):
    """YAML in which `no`, `on`, `007` and `2020-01-01` are the text they read, and a repeated key is an error."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' is repeated", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false|True|False",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?[0-9]*\.[0-9]+",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


def read_config_file(path: PathLike) -> dict[str, Any]:
    try:
        values = yaml.load(read_text(Path(path)), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {str(error).replace('<unicode string>', str(path))}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold keys and values, such as 'corpora:'.")
    return values


def _merged(base: Any, update: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in update.items()}}
    return update


def _explain(problem: Mapping[str, Any]) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        cause = "this key is required"
    else:
        cause = f"{problem['msg']}, not {problem['input']!r:.80}"
    return f"  {key}: {cause}" if key else f"  {cause}"


def load_config(files: Iterable[PathLike] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """Merge the files in order, then the overrides; check the result and the files it names; fill in the defaults."""
    values: dict[str, Any] = {}
    for layer in [*map(read_config_file, files), overrides or {}]:
        values = _merged(values, layer)
    corpora = values.get("corpora")
    context = {
        "data": str(values.get("data", Config.model_fields["data"].default)),
        "corpora": [str(name) for name in corpora] if isinstance(corpora, Mapping) else [],
    }
    try:
        return Config.model_validate(values, context=context)
    except ValidationError as error:
        raise InputError("\n".join(["the config needs correcting:", *map(_explain, error.errors())])) from None
