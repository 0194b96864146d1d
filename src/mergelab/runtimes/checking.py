"""Running a tokenizer's files in each installed runtime, and comparing the ids with ours.

The probes are written to a scratch folder. Each runtime encodes them in a process of its own, all at once, and leaves
a file of ids for each. A library is added with an entry in `libraries.LOADERS`.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, Literal, NamedTuple

import numpy as np

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs
from mergelab.corpus.reading import text_streams
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.records import Record
from mergelab.runtimes import libraries
from mergelab.runtimes.libraries import PLAIN_SUFFIX
from mergelab.runtimes.probes import Probe, probes
from mergelab.runtimes.support import LLAMA_CPP, RUNTIMES, Limit, limits
from mergelab.tokenizer.formats.tokenizer_json import mirrored_steps
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.specs import FILE_NAMES, checked_spec, split_pattern
from mergelab.tokenizer.tokenizer import Tokenizer

LLAMA_TOKENIZE = "llama-tokenize"
TOKENS_BEFORE, TOKENS_AFTER = 3, 6  # that are shown around a difference
LLAMA_CPP_PROCESSES = 3
LONGEST_MESSAGE = 200
OVERRULES = "cuts and normalises text as the type of model in config.json does, whatever tokenizer.json says"


class Difference(Record):
    """The first place where a runtime's ids are not ours."""

    source: str
    """The input or the made-up text in which it lies."""
    text: str
    """The text around it, as our ids decode."""
    our_ids: list[int]
    their_ids: list[int]
    our_pieces: list[str]
    their_pieces: list[str]
    """What the runtime's ids stand for in our vocabulary, which is how the model reads them."""
    our_tokens: int
    """In all of the source."""
    their_tokens: int


class RuntimeCheck(Record):
    verdict: Literal["same", "differs", "refuses", "not installed"]
    version: str | None = None
    reason: str | None = None
    """Why it refuses, or what is known of this runtime with such a tokenizer."""
    difference: Difference | None = None


class Check(Record):
    tokenizer: str
    bytes: int
    """Of text compared."""
    runtimes: dict[str, RuntimeCheck]

    @property
    def differs(self) -> bool:
        return any(runtime.verdict == "differs" for runtime in self.runtimes.values())


class Subject(NamedTuple):
    """What is checked, and with what."""

    tokenizer: Tokenizer
    folder: Path
    gguf: Path | None = None  # otherwise llama.cpp is given the vocabulary that `mergelab gguf` would write
    python: str = sys.executable
    beside_model: Tokenizer | None = None  # as transformers reads the folder, if its config.json makes a difference


class Task(NamedTuple):
    """What one runtime is to do: write into the folder `ids` a file for each of those in `texts`."""

    runtime: str
    has_obstacle: bool  # a known one, which explains a failure better than the runtime's own message
    texts: Path
    texts_are_written: Event
    ids: Path


def failure_of(process: CompletedProcess[str], marked_by: str | None = None) -> str:
    """A clause with a failed program's last line, or its first line that matches `marked_by`, if there is one."""
    lines = process.stderr.strip().splitlines()
    if not lines:
        return f"ends with the status {process.returncode}"
    line = next((line for line in lines if marked_by and re.search(marked_by, line)), lines[-1])
    return f"says: {line[:LONGEST_MESSAGE]}" + "..." * (len(line) > LONGEST_MESSAGE)


def run_quietly(command: Sequence[PathLike], go_on: Event | None = None) -> CompletedProcess[str]:
    """Run a program and keep its output. Its standard input ends at once, or when `go_on` is set."""
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True, errors="replace") as process:
        if go_on:
            go_on.wait()
        stdout, stderr = process.communicate()
    return CompletedProcess(command, process.returncode, stdout, stderr)


def _as_transformers_would(tokenizer: Tokenizer, task: Task) -> RuntimeCheck:
    """That a config.json overrules the tokenizer matters too much to pass in silence where transformers is absent."""
    for text in task.texts.glob("*" + PLAIN_SUFFIX):
        tokenizer.encode(text.read_bytes().decode()).astype(np.uint32).tofile(task.ids / text.name)
    return RuntimeCheck(verdict="same", reason=f"is not installed, but {OVERRULES}")


def _run_library(subject: Subject, task: Task) -> RuntimeCheck:
    command: list[PathLike] = [subject.python, libraries.__file__, task.runtime, subject.folder, task.texts, task.ids]
    process = run_quietly(command, task.texts_are_written)
    if process.returncode == libraries.NOT_INSTALLED:
        if task.runtime == "transformers" and subject.beside_model:
            return _as_transformers_would(subject.beside_model, task)
        return RuntimeCheck(verdict="not installed")
    version = process.stdout.partition("\n")[0] or None
    if process.returncode:
        return RuntimeCheck(
            verdict="refuses", version=version, reason=None if task.has_obstacle else failure_of(process)
        )
    return RuntimeCheck(verdict="same", version=version)


