"""The `mergelab` command. Each subcommand imports its libraries only when it runs."""

import sys

import click

from mergelab.cli.adapt import adapt
from mergelab.cli.bound import bound
from mergelab.cli.check import check, gguf
from mergelab.cli.editing import extend, prune
from mergelab.cli.encode import encode
from mergelab.cli.evaluate import evaluate
from mergelab.cli.init import init
from mergelab.cli.show import show
from mergelab.cli.train import train
from mergelab.errors import InputError
from mergelab.process import tune_process


@click.group(commands=[train, extend, prune, adapt, evaluate, bound, show, encode, check, gguf, init])
@click.version_option(package_name="mergelab")
def commands() -> None:
    """Build and study tokenizers. For whole studies, run `snakemake --cores N`."""


def main() -> None:
    tune_process(threads=None)
    try:
        commands()
    except (InputError, OSError) as error:
        sys.exit(f"mergelab: {error}")
