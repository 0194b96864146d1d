"""Drawing figures with matplotlib, to the same bytes each time."""

import warnings
from pathlib import Path

import matplotlib
from matplotlib import figure, rcsetup

from mergelab.files import atomic
from mergelab.report.parts import Figure

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#8c564b", "#7b3294", "#a6a600",
    "#e7298a", "#1b5e20", "#999999",
)  # fmt: skip
UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
STYLE = {
    "svg.fonttype": "none",  # text stays text, so the browser shapes it
    "svg.hashsalt": "mergelab",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.markersize": 4.5,
}


def save_figure(wanted: Figure, folder: Path) -> bytes:
    """Write NAME.svg and NAME.pdf, and return the SVG."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        canvas = figure.Figure(figsize=(5.6, max(3.4, 1 + 0.3 * wanted.rows)), layout="tight")
        axes = canvas.subplots()
        wanted.draw(axes)
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log" and "log scale" not in axis.get_label_text():
                axis.set_label_text(f"{axis.get_label_text()}, log scale")
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.6)
        canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
        canvas.set_layout_engine(None)  # or each format would be drawn twice
        for suffix, metadata in UNDATED.items():
            with atomic(folder / f"{wanted.name}.{suffix}") as partial:
                canvas.savefig(partial, format=suffix, metadata=metadata)
    return (folder / f"{wanted.name}.svg").read_bytes()