def _run_llama_cpp(subject: Subject, task: Task) -> RuntimeCheck:
    if not (program := shutil.which(LLAMA_TOKENIZE)):
        return RuntimeCheck(verdict="not installed")
    task.texts_are_written.wait()
    if not (file := subject.gguf):
        if task.has_obstacle:
            return RuntimeCheck(verdict="refuses")
        if not find_spec("gguf"):
            return RuntimeCheck(verdict="not installed", reason="is there, but needs: pip install 'mergelab[gguf]'")
        from mergelab.runtimes.gguf_vocabulary import write_vocabulary

        write_vocabulary(subject.tokenizer, file := task.ids.with_name("vocabulary.gguf"))

    def failure_on(text: Path) -> str | None:
        # llama.cpp takes some ordinary tokens for special ones by their looks, such as Qwen's `</s>`.
        as_plain_text = ["--no-parse-special"] if text.suffix == PLAIN_SUFFIX else []
        options = ["--ids", "--no-bos", "--no-escape", *as_plain_text]
        process = run_quietly([program, "--model", file, "--file", text, *options])
        if process.returncode:
            return failure_of(process, r"error|what\(\)|ASSERT")
        np.array(json.loads(process.stdout), np.uint32).tofile(task.ids / text.name)
        return None

    with ThreadPoolExecutor(LLAMA_CPP_PROCESSES) as threads:
        failure = next(filter(None, threads.map(failure_on, task.texts.iterdir())), None)
    return RuntimeCheck(verdict="refuses" if failure else "same", reason=failure)


def _pieces(tokenizer: Tokenizer, ids: Iterable[int]) -> list[str]:
    surfaces = (tokenizer.surfaces[number].surface if number < len(tokenizer) else b"?" for number in ids)
    return [surface.decode(errors="backslashreplace").replace(" ", "▁") for surface in surfaces]


