"""What `mergelab extend` and `mergelab prune` share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def editing_parameters(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in reversed(PARAMETERS):
        command = parameter(command)
    return command


def checked_base(spec: str, out: Path) -> "Tokenizer":
    """The tokenizer to edit, once it is clear that the result can be saved."""
    from mergelab.tokenizer.folder import check_folder
    from mergelab.trainers.editing.base import open_base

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


def save_and_report(edited: "EditedTokenizer", out: Path, changes: list[str]) -> None:
    from mergelab.trainers.editing.edited import OLD_IDS_FILE

    edited.save(out)
    lines = [*changes, *_heldout_lines(edited.heldout), f"{out / OLD_IDS_FILE} gives the old ids behind each new id."]
    if model := edited.tokenizer.sentencepiece_model:
        from mergelab.tokenizer.sentencepiece_export import why_no_tokenizer_json

        if reason := why_no_tokenizer_json(model):
            lines.append(f"There is no tokenizer.json, because {reason}. Use tokenizer.model.")
    click.echo("\n".join(lines))
