"""`mergelab adapt`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mergelab.adapting.options import DEVICES, TOKENS_PER_NEW_TOKEN, AdaptOptions
from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading

if TYPE_CHECKING:
    from mergelab.adapting.results import Adaptation


def _table(adaptation: "Adaptation") -> list[str]:
    from mergelab.cli.printing import aligned

    rows = [["text", "bytes", "tokens before", "after", "bits per byte before", "after", "change (95% interval)"]]
    for name, each in adaptation.measurements.items():
        counts = [f"{count:,}" for count in (each.bytes, each.tokens_before, each.tokens_after)]
        bits = [f"{bits:.3f}" if bits else "-" for bits in (each.bits_per_byte_before, each.bits_per_byte_after)]
        rows.append([name, *counts, *bits, each.change.text("+.1%") if each.change else "-"])
    return ["", *aligned(rows)] if adaptation.measurements else []


@click.command()
@click.argument("model")
@click.argument("tokenizer")
@click.argument("files", nargs=-1)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option(
    "--train-tokens",
    type=click.IntRange(1),
    help=f"How many tokens to train on. By default {TOKENS_PER_NEW_TOKEN} for each new token.",
)
@click.option("--heldout", multiple=True, metavar="FILE", help="Text to measure on. By default, a sample of FILES.")
@click.option("--served", multiple=True, metavar="FILE", help="Text that the model already serves, to measure on too.")
@click.option(
    "--measure-bytes",
    type=click.IntRange(1),
    default=AdaptOptions.measure_bytes,
    show_default=True,
    help="The most of each text that is measured.",
)
@click.option("--device", type=click.Choice(DEVICES), default=AdaptOptions.device, help="By default a GPU, if any.")
@click.option("--seed", type=click.IntRange(0), default=AdaptOptions.seed, help="Of the samples and of training.")
@click.option("--threads", type=click.IntRange(1), help="By default, all cores.")
@reading_options
def adapt(
    model: str,
    tokenizer: str,
    files: tuple[str, ...],
    out: Path,
    train_tokens: int | None,
    heldout: tuple[str, ...],
    served: tuple[str, ...],
    measure_bytes: int,
    device: str,
    seed: int,
    threads: int | None,
    reading: Reading,
) -> None:
    """Give MODEL another TOKENIZER, and train the rows of its new tokens on FILES. No other weight changes.

    MODEL is a folder or hf:ORG/NAME. TOKENIZER is an extended, a pruned or a wholly new one. OUT loads in transformers.
    This needs the extra [models].
    """
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # its notes are on the loading that is done here
    from mergelab.api.adapting import adapt_files

    options = AdaptOptions(train_tokens, measure_bytes, device, seed, threads)
    adaptation = adapt_files(model, tokenizer, out, files, heldout, served, reading, options)
    lines = [f"{out}: {model} with the tokenizer {tokenizer}.", *adaptation.summary(), *adaptation.cautions()]
    if adaptation.new_tokens and not adaptation.training and adaptation.kind in ("causal", "masked"):
        lines.append("To train them, give FILES.")
    click.echo("\n".join([*lines, *_table(adaptation)]))
