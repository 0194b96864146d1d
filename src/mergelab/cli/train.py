"""`mergelab train`."""

import json
from pathlib import Path
from typing import Any

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading
from mergelab.counting.patterns import ALPHABETS, DEFAULT_DESIGN, DESIGNS, NORMALIZATIONS
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.methods import METHODS
from mergelab.trainers.options import TrainingOptions

Positive = click.IntRange(1)


def _weights(context: click.Context, option: click.Parameter, value: str | None) -> dict[str, float] | str | None:
    if value in (None, "balanced"):
        return value
    try:
        pairs = (pair.split("=") for pair in str(value).replace(",", " ").split())
        return {lang: float(weight) for lang, weight in pairs}
    except ValueError:
        raise click.BadParameter("write it as hi=2,te=3, or as balanced") from None


def _library_options(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, object]:
    options = {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        try:
            options[key] = json.loads(value)
        except ValueError:
            options[key] = value  # plain text, such as unigram
    return options


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option("--method", type=click.Choice([*METHODS, "sentencepiece"]), default="bpe", show_default=True)
@click.option("--vocab-size", type=Positive, default=32000, show_default=True, help="With the special tokens.")
@click.option("--design", type=click.Choice(list(DESIGNS)), help=f"A named pattern. By default {DEFAULT_DESIGN}.")
@click.option("--pattern", metavar="REGEX", help="Your own pattern for cutting text into pre-tokens.")
@click.option("--alphabet", type=click.Choice(ALPHABETS), help="By default, the design's or the method's own.")
@click.option("--normalization", type=click.Choice(NORMALIZATIONS), help="By default, text is left as it is.")
@click.option("--bos", metavar="TEXT", help="The special token that begins a sequence.")
@click.option("--eos", metavar="TEXT", help="The special token that ends a sequence.")
@click.option("--pad", metavar="TEXT", help="The special token that pads a sequence.")
@click.option("--special-token", "extra", metavar="TEXT", multiple=True, help="A further one. Repeat it for more.")
@click.option("--weights", callback=_weights, help="How often languages count, as in hi=2,te=3. Or balanced.")
@click.option("--validation", metavar="FILE", multiple=True, help="Held-out text, on which balanced is chosen.")
@click.option("--min-frequency", type=click.IntRange(0), default=1, show_default=True, help="Merge no rarer pair.")
@click.option("--limit-alphabet", type=Positive, help="In an alphabet of characters, the most to keep.")
@click.option("--transition", default=TrainingOptions.transition, help="superword: the share learned within words.")
@click.option("--max-words", type=Positive, default=TrainingOptions.max_words, help="superword: the most in a token.")
@click.option("--sample-bytes", type=Positive, default=TrainingOptions.sample_bytes, help="superword: its sample.")
@click.option(
    "--sentencepiece",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_library_options,
    help="An option of that method, such as model_type=unigram.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of any sample.")
@click.option("--threads", type=Positive, help="By default, all cores.")
@reading_options
def train(files: tuple[str, ...], out: Path, reading: Reading, **given: Any) -> None:
    """Train a tokenizer on FILES, and write its files into OUT.

    FILES are text files, tables, archives, folders, patterns such as 'text/{lang}.txt', or - for standard input.
    """
    from mergelab.api.training import FileTraining
    from mergelab.runtimes.support import where_it_runs
    from mergelab.tokenizer.folder import check_folder

    check_folder(out)
    special_tokens = SpecialTokens(*(given.pop(role) for role in ("bos", "eos", "pad", "extra")))
    names = [name for name in TrainingOptions.__dataclass_fields__ if name in given]
    options = TrainingOptions(special_tokens=special_tokens, **{name: given.pop(name) for name in names})
    tokenizer, shortfall, balancing = FileTraining(files, reading, options, **given).run()
    tokenizer.save(out)
    main_file = out / ("tokenizer.model" if tokenizer.kind == "sentencepiece" else "tokenizer.json")
    click.echo(f"{main_file}: {len(tokenizer):,} tokens")
    if balancing:
        click.echo(balancing.summary)
    if shortfall:
        click.echo(shortfall)
    click.echo("\n".join(where_it_runs(tokenizer, out, given["method"])))
