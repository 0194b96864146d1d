"""The figures of `mergelab evaluate` as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from mergelab.metrics.catalogue import MOST_LOST_TO_RANK

# Each row's heading, its key in a block or in the block's fidelity, and its format.
ROWS = (
    ("tokens", "tokens", ",d"),
    ("units", "units", ",d"),
    ("bytes a token", "bytes_per_token", ".2f"),
    ("characters a token", "characters_per_token", ".2f"),
    ("relative tokens", "relative_tokens", ".3f"),
    ("vocabulary use", "vocabulary_use", ".2%"),
    ("Renyi efficiency", "renyi_efficiency", ".3f"),
    ("byte fallback", "byte_fallback_share", ".2%"),
    ("cuts inside graphemes", "inside_grapheme_share", ".2%"),
    ("exact lines", "exact_line_share", ".2%"),
    ("unknown tokens", "unknown_share", ".3%"),
    ("visible text changed", "changed_share", ".3%"),
    ("visible text lost", "lost_share", ".3%"),
)
LANGUAGES_ACROSS = 6


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in rows]


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _range(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.4f}-{bounds[1]:.4f}"


def _figures(block: Mapping[str, Any], languages: Sequence[str]) -> list[str]:
    figures = {**block, **block["fidelity"]}
    rows = [["", *languages], ["fertility", *(f"{block['fertility'][lang]:.4f}" for lang in languages)]]
    if block["intervals"]:
        rows.append(["  95% interval", *(_range(block["intervals"]["fertility"][lang]) for lang in languages)])
    for heading, key, form in ROWS:
        if figures[key]:
            rows.append([heading, *(_number(figures[key][lang], form) for lang in languages)])
    return [*_aligned(rows), ""]


def _summary(block: Mapping[str, Any]) -> list[str]:
    interval = f" ({_range(block['intervals']['spread'])})" if block["intervals"] else ""
    lines = [
        f"spread {block['spread']:.4f}{interval}, score {_number(block['score'], '.1f')}, "
        f"mean {block['mean']:.4f}, worst {block['worst']:.4f}, Gini {block['gini']:.4f}"
    ]
    if block["reference"]:
        lines.append(f"The text is parallel. Relative tokens are against {block['reference']}.")
    if (fidelity := block["fidelity"])["marked"]:
        verdict = "" if fidelity["ranked"] else f" That is over {MOST_LOST_TO_RANK:.1%}, so a study would not rank it."
        lines.append(f"This tokenizer loses up to {fidelity['worst_lost_share']:.3%} of the visible text.{verdict}")
    return [*lines, ""]


def _efficiency(table: Mapping[str, Any]) -> list[str]:
    rows = [["tokens a word", "rank", "mean", "least", "most", "words"]]
    examples = [""]
    for rank, lang in enumerate(table["ranking"], 1):
        row = table["languages"][lang]
        rows.append([lang, str(rank), f"{row['mean']:.2f}", *(f"{row[key]:,}" for key in ("least", "most", "words"))])
        examples.append("  ".join("|".join(example["pieces"]) for example in row["examples"]))
    lines = [f"{line}  {example}".rstrip() for line, example in zip(_aligned(rows), examples, strict=True)]
    return lines + [f"{lang}: no data" for lang in table["no_data"]]


def as_text(name: str, figures: Mapping[str, Any]) -> str:
    table, languages = figures["efficiency"], list(figures["fertility"])
    scripts = ", ".join(f"{count:,} {script}" for script, count in table["vocabulary_by_script"].items())
    lines = [f"{name}: {figures['vocab']:,} tokens ({scripts})", ""]
    for start in range(0, len(languages), LANGUAGES_ACROSS):
        lines += _figures(figures, languages[start : start + LANGUAGES_ACROSS])
    return "\n".join(lines + _summary(figures) + _efficiency(table))