def _first_difference(tokenizer: Tokenizer, sources: Mapping[str, str], ours: Path, theirs: Path) -> Difference | None:
    """`sources` has the source of each probe, by the name of its files in the folders `ours` and `theirs`."""
    for name, source in sources.items():
        expected, found = (np.fromfile(folder / name, np.uint32) for folder in (ours, theirs))
        if np.array_equal(expected, found):
            continue
        shorter = min(len(expected), len(found))
        place = int(np.append(expected[:shorter] != found[:shorter], True).argmax())
        our_ids, their_ids = (
            ids[max(place - TOKENS_BEFORE, 0) : place + TOKENS_AFTER].tolist() for ids in (expected, found)
        )
        our_tokens, their_tokens = (
            sum((folder / each).stat().st_size // 4 for each in sources if sources[each] == source)
            for folder in (ours, theirs)
        )
        return Difference(
            source=source,
            text=tokenizer.decode(our_ids),
            our_ids=our_ids,
            their_ids=their_ids,
            our_pieces=_pieces(tokenizer, our_ids),
            their_pieces=_pieces(tokenizer, their_ids),
            our_tokens=our_tokens,
            their_tokens=their_tokens,
        )
    return None


def _write_probes(tokenizer: Tokenizer, probes: Iterable[Probe], texts: Path, ours: Path) -> dict[str, str]:
    """Write each probe's text and our ids for it. Returns the source of each, by the name of its two files."""
    sources = {}
    for number, probe in enumerate(probes):
        file = f"{number}{PLAIN_SUFFIX if probe.ids is None else ''}"
        (texts / file).write_bytes(probe.text.encode())
        np.asarray(tokenizer.encode(probe.text) if probe.ids is None else probe.ids, np.uint32).tofile(ours / file)
        sources[file] = probe.source
    return sources


def compare(subject: Subject, texts: Iterable[Probe], names: Collection[str]) -> tuple[dict[str, RuntimeCheck], int]:
    """The outcome in each of the named runtimes, and the number of bytes compared."""
    known = limits(subject.tokenizer, subject.folder)
    if subject.beside_model:
        known["transformers"] = Limit(OVERRULES, is_obstacle=False)
    sources: dict[str, str] = {}
    texts_are_written = Event()

    def outcome(name: str) -> RuntimeCheck:
        limit = known.get(name)
        task = Task(name, bool(limit and limit.is_obstacle), folders["texts"], texts_are_written, folders[name])
        result = (_run_llama_cpp if name == LLAMA_CPP else _run_library)(subject, task)
        if result.verdict == "same":
            encoded = {file: source for file, source in sources.items() if (task.ids / file).exists()}
            result.difference = _first_difference(subject.tokenizer, encoded, folders["ours"], task.ids)
            result.verdict = "differs" if result.difference else "same"
        if result.verdict != "same" and limit:
            result.reason = result.reason or limit.reason
        return result

    with TemporaryDirectory(prefix="mergelab-check-") as scratch, ThreadPoolExecutor(len(names)) as threads:
        folders = {name: Path(scratch, name) for name in ("texts", "ours", *names)}
        for folder in folders.values():
            folder.mkdir()
        outcomes = threads.map(outcome, names)  # the libraries load while the texts are made
        try:
            sources |= _write_probes(subject.tokenizer, texts, folders["texts"], folders["ours"])
        finally:
            texts_are_written.set()
        size = sum(file.stat().st_size for file in folders["texts"].iterdir())
        return dict(zip(names, outcomes, strict=True)), size


def own_and_overruled(spec: PathLike) -> tuple[Tokenizer, Tokenizer | None]:
    """The tokenizer that its own files describe, and the one that a model's config.json makes of it, if another."""
    beside_model = open_tokenizer(spec)
    steps, origin = (beside_model.pre_tokenizer, beside_model.normalization), beside_model.origin
    if origin and origin.overruled and mirrored_steps({**origin.definition, **origin.overruled}) != steps:
        alone = open_tokenizer(spec, beside_model=False)
        if (alone.pre_tokenizer, alone.normalization) != steps:
            return alone, beside_model
    return beside_model, None


def _folder_of(spec: PathLike, tokenizer: Tokenizer) -> Path | None:
    """The folder in which runtimes would look for the tokenizer, or None if it is a file that they would not find."""
    from mergelab.tokenizer.fetching import fetch_tokenizer

    path, pattern = split_pattern(checked_spec(os.fspath(spec)))
    file = fetch_tokenizer(path)
    is_found = file.name == "tokenizer.tiktoken" if tokenizer.kind == "tiktoken" else file.name in FILE_NAMES
    return file.parent if is_found and not pattern else None


def _checked_gguf(files: Sequence[str]) -> Path | None:
    if not files:
        return None
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are both GGUF files. Check one at a time.")
    if not Path(files[0]).is_file():
        raise InputError(f"there is no file {files[0]}. Check the path.")
    if not shutil.which(LLAMA_TOKENIZE):
        raise InputError(
            f"{files[0]} cannot be checked, because {LLAMA_TOKENIZE} is not on the PATH. Install llama.cpp."
        )
    return Path(files[0])


def check_files(tokenizer: Tokenizer | PathLike, files: Inputs, reading: Reading, python: PathLike | None) -> Check:
    inputs = [str(name) for name in ([files] if isinstance(files, str | os.PathLike) else files)]
    if isinstance(tokenizer, str | os.PathLike) and Path(tokenizer).suffix.lower() == ".gguf":
        raise InputError(f"{tokenizer} is a GGUF file. Name first the tokenizer or the model to compare it with.")
    ggufs = [name for name in inputs if Path(name).suffix.lower() == ".gguf"]
    gguf = _checked_gguf(ggufs)
    if not (interpreter := shutil.which(python or sys.executable)):
        raise InputError(f"there is no program {python}. Give the python of an environment, such as .venv/bin/python.")
    streams = {name: text_streams(name, reading) for name in inputs if name not in ggufs}
    loaded, beside_model = (tokenizer, None) if isinstance(tokenizer, Tokenizer) else own_and_overruled(tokenizer)
    folder = None if isinstance(tokenizer, Tokenizer) else _folder_of(tokenizer, loaded)
    with TemporaryDirectory(prefix="mergelab-check-") as scratch:
        if folder is None:
            loaded.save(folder := Path(scratch))
        subject = Subject(loaded, folder, gguf, interpreter, beside_model)
        runtimes, size = compare(subject, probes(loaded, folder, streams), RUNTIMES)
    return Check(tokenizer=str(tokenizer), bytes=size, runtimes=runtimes)


def check(
    tokenizer: Tokenizer | PathLike, files: Inputs = (), *, python: PathLike | None = None, **reading: Any
) -> Check:
    """Compare each installed runtime's ids with ours. `files` are more text, and may hold a GGUF file for llama.cpp.

    `python` is the interpreter of the environment that holds the libraries, by default this one.
    """
    return check_files(tokenizer, files, Reading.from_keywords(reading), python)


def difference_lines(difference: Difference) -> list[str]:
    def shown(text: str) -> str:
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)

    counts = f"{difference.their_tokens:,} tokens for our {difference.our_tokens:,}"
    return [
        f"first in {difference.source} ({counts}), at: {shown(difference.text)}",
        f"ours    {shown(' '.join(difference.our_pieces))}   {difference.our_ids}",
        f"theirs  {shown(' '.join(difference.their_pieces))}   {difference.their_ids}",
    ]
