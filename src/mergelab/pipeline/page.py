"""Writing report.html, with its figures and tables as files of their own."""

import base64
import json
from pathlib import Path

import jinja2

from mergelab.files import replacing, write_text
from mergelab.pipeline.finished import read_findings
from mergelab.report.drawing import save_figure
from mergelab.report.exporting import save_table
from mergelab.report.parts import LONGEST_LINE, Figure, Splits, Table

TABLE_WIDTHS = {"screen": 132, "paper": 102}  # in characters


def write_report(findings: Path, template: str, page: Path) -> None:
    study, images = read_findings(findings), {}
    with replacing(page.parent / "report") as folder:
        for part in (part for section in study.sections.values() for part in section.parts):
            if isinstance(part, Figure):
                images[part.name] = base64.b64encode(save_figure(part, folder / "figures")).decode()
            elif isinstance(part, Table):
                save_table(part, folder / "tables")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    for kind in (Figure, Table, Splits):
        environment.tests[kind.__name__.lower()] = lambda part, kind=kind: isinstance(part, kind)
    recommendations = (section.recommendation for section in reversed(study.sections.values()))
    html = environment.from_string(Path(template).read_text(encoding="utf-8")).render(
        sections=study.sections,
        recommendation=next(filter(None, recommendations), None),
        note=study.provenance.config.get("note"),
        images=images,
        table_widths=TABLE_WIDTHS,
        longest_line=LONGEST_LINE,
        provenance=study.provenance,
        config=json.dumps(study.provenance.config, indent=2, ensure_ascii=False),
    )
    write_text(page, html)
