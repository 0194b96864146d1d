"""`mergelab extend` and `mergelab prune`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading
from mergelab.errors import InputError

if TYPE_CHECKING:
    from mergelab.tokenizer.tokenizer import Tokenizer
    from mergelab.trainers.editing.edited import EditedTokenizer, HeldoutTokens

PARAMETERS = (
    click.argument("tokenizer"),
    click.argument("files", nargs=-1, required=True),
    click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write."),
    click.option("--heldout", multiple=True, metavar="FILE", help="Text to measure on. By default, a sample of FILES."),
    click.option("--threads", type=click.IntRange(1), help="By default, all cores."),
)


def _editing_parameters(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in reversed(PARAMETERS):
        command = parameter(command)
    return command


def _checked_base(spec: str, out: Path) -> "Tokenizer":
    """The tokenizer to edit, once it is clear that the result can be saved."""
    from mergelab.tokenizer.folder import check_folder
    from mergelab.trainers.editing.edited import open_base

    base = open_base(spec)
    source = Path(spec.partition("::")[0]).resolve()
    if source.exists() and out.resolve() in (source, source.parent if source.is_file() else None):
        raise InputError(
            f"--out is the folder of the tokenizer to edit, which would be lost. Choose another than {out}."
        )
    check_folder(out)
    return base


def _heldout_lines(heldout: "HeldoutTokens | None") -> list[str]:
    if heldout is None:
        return ["The text is too short to hold any out. To measure the change, give --heldout."]
    direction = "fewer" if heldout.change < 0 else "more"
    lines = [
        f"Held-out text ({heldout.bytes:,} bytes): {heldout.before:,} tokens before and {heldout.after:,} after, "
        f"which is {abs(heldout.change):.1%} {direction}."
    ]
    if heldout.is_sampled:
        lines.append("That text is a sample of FILES, which this measurement left out. For other text, give --heldout.")
    return lines


def _save_and_report(base: "Tokenizer", edited: "EditedTokenizer", out: Path, changes: list[str]) -> None:
    from mergelab.runtimes.support import where_it_runs
    from mergelab.trainers.editing.edited import OLD_IDS_FILE

    edited.save(out)
    lines = [*changes, *_heldout_lines(edited.heldout), f"{out / OLD_IDS_FILE} gives the old ids behind each new id."]
    if model := edited.tokenizer.sentencepiece_model:
        from mergelab.tokenizer.sentencepiece_export import why_no_tokenizer_json

        if reason := why_no_tokenizer_json(model):
            lines.append(f"There is no tokenizer.json, because {reason}. Use tokenizer.model.")
    click.echo("\n".join([*lines, *where_it_runs(edited.tokenizer, out, base=base)]))


@click.command()
@click.option("--add", required=True, type=click.IntRange(1), help="How many tokens to add.")
@click.option("--keep-pattern", is_flag=True, help="Keep the pattern, even if it cuts the text's words at vowel signs.")
@_editing_parameters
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
    """Add tokens to a BPE or Unigram tokenizer, learned from FILES. Every old token keeps its id.

    TOKENIZER is a file, a folder, hf:ORG/NAME or the name of a tiktoken encoding.
    """
    from mergelab.api.applying import learned_and_heldout
    from mergelab.trainers.editing import extending

    base = _checked_base(tokenizer, out)
    streams, measured = learned_and_heldout(files, heldout, reading)
    edited = extending.extend(base, streams, add, keep_pattern, threads, measured)
    added = len(edited.tokenizer) - len(base)
    changes = [f"{out}: {edited.tokenizer.vocab_size:,} tokens, of which {added:,} are new, from id {len(base):,} on."]
    if characters := sum(len(token) == 1 for token in edited.tokenizer.tokens[len(base) :]):
        changes.append(f"{characters:,} of the new tokens are single characters that the tokenizer lacked.")
    if added < add:
        remedy = "Add text, or leave out --keep-pattern" if keep_pattern else "Add text"
        changes.append(f"That is fewer than {add:,}, because the text has no more to give. {remedy}.")
    if note := edited.pattern_note:
        changes.append(f"{note} To keep it, give --keep-pattern." if edited.is_widened else note)
    _save_and_report(base, edited, out, changes)


@click.command()
@click.option("--vocab-size", required=True, type=click.IntRange(1), help="How many tokens to keep, special ones too.")
@_editing_parameters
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
    """Remove the tokens of a BPE, Unigram or WordPiece tokenizer that FILES need least.

    TOKENIZER is a file, a folder, hf:ORG/NAME or the name of a tiktoken encoding.
    """
    from mergelab.api.applying import learned_and_heldout
    from mergelab.trainers.editing import pruning

    base = _checked_base(tokenizer, out)
    streams, measured = learned_and_heldout(files, heldout, reading)
    edited = pruning.prune(base, streams, vocab_size, threads, measured)
    changes = [f"{out}: {vocab_size:,} tokens, after {base.vocab_size - vocab_size:,} were removed."]
    if characters := sum(len(token) == 1 for token in base.ids.keys() - edited.tokenizer.ids.keys()):
        changes.append(f"{characters:,} of those are single characters, which the tokenizer no longer knows.")
    if any(base.ids[text] != edited.tokenizer.ids[text] for text in base.added_tokens):
        changes.append(
            "Special tokens have new ids, which the model's config.json and generation_config.json need too."
        )
    _save_and_report(base, edited, out, changes)
