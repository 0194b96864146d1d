"""A table as CSV and as LaTeX."""

import re
from functools import partial
from pathlib import Path
from textwrap import wrap
from typing import Any

from mergelab.files import write_text
from mergelab.report.parts import LONGEST_LINE, NO_VALUE, Column, Table

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX_WIDTH = 78  # characters of 8 pt in the 345 pt of the article class, which is the narrowest that A4 gets
LATEX_NUMBERS_WIDTH = 34  # what the columns that name the rows leave for an estimate and its interval
LATEX_LINES = 45  # of one tabular, which cannot break across pages
NO_LATEX_LETTER = re.compile("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, these two would be read as options
        "*": "{*}",
    }
)


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def as_csv(table: Table) -> str:
    """Unrounded, with units in the headings. Text that a spreadsheet would run gets an apostrophe in front."""
    frame = table.frame(with_units=True).rename(columns=_as_text)
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            frame.isetitem(position, frame.iloc[:, position].map(_as_text))
    return frame.to_csv(index=False, lineterminator="\n")


def _in_latex_letters(text: str) -> str:
    """pdfLaTeX stops at a letter that its fonts lack, so such a letter is given by its code."""
    return NO_LATEX_LETTER.sub(lambda letter: f" U+{ord(letter[0]):04X} ", text).strip()


def _latex_cell(text: str, column: Column, width: int, is_heading: bool) -> str:
    """Text of more than `width` characters is stacked in lines."""
    if text == NO_VALUE:
        return "--"
    if column.format and not is_heading:
        return text.translate(LATEX_ESCAPES).replace("-", "$-$")
    lines = [line.translate(LATEX_ESCAPES) for line in wrap(text, width)]
    if len(lines) < 2:
        return "".join(lines)
    options = "[b]" if is_heading else "[t]"
    options += "{@{}r@{}}" if column.format else "{@{}l@{}}"
    return r"\begin{tabular}" + options + r"\\ ".join(lines) + r"\end{tabular}"


def _tabular(columns: list[Column], widths: list[int], rows: list[list[str]]) -> str:
    def line(cells: list[str], is_heading: bool = False) -> str:
        return " & ".join(map(partial(_latex_cell, is_heading=is_heading), cells, columns, widths)) + r" \\"

    alignment = "".join("r" if column.format else "l" for column in columns)
    headings = line([column.heading for column in columns], is_heading=True)
    start = [r"\begin{tabular}{@{}" + alignment + "@{}}", r"\toprule", headings, r"\midrule"]
    return "\n".join([*start, *map(line, rows), r"\bottomrule", r"\end{tabular}"])


def as_latex(table: Table) -> str:
    """Rounded as on the page, in as many tabulars as it takes to fit A4. It needs the package booktabs."""
    table = table.filled()
    if not table.columns:
        return ""
    table = table._replace(
        columns=[column._replace(heading=_in_latex_letters(column.heading)) for column in table.columns],
        rows=[[_in_latex_letters(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows],
    )
    longest_line = min((LATEX_WIDTH - LATEX_NUMBERS_WIDTH) // table.naming_columns() - 2, LONGEST_LINE)
    every_width, cells, tabulars = table.column_widths(longest_line), table.cells(), []
    for group in table.column_groups(LATEX_WIDTH, longest_line):
        columns, widths = [table.columns[i] for i in group], [every_width[i] for i in group]
        rows = [[row[i] for i in group] for row in cells]
        most_lines = max(len(wrap(row[i], every_width[i])) or 1 for row in cells for i in group)
        step = max(LATEX_LINES // most_lines, 1)
        tabulars += [_tabular(columns, widths, rows[start : start + step]) for start in range(0, len(rows), step)]
    style = r"\fontsize{8}{10}\selectfont\setlength{\tabcolsep}{4pt}\setlength{\parindent}{0pt}"
    return "{" + style + "\n" + "\n\\par\\bigskip\n".join(tabulars) + "\n\\par}\n"


def save_table(table: Table, folder: Path) -> None:
    write_text(folder / f"{table.name}.csv", "\ufeff" + as_csv(table))  # by which Excel knows UTF-8
    write_text(folder / f"{table.name}.tex", as_latex(table))
