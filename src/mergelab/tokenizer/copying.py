"""A study's own copy of a tokenizer that it does not make."""

from pathlib import Path

from mergelab.files import write_bytes, write_json, write_text
from mergelab.tokenizer.fetching import fetch_tokenizer
from mergelab.tokenizer.formats.rank_file import CONFIG_KEY, settings_of
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.specs import split_pattern


def copy_tokenizer(spec: str, file: Path) -> None:
    """Leave a file that `load_tokenizer` opens as the spec's tokenizer. Its name must be `specs.COPY_NAME`."""
    tokenizer = open_tokenizer(spec)
    origin = tokenizer.origin
    config = dict(origin.config) if origin else {}
    if tokenizer.kind == "tiktoken":
        config[CONFIG_KEY] = settings_of(tokenizer)
    write_json(file.with_name("tokenizer_config.json"), config)
    if origin and origin.kind == "tokenizer.json" and not origin.definition:  # vocab.json and merges.txt
        write_text(file, tokenizer.to_json())
    else:
        write_bytes(file, Path(split_pattern(str(fetch_tokenizer(spec)))[0]).read_bytes())
