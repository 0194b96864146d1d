"""Write the files that follow from the settings, the findings and the pinned versions. A test holds them up to date."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from mergelab.pipeline.config import STUDIES, Config
from mergelab.pipeline.findings import FORMAT, Provenance, findings_class
from mergelab.records import Record
from mergelab.studies.shared.findings import Recommended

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
        name = field["$ref"].rpartition("/")[2]
        definition = SCHEMA["$defs"][name]
        yield from [("", name)] if "properties" in definition else _nested(definition)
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


def findings_schema() -> dict[str, Any]:
    blocks: dict[str, Any] = {name: (findings_class(name), None) for name in STUDIES}
    blocks = {"recommended": (Recommended | None, None), **blocks}
    whole = create_model("findings.json", __base__=Record, format=Literal[FORMAT], **blocks, provenance=Provenance)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole.model_json_schema()}


def conda_environment(lock_file: str, for_gpu: bool = False) -> str:
    pins = (ROOT / "envs" / lock_file).read_text().splitlines()
    head = f"# The pins of {lock_file}, for `snakemake --sdm conda`.\n"
    if for_gpu:
        pins = [pin.replace("jax==", "jax[cuda13]==") for pin in pins]
        head += "# JAX brings its own CUDA libraries, and needs only NVIDIA's driver on the node.\n"
    head += "channels: [conda-forge]\ndependencies:\n  - python=3.11\n  - pip\n  - pip:\n"
    return head + "".join(f'      - "{pin}"\n' for pin in pins)


def generated_files() -> dict[Path, str]:
    schemas = {"config": SCHEMA, "findings": findings_schema()}
    return {
        ROOT / "docs/config.md": config_reference(),
        ROOT / "envs/pipeline.yaml": conda_environment("pipeline.txt"),
        ROOT / "envs/gpu.yaml": conda_environment("pipeline.txt", for_gpu=True),
        ROOT / "envs/models.yaml": conda_environment("models.txt"),
        **{
            ROOT / f"workflow/schemas/{name}.schema.json": json.dumps(schema, indent=1, ensure_ascii=False) + "\n"
            for name, schema in schemas.items()
        },
    }


if __name__ == "__main__":
    for file, text in generated_files().items():
        file.write_text(text, encoding="utf-8")
