"""Write the files that follow from the settings classes and the pinned versions. A test holds them up to date."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mergelab.pipeline.config import Config

ROOT = Path(__file__).parents[1]
SCHEMA = Config.model_json_schema()
INTRODUCTION = """# Config reference

A study is one YAML file: `config.yaml` in the working directory, or the one that `--configfile` names. It inherits
nothing from the default study. `--config KEY=VALUE` overrides a key. The whole config and the existence of its inputs
are checked before any job starts.

- A section that is absent is not run. An unknown or repeated key is an error.
- Relative paths start from the working directory. `{data}` stands for the folder in `data`.
- `no`, `on`, `nan` and `007` are read as text, so languages and topics need no quotation marks.
- Editors can complete keys from `workflow/schemas/config.schema.json`.
"""


def _nested(field: Any) -> Iterator[tuple[str, str]]:
    """The classes inside a field, each with what follows the field's name in its path."""
    if "$ref" in field:
        yield "", field["$ref"].rpartition("/")[2]
    for option in field.get("anyOf", []):
        yield from _nested(option)
    for key, step in (("items", "[]"), ("additionalProperties", ".NAME")):
        if isinstance(field.get(key), dict):
            yield from ((step + path, name) for path, name in _nested(field[key]))


def sections(definition: Any = SCHEMA, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each mapping in the config, by its path."""
    yield path, definition
    for key, field in definition["properties"].items():
        for step, name in _nested(field):
            yield from sections(SCHEMA["$defs"][name], f"{path}.{key}{step}".lstrip("."))


def _row(key: str, field: Any, is_required: bool) -> str:
    inner = [SCHEMA["$defs"][name]["description"] for _, name in _nested(field)]
    meaning = " ".join(field.get("description", "".join(inner)).split())
    choices = [f"`{value}`" for option in field.get("anyOf", [field]) for value in option.get("enum", [])]
    value = field.get("default")
    default = "required" if is_required else "" if inner or value in (None, [], {}) else f"`{json.dumps(value)}`"
    meaning += f" One of {', '.join(choices)}." if choices else ""
    return f"| `{key}` | {default} | {meaning} |"


def config_reference() -> str:
    lines, homes = [INTRODUCTION], {}
    for path, definition in sections():
        if path.endswith(".split"):
            continue
        lines.append(f"## `{path}`\n" if path else "## Top level\n")
        if homes.setdefault(definition["title"], path) != path:
            lines.append(f"The keys of `{homes[definition['title']]}`.\n")
            continue
        fields = definition["properties"]
        if path == "ime.sentencepiece":
            shared = SCHEMA["$defs"]["SentencePieceSettings"]["properties"]
            fields = {key: field for key, field in fields.items() if field != shared[key]}
        lines += [" ".join(definition["description"].split()), "", "| key | default | meaning |", "|---|---|---|"]
        lines += [*(_row(key, field, key in definition.get("required", ())) for key, field in fields.items()), ""]
    return "\n".join(lines)


def conda_environment() -> str:
    pins = (ROOT / "envs" / "pipeline.txt").read_text().splitlines()
    head = "# The pins of pipeline.txt, for `snakemake --sdm conda`.\nchannels: [conda-forge]\n"
    return head + "dependencies:\n  - python=3.11\n  - pip\n  - pip:\n" + "".join(f'      - "{pin}"\n' for pin in pins)


def generated_files() -> dict[Path, str]:
    return {
        ROOT / "docs" / "config.md": config_reference(),
        ROOT / "envs" / "pipeline.yaml": conda_environment(),
        ROOT / "workflow" / "schemas" / "config.schema.json": json.dumps(SCHEMA, indent=1, ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    for file, text in generated_files().items():
        file.write_text(text, encoding="utf-8")
