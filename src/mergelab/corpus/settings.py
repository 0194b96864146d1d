"""The `corpora` section of the config."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import find_files
from mergelab.settings import InputFile, InputPath, Language, Settings


class Download(Settings):
    """A file to fetch. Its package is tried first, and then its addresses in order."""

    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]
    """The checksum that the file must have."""
    url: Annotated[list[str], BeforeValidator(lambda url: [url] if isinstance(url, str) else url)] = []
    """An address, or a list of addresses that hold the same file."""
    package: Annotated[str, Field(pattern=r"^\w[\w.-]*==\w[\w.]*$")] | None = None
    """A wheel on your package index, as `name==version`. It is read, never installed."""
    member: str | None = None
    """The file's path inside that wheel, where the checksum is that of one member and not of the wheel."""

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if not (self.url or self.package):
            raise ValueError("give a url or a package")
        return self


ColumnName = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name, str | int)]


class Columns(Settings):
    """Which columns of a table to read. `lang` and `topic` default to columns of those names, where they exist."""

    text: ColumnName = "text"
    """The column of text. A dot reaches into a nested field, as in `translation.en`. A number, from 1, is a
    position in a CSV or TSV file that has no header."""
    lang: ColumnName | None = None
    """The column of language codes."""
    topic: Annotated[list[ColumnName], BeforeValidator(lambda name: name if isinstance(name, list) else [name])] = []
    """The column of topics, or several that name a topic together."""


class TopicsFile(Settings):
    """The topic of each line of parallel text. A bare path stands for a file with one topic on each line."""

    path: InputFile
    """The file."""
    column: ColumnName | None = None
    """Where the file is a table, the column of topics."""


def _as_mapping(languages: Any) -> Any:
    return {code: code for code in languages} if isinstance(languages, list) else languages


class Source(Settings):
    """Files that a corpus is read from."""

    path: InputPath
    """A file, an archive, a folder, or a pattern with `*`, `**`, `{lang}` and `{topic}`. With `download`, a pattern
    over the archive's members, or else the name to read the download under."""
    format: Literal["text", "csv", "tsv", "jsonl", "json", "parquet", "arrow", "kolibri", "gflanguages"] | None = None
    """By default a file's name decides, or else how it starts."""
    lang: Language | None = None
    """The language of all of this source."""
    topic: str | None = None
    """The topic of all of this source."""
    languages: Annotated[dict[Language, Language], BeforeValidator(_as_mapping)] = {}
    """The languages to keep: a list, or a mapping from the source's codes to yours."""
    columns: Columns = Columns()
    quoted: bool | None = None
    """Whether quotation marks in a tab-separated file enclose cells (true) or are text (false)."""
    documents: Literal["file", "lines"] = "file"
    """Whether a text file is one document, or one for each line."""
    topics: Annotated[
        TopicsFile | None, BeforeValidator(lambda topics: {"path": topics} if isinstance(topics, str) else topics)
    ] = None
    skip_invalid: bool = False
    """Whether to skip and count the documents that are not valid UTF-8, the files that are not text, and the JSON
    records that lack the column of text. By default they are refused."""
    download: Download | None = None
    credit: str | None = None
    """Who made the data, and its licence. The findings and the report repeat it."""

    @property
    def reading(self) -> Reading:
        return Reading(
            **self.model_dump(include={"format", "documents", "quoted", "lang", "topic", "languages", "skip_invalid"}),
            text_column=None if self.columns.text == Columns().text else self.columns.text,
            lang_column=self.columns.lang,
            topic_columns=self.columns.topic,
            topics_file=self.topics.path if self.topics else None,
            topics_column=self.topics.column if self.topics else None,
            interface="config",
        )

    @model_validator(mode="after")
    def _matches_files(self, info: ValidationInfo) -> Self:
        if info.context and not self.download:
            find_files(self.path, self.languages)
        return self
