"""The options that say how to read FILES, which every command shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from mergelab.corpus.options import DOCUMENT_KINDS, FORMATS, KEYWORDS, Reading

OPTIONS = (
    click.option("--format", type=click.Choice(FORMATS), help="What the files are. By default their names say."),
    click.option("--documents", type=click.Choice(DOCUMENT_KINDS), default="file", help="What a text file holds."),
    click.option(
        "--text-column", help="The column of text, such as translation.en, or its number if there is no header."
    ),
    click.option("--lang-column", help="The column of languages. By default lang, where there is one."),
    click.option("--topic-column", help="The column of topics, in a table or in the file of --topics."),
    click.option("--topics", type=click.Path(exists=True, dir_okay=False), help="A file with the topic of each line."),
    click.option("--lang", help="The language of all of the files."),
    click.option("--quoted/--unquoted", default=None, help="Whether quotation marks enclose the cells of a TSV file."),
    click.option("--skip-invalid", is_flag=True, help="Skip and count what is not text in UTF-8, such as an image."),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which it takes as the one argument `reading`."""

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = Reading.from_keywords({key: arguments.pop(key) for key in KEYWORDS}, "cli")
        command(reading=reading, **arguments)

    decorated: Callable[..., None] = with_reading
    for option in reversed(OPTIONS):
        decorated = option(decorated)
    return decorated
