"""What the findings were made from. The Snakefile imports this, so it reads no file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mergelab.pipeline.config import Config
from mergelab.pipeline.inputs import named_inputs, tokenizer_specs
from mergelab.pipeline.plan import Plan
from mergelab.tokenizer.specs import HUB_PREFIX, TIKTOKEN_CHECKSUMS, tokenizer_file

NOT_PATHS = {"topic", "columns", "column", "credit", "member"}


def portable(path: str, config: Config) -> str:
    """A path as any machine could write it: from `{data}`, from the working directory, or else just its end."""
    data = f"{Path(config.data).expanduser()}/"
    if path.startswith(data):
        return f"{{data}}/{path.removeprefix(data)}"
    if not Path(path).is_absolute():
        return path
    if Path(path).is_relative_to(Path.cwd()):
        return str(Path(path).relative_to(Path.cwd()))
    parts = Path(path).parts
    first = next((number for number, part in enumerate(parts) if set(part) & set("{*")), -1)
    return "/".join(["...", *parts[first:]])


def _shareable(value: Any, config: Config, key: str = "") -> Any:
    if isinstance(value, dict):
        verbatim = NOT_PATHS | ({"path"} if value.get("download") else set())
        is_named_by_user = key == "corpora"
        return {
            name: item if name in verbatim and not is_named_by_user else _shareable(item, config, name)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_shareable(item, config, key) for item in value]
    if not isinstance(value, str):
        return value
    if key == "url":  # passwords and signed queries stay private
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", value)
    return portable(value, config)


def resolved_config(config: Config) -> dict[str, Any]:
    """The config with its defaults, less all that says where or in how many jobs the study ran."""
    absent = {name for name, value in config if value is None and name != "split"}
    return _shareable(config.model_dump(mode="json", exclude={"results", "data", "shards", *absent}), config)


def _corpus_names(value: Any) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if key == "corpus" and isinstance(item, str):
            yield item
        yield from _corpus_names(item)


def corpora_read(config: Config) -> list[str]:
    return sorted(set(_corpus_names(config.model_dump(include=set(config.studies)))))


def other_inputs(study: Plan) -> dict[str, str]:
    """Every input that is not part of a corpus: the name to list it under, by its file."""
    config = study.config
    fetched = [spec for spec in tokenizer_specs(config) if spec in TIKTOKEN_CHECKSUMS or spec.startswith(HUB_PREFIX)]
    return {
        **{str(Path(file)): portable(file, config) for file in named_inputs(config)},
        **{tokenizer_file(study, spec): spec for spec in fetched},
    }
