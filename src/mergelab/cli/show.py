"""`mergelab show`."""

import click

from mergelab.errors import InputError


def _visible(piece: str) -> str:
    """Line ends, tabs and other characters that show nothing are written as escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in piece)


@click.command()
@click.argument("tokenizers", metavar="TOKENIZER...", nargs=-1, required=True)
@click.option("--text", required=True, help="The text to split. Special tokens in it are plain text.")
def show(tokenizers: tuple[str, ...], text: str) -> None:
    """Show the pieces and ids into which tokenizers split a text, and what those decode to.

    TOKENIZER is a tokenizer's file or folder, hf:ORG/NAME, or a tiktoken encoding such as o200k_base.
    """
    from mergelab.tokenizer.loading import open_tokenizer

    if text != text.encode(errors="replace").decode():
        raise InputError("--text is not valid UTF-8. Check the encoding of your terminal.")
    blocks = []
    for spec in tokenizers:
        tokenizer = open_tokenizer(spec)
        ids = tokenizer.encode(text)
        decoded = tokenizer.decode(ids)
        lines = [
            f"{spec}: {len(ids):,} {'token' if len(ids) == 1 else 'tokens'}",
            "  pieces   " + " ".join(map(_visible, tokenizer.pieces(text))),
            "  ids      " + " ".join(map(str, ids)),
            "  decoded  " + _visible(decoded) + ("" if decoded == text else "    (differs from the text)"),
        ]
        blocks.append("\n".join(lines))
    click.echo("\n\n".join(blocks))
