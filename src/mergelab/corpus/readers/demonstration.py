"""Readers for the two formats of the default study's multilingual text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from mergelab.corpus.readers.text import read_text

SAMPLE_TEXT = re.compile(r"^sample_text \{$(.*?)^\}", re.MULTILINE | re.DOTALL)
SAMPLE = re.compile(r'^\s*(?:styles|tester|specimen_\d+): "(.*)"$', re.MULTILINE)


def kolibri_messages(paths: list[Path]) -> Iterator[tuple[str, str]]:
    """Each interface message of one language with its component.

    Templates such as `{count, plural, one {...}}` are not language, and are left out. So is a message that repeats a
    line of an earlier one, which would put the same text in two parts of a split.
    """
    messages: dict[str, str] = {}
    for path in paths:
        messages |= json.loads(read_text(path))
    seen: set[str] = set()
    for key in sorted(messages):
        lines = {line.strip() for line in messages[key].splitlines()} - {""}
        if "{" not in messages[key] and seen.isdisjoint(lines):
            seen |= lines
            yield key.partition(".")[0], messages[key]


def gflanguages_samples(path: Path) -> str:
    """The samples of running text in a language's `sample_text`."""
    samples = (sample for block in SAMPLE_TEXT.findall(read_text(path)) for sample in SAMPLE.findall(block))
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], "\n".join(samples))
