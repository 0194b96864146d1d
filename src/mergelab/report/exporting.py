"""A table's files, written from its DataFrame."""

from pathlib import Path
from typing import Any

from mergelab.files import write_text
from mergelab.report.parts import Table

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def as_csv(table: Table) -> str:
    """Unrounded. Text that a spreadsheet would run gets an apostrophe in front."""
    frame = table.frame().rename(columns=_as_text)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            frame.isetitem(position, frame.iloc[:, position].map(_as_text))
    return frame.to_csv(index=False, lineterminator="\n")


def as_latex(table: Table) -> str:
    """Rounded as on the page. It needs the package booktabs."""
    from pandas import DataFrame

    table = table.filled()
    rows = [[column.heading for column in table.columns], *table.cells()]
    style = DataFrame(rows).style.hide().hide(axis=1).format(escape="latex")
    alignment = "".join("r" if column.format else "l" for column in table.columns)
    latex = style.to_latex(hrules=True, column_format=alignment).replace("\\midrule\n", "")
    return latex.replace("\\\\\n", "\\\\\n\\midrule\n", 1)  # under the headings, which were escaped as the first row


def save_table(table: Table, folder: Path) -> None:
    write_text(folder / f"{table.name}.csv", "\ufeff" + as_csv(table))  # by which Excel knows UTF-8
    write_text(folder / f"{table.name}.tex", as_latex(table))
