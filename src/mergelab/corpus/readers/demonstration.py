"""Readers for the two formats of the default study's multilingual text."""

import json
import re
from pathlib import Path

from mergelab.corpus.readers.text import read_text

SAMPLE_TEXT = re.compile(r"^sample_text \{$(.*?)^\}", re.MULTILINE | re.DOTALL)
SAMPLE = re.compile(r'^\s*(?:styles|tester|specimen_\d+): "(.*)"$', re.MULTILINE)


def kolibri_messages(languages: list[list[Path]]) -> list[list[tuple[str, str]]]:
    """For each language's files, its interface messages with their components. They are parallel, line for line.

    Templates such as `{count, plural, one {...}}` are not language, and are left out. So is a message that repeats a
    line of an earlier one, which would put the same text in two parts of a split. What one language leaves out, or
    has in another number of lines, all leave out.
    """
    messages = [
        {key: text for path in paths for key, text in json.loads(read_text(path)).items()} for paths in languages
    ]
    seen: list[set[str]] = [set() for _ in languages]
    kept = []
    for key in sorted(set(messages[0]).intersection(*messages)):
        lines = [[line.strip() for line in own[key].split("\n") if line.strip()] for own in messages]
        is_plain = not any("{" in own[key] for own in messages)
        if is_plain and len(set(map(len, lines))) == 1 and all(map(set.isdisjoint, seen, lines)):
            kept.append(key)
            for earlier, new in zip(seen, lines, strict=True):
                earlier.update(new)
    return [[(key.partition(".")[0], own[key]) for key in kept] for own in messages]


def gflanguages_samples(path: Path) -> str:
    """The samples of running text in a language's `sample_text`."""
    samples = (sample for block in SAMPLE_TEXT.findall(read_text(path)) for sample in SAMPLE.findall(block))
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], "\n".join(samples))
