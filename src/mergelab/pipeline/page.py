"""Writing report.html, with its figures and tables as files of their own."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from mergelab.files import PathLike, write_text
from mergelab.pipeline.sections import sections_of
from mergelab.report.drawing import save_figure
from mergelab.report.parts import Figure, Splits, Table


def write_report(findings: Mapping[str, Any], template: PathLike, page: PathLike, figures: Path, tables: Path) -> None:
    sections, images = sections_of(findings), {}
    for folder in (figures, tables):
        folder.mkdir(parents=True, exist_ok=True)
    for part in (part for section in sections.values() for part in section.parts):
        if isinstance(part, Figure):
            images[part.name] = base64.b64encode(save_figure(part, figures)).decode()
        elif isinstance(part, Table):
            write_text(tables / f"{part.name}.csv", "\ufeff" + part.as_csv())  # by which Excel knows UTF-8
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    for kind in (Figure, Table, Splits):
        environment.tests[kind.__name__.lower()] = lambda part, kind=kind: isinstance(part, kind)
    provenance = findings["provenance"]
    html = environment.from_string(Path(template).read_text(encoding="utf-8")).render(
        sections=sections,
        images=images,
        provenance=provenance,
        config=json.dumps(provenance["config"], indent=2, ensure_ascii=False),
    )
    write_text(page, html)
