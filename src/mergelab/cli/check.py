"""`mergelab check` and `mergelab gguf`, which take a tokenizer to the programs that serve it."""

from pathlib import Path

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading


@click.command()
@click.argument("tokenizer")
@click.argument("files", nargs=-1)
@click.option("--python", metavar="PROGRAM", help="The python of another environment, whose libraries to check.")
@click.option("--json", "as_json", is_flag=True, help="Print each runtime's verdict and first difference as JSON.")
@reading_options
def check(tokenizer: str, files: tuple[str, ...], python: str | None, as_json: bool, reading: Reading) -> None:
    """Check that each installed runtime gives a tokenizer's ids. Exits with 1 if one gives others.

    TOKENIZER is a tokenizer's file or folder, a model's folder, hf:ORG/NAME or a tiktoken encoding. FILES are more
    text to compare on. One of them may be a .gguf file, for llama.cpp to load.
    """
    from mergelab.runtimes.checking import check_files, difference_lines

    result = check_files(tokenizer, files, reading, python)
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    else:
        click.echo(f"{tokenizer}, on {result.bytes:,} bytes of text:")
        for name, runtime in result.runtimes.items():
            reason = f": it {runtime.reason}" if runtime.reason else ""
            label = f"{name} {runtime.version}" if runtime.version else name
            click.echo(f"  {label:<22}{runtime.verdict}{reason}")
            for line in difference_lines(runtime.difference) if runtime.difference else []:
                click.echo(f"      {line}")
    click.get_current_context().exit(1 if result.differs else 0)


@click.command()
@click.argument("model", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The .gguf file to write.")
@click.option("--converter", metavar="PATH", help="llama.cpp's convert_hf_to_gguf.py, for other kinds of model.")
def gguf(model: Path, out: Path, converter: str | None) -> None:
    """Write a model as a GGUF file that llama.cpp runs with its tokenizer's ids.

    MODEL is a folder with a model and its tokenizer, such as one that `mergelab adapt` wrote. Llama, Mistral, Qwen 2,
    Qwen 3 and GPT-2 models need no converter.
    """
    from mergelab.runtimes.converting import to_gguf

    written = to_gguf(model, out, converter=converter)
    checked = ", with which the installed llama.cpp gives our ids" if written.is_checked else ""
    click.echo("\n".join([f"{out}: {out.stat().st_size:,} bytes{checked}.", *written.notes]))
