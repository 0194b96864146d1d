"""A job: the function that its rule names and the arguments that its results depend on, and how it is run."""

import inspect
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import Any, NamedTuple, get_origin

from mergelab.errors import InputError
from mergelab.files import write_json
from mergelab.fingerprint import digest_of, reached_by
from mergelab.pipeline.changes import as_plain
from mergelab.pipeline.ledger import Code, JobPlan, Ledger
from mergelab.process import tune_process


@cache
def _libraries(functions: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    return tuple((name, version) for name, version in reached_by(*functions).items() if ":" not in name)


@cache
def _code(functions: tuple[str, ...], libraries: tuple[tuple[str, str], ...]) -> Code:
    parts = reached_by(*functions) | dict(libraries)
    return Code(digest_of(sorted(parts.values())), parts)


class Call(NamedTuple):
    """What one job's script is given."""

    functions: tuple[str, ...]  # the one to call, and then those that it looks up
    arguments: dict[str, Any]
    results: Path
    # As Snakemake's own environment has them. It could not check those of a job's conda environment.
    libraries: tuple[tuple[str, str], ...]

    def plan(self, job: Any) -> JobPlan:
        """`job` has a rule's wildcards, input, output and log, filled in."""
        ledger, arguments = Ledger(self.results), as_plain(self.arguments)
        inputs = {key: list(map(ledger.name_of, _paths(value))) for key, value in job.input.items()}
        code = _code(self.functions, self.libraries)
        recipe = digest_of((code.digest, json.dumps([self.functions, arguments, dict(job.wildcards.items()), inputs])))
        return JobPlan(
            name=str(job.log[0]),
            recipe=recipe,
            inputs=list(map(str, job.input)),
            files=arguments.pop("files", []),
            outputs=list(map(str, job.output)),
            code=code,
            arguments=arguments,
        )


class RuleCall(NamedTuple):
    """A rule's `params.job`. An argument may be a function of the wildcards."""

    function: str
    arguments: Mapping[str, Any]
    results: Path

    def __call__(self, wildcards: Any) -> Call:
        arguments = {name: value(wildcards) if callable(value) else value for name, value in self.arguments.items()}
        functions = (self.function, *arguments.get("looks_up", ()))
        return Call(functions, arguments, self.results, _libraries(functions))


class per_job:
    """Marks a function that looks up a job's settings by its wildcards, so that a rule can name one of them.

    `piece.shard` then stands for `lambda wildcards: piece(wildcards).shard`.
    """

    def __init__(self, look_up: Callable[[Any], Any]) -> None:
        self._look_up = look_up

    def __call__(self, wildcards: Any) -> Any:
        return self._look_up(wildcards)

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda wildcards: getattr(self._look_up(wildcards), name)


def _paths(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _end_with(parent: int) -> None:
    """A job that outlived a killed Snakemake would go on writing beside the next run."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Keep libraries to the job's threads, log to its log file, and end on bad input with a plain message."""
    tune_process(snakemake.threads)
    Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    log = logging.getLogger("mergelab")
    handler = logging.FileHandler(snakemake.log[0], mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.info("started %s", snakemake.rule)
    try:
        yield
    except (InputError, OSError) as error:
        log.error("%s", error)
        sys.exit(f"mergelab: error in {snakemake.rule}: {error}")
    except Exception:
        log.exception("failed")
        raise
    log.info("finished")


def _as_paths(value: str | Sequence[str], annotation: Any) -> Path | list[Path] | None:
    """A list where the function asks for one, and otherwise one path, or None for an input that is absent."""
    paths = list(map(Path, _paths(value)))
    if get_origin(annotation) in (list, Sequence):
        return paths
    if len(paths) > 1:
        raise TypeError(f"a parameter for one path is given {len(paths)}")
    return paths[0] if paths else None


def _arguments(snakemake: Any, signature: inspect.Signature) -> Iterator[tuple[str, Any]]:
    """The value of each of the function's parameters that the rule has a name for."""
    given = snakemake.params.job.arguments
    inputs, outputs = dict(snakemake.input.items()), dict(snakemake.output.items())
    wildcards, resources = dict(snakemake.wildcards.items()), dict(snakemake.resources.items())
    for name, parameter in signature.parameters.items():
        if (name in given) + (name in inputs) + (name in outputs) > 1:
            raise TypeError(f"the rule {snakemake.rule} uses the name '{name}' twice")
        if name in given:
            yield name, given[name]
        elif name in inputs or name in outputs:
            yield name, _as_paths((inputs | outputs)[name], parameter.annotation)
        elif name in wildcards:
            yield name, int(wildcards[name]) if parameter.annotation is int else wildcards[name]
        elif name == "threads":
            yield name, snakemake.threads
        elif name in resources:
            yield name, resources[name]


def run_job(snakemake: Any) -> None:
    """Call the rule's function. What it returns is written as JSON to the output named `result`."""
    call = snakemake.params.job
    with job(snakemake), Ledger(call.results).recording(call.plan(snakemake)):
        function = resolve_name(call.functions[0])
        result = function(**dict(_arguments(snakemake, inspect.signature(function))))
        if "result" in snakemake.output.keys():  # noqa: SIM118 (it is a list with names)
            write_json(snakemake.output.result, result)
