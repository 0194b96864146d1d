"""`mergelab prune`."""

from pathlib import Path

import click

from mergelab.cli.editing import checked_base, editing_parameters, save_and_report
from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading


@click.command()
@click.option("--vocab-size", required=True, type=click.IntRange(1), help="How many tokens to keep, special ones too.")
@editing_parameters
@reading_options
def prune(
    tokenizer: str,
    files: tuple[str, ...],
    vocab_size: int,
    out: Path,
    heldout: tuple[str, ...],
    threads: int | None,
    reading: Reading,
) -> None:
    """Remove the tokens of a BPE tokenizer that FILES need least. Any text still comes back exactly.

    TOKENIZER is a file, a folder, hf:ORG/NAME or the name of a tiktoken encoding.
    """
    from mergelab.api.applying import learned_and_heldout
    from mergelab.trainers.editing import pruning

    base = checked_base(tokenizer, out)
    streams, measured = learned_and_heldout(files, heldout, reading)
    edited = pruning.prune(base, streams, vocab_size, threads, measured)
    removed = base.vocab_size - vocab_size
    save_and_report(edited, out, [f"{out}: {vocab_size:,} tokens, after {removed:,} were removed."])
