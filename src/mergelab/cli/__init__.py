"""The `mergelab` command. Each subcommand imports its libraries only when it runs."""

import sys

import click

from mergelab.cli.evaluate import evaluate
from mergelab.cli.train import train
from mergelab.errors import InputError


@click.group(commands=[evaluate, train])
@click.version_option(package_name="mergelab")
def commands() -> None:
    """Build and study tokenizers. For whole studies, run `snakemake --cores N`."""


def main() -> None:
    try:
        commands()
    except (InputError, OSError) as error:
        sys.exit(f"mergelab: {error}")
