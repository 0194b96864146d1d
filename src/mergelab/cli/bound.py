"""`mergelab bound`."""

from typing import Any

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading
from mergelab.counting.patterns import DEFAULT_DESIGN, DESIGNS, NORMALIZATIONS


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--vocab-size", required=True, type=click.IntRange(257), help="With the 256 bytes.")
@click.option("--design", type=click.Choice(list(DESIGNS)), help=f"A named pattern. By default {DEFAULT_DESIGN}.")
@click.option("--pattern", metavar="REGEX", help="Your own pattern for cutting text into pre-tokens.")
@click.option("--normalization", type=click.Choice(NORMALIZATIONS), help="By default, text is left as it is.")
@click.option("--against", multiple=True, metavar="TOKENIZER", help="A tokenizer whose gap to give. Repeatable.")
@click.option("--threads", type=click.IntRange(1), help="By default, all cores.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@reading_options
def bound(files: tuple[str, ...], as_json: bool, reading: Reading, **given: Any) -> None:
    """Prove how few tokens FILES can take, under any vocabulary of one size and pattern."""
    from mergelab.api.bounding import bound_files

    result = bound_files(files, reading, **given)
    if as_json:
        click.echo(result.model_dump_json(indent=2))
        return
    click.echo(result.claim)
    if result.by_character:
        click.echo("The text is large, so the proof gives single characters no place. That lowers the bound.")
    for name, each in result.tokenizers.items():
        distance = f"no gap, because {each.reason}" if each.gap is None else f"{each.gap:.2%} over the bound"
        click.echo(f"  {name}: {each.tokens:,} tokens, {distance}")
