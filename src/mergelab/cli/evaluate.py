"""`mergelab evaluate`."""

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading
from mergelab.process import tune_process


def _codes(context: click.Context, option: click.Parameter, value: str | None) -> list[str]:
    return list(dict.fromkeys((value or "").replace(",", " ").split()))


@click.command()
@click.argument("tokenizer")
@click.argument("files", nargs=-1, required=True)
@click.option("--against", multiple=True, metavar="TOKENIZER", help="Another tokenizer to set beside it. Repeatable.")
@click.option("--train", multiple=True, metavar="FILE", help="Other text to fit a bigram model on. Repeatable.")
@click.option("--languages", callback=_codes, metavar="CODES", help="The languages to measure, such as en,hi.")
@click.option("--reference", help="The language to set parallel text against. By default en, or else the first.")
@click.option("--sample", type=click.IntRange(1), help="Give tokens a word for this many of the first 5,000 words.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the intervals, sample and examples.")
@click.option("--threads", type=click.IntRange(1), help="By default, all cores.")
@click.option("--details", is_flag=True, help="With --against, give every measure and check after the answer.")
@click.option("--json", "as_json", is_flag=True, help="Print unrounded figures, as findings.json has them.")
@reading_options
def evaluate(
    tokenizer: str,
    files: tuple[str, ...],
    against: tuple[str, ...],
    train: tuple[str, ...],
    languages: list[str],
    reference: str | None,
    sample: int | None,
    seed: int,
    threads: int | None,
    details: bool,
    as_json: bool,
    reading: Reading,
) -> None:
    """Measure a tokenizer on some text, or find out which of several is best.

    TOKENIZER is a tokenizer's file or folder, hf:ORG/NAME, or a tiktoken encoding such as o200k_base. Each of FILES is
    a file, a folder, a pattern such as 'pages/{lang}__{topic}.txt', or - for standard input. Text whose language
    nothing gives goes by the name of its file or pattern.
    """
    tune_process(threads)
    from mergelab.cli.printing import as_text
    from mergelab.metrics.evaluating import evaluate_files

    tokenizers = [tokenizer, *against]
    evaluation = evaluate_files(tokenizers, files, reading, train, languages, reference, sample, seed, threads)
    click.echo(evaluation.to_json() if as_json else as_text(evaluation, details))
