"""`mergelab extend`."""

from pathlib import Path

import click

from mergelab.cli.editing import checked_base, editing_parameters, save_and_report
from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading


@click.command()
@click.option("--add", required=True, type=click.IntRange(1), help="How many tokens to add.")
@click.option("--keep-pattern", is_flag=True, help="Keep the pattern, even if it cuts the text's words at vowel signs.")
@editing_parameters
@reading_options
def extend(
    tokenizer: str,
    files: tuple[str, ...],
    add: int,
    keep_pattern: bool,
    out: Path,
    heldout: tuple[str, ...],
    threads: int | None,
    reading: Reading,
) -> None:
    """Add tokens to a BPE tokenizer, learned from FILES. Every old token keeps its id.

    TOKENIZER is a file, a folder, hf:ORG/NAME or the name of a tiktoken encoding.
    """
    from mergelab.api.applying import learned_and_heldout
    from mergelab.trainers.editing import extending

    base = checked_base(tokenizer, out)
    streams, measured = learned_and_heldout(files, heldout, reading)
    edited = extending.extend(base, streams, add, keep_pattern, threads, measured)
    added = len(edited.tokenizer) - len(base)
    changes = [f"{out}: {edited.tokenizer.vocab_size:,} tokens, of which {added:,} are new, from id {len(base):,} on."]
    if characters := sum(len(token) == 1 for token in edited.tokenizer.tokens[len(base) :]):
        changes.append(f"{characters:,} of the new tokens are single characters that the tokenizer lacked.")
    if added < add:
        remedy = "Add text, or leave out --keep-pattern" if keep_pattern else "Add text"
        changes.append(f"That is fewer than {add:,}, because no pair of tokens is left to merge. {remedy}.")
    if edited.tokenizer.pre_tokenizer != base.pre_tokenizer:
        changes.append("The pattern was widened to keep the words of this text's scripts whole (see --keep-pattern).")
    save_and_report(edited, out, changes)
