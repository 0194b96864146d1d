"""`mergelab train`."""

from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option("--design", type=click.Choice(["gpt2", "marks", "metaspace"]), default="gpt2", show_default=True)
@click.option("--vocab-size", type=click.IntRange(1), default=32000, show_default=True)
@click.option("--min-frequency", type=click.IntRange(0), default=1, show_default=True, help="Merge no rarer pair.")
@click.option("--limit-alphabet", type=click.IntRange(1), help="Under metaspace, the most characters to keep.")
@click.option("--documents", type=click.Choice(["file", "lines"]), default="file", help="What a text file holds.")
@click.option("--text-column", default="text", show_default=True, help="The column to read in a table.")
@click.option("--quoted/--unquoted", default=None, help="Whether quotation marks enclose the cells of a TSV file.")
@click.option("--threads", type=click.IntRange(1), help="By default, all cores.")
def train(files: tuple[Path, ...], out: Path, **settings: Any) -> None:
    """Train BPE on text files or tables, and write OUT/tokenizer.json."""
    from mergelab.api import train

    vocabulary = train(files, **settings)
    vocabulary.save(out)
    short = "" if len(vocabulary) == settings["vocab_size"] else " (all that this text supports)"
    click.echo(f"{out / 'tokenizer.json'}: {len(vocabulary):,} tokens{short}")
