"""`mergelab encode`."""

from pathlib import Path

import click

from mergelab.cli.reading import reading_options
from mergelab.corpus.options import Reading
from mergelab.process import tune_process


@click.command()
@click.argument("tokenizer")
@click.argument("files", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option("--shard-tokens", type=click.IntRange(1), default=1 << 28, help="About how many tokens a shard holds.")
@click.option("--threads", type=click.IntRange(1), help="By default, all cores.")
@reading_options
def encode(
    tokenizer: str, files: tuple[str, ...], out: Path, shard_tokens: int, threads: int | None, reading: Reading
) -> None:
    """Encode FILES into token shards that NumPy can map, to train a model on.

    OUT gets tokens-00000.npy and so on, with the documents' ids end to end. Each document has the tokenizer's begin
    and end tokens, if it has any. offsets-00000.npy says where each starts, and index.json describes the whole.
    """
    tune_process(threads)
    from mergelab.corpus.reading import text_streams
    from mergelab.lm.encoding import encode_streams
    from mergelab.tokenizer.loading import open_tokenizer

    streams = text_streams(files, reading)
    index = encode_streams(open_tokenizer(tokenizer), streams, out, shard_tokens, threads)
    markers = " and ".join(f"{name} {id_}" for name, id_ in [("bos", index.bos), ("eos", index.eos)] if id_ is not None)
    click.echo(f"{out}: {index.tokens:,} tokens as {index.dtype}, from {index.bytes:,} bytes of text")
    click.echo(f"documents: {index.documents:,}, with {markers or 'no begin or end token'}; shards: {index.shards:,}")
