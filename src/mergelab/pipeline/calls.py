"""What a rule runs: a function of the package, and the arguments that its results depend on."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.fingerprint import digest_of, logic_fingerprint
from mergelab.pipeline.ledger import JobPlan, Ledger


class Call(NamedTuple):
    """What one job's script is given."""

    function: str
    arguments: dict[str, Any]
    results: Path

    def plan(self, job: Any) -> JobPlan:
        """`job` has a rule's wildcards, input, output and log, filled in."""
        ledger = Ledger(self.results)
        inputs = {key: list(map(ledger.name_of, _paths(value))) for key, value in job.input.items()}
        described = [self.function, self.arguments, dict(job.wildcards.items()), inputs]
        recipe = digest_of((logic_fingerprint(self.function), json.dumps(described, default=_describe)))
        files = list(map(str, self.arguments.get("files", ())))
        return JobPlan(str(job.log[0]), recipe, list(map(str, job.input)), files, list(map(str, job.output)))


class RuleCall(NamedTuple):
    """A rule's `params.job`. An argument may be a function of the wildcards."""

    function: str
    arguments: Mapping[str, Any]
    results: Path

    def __call__(self, wildcards: Any) -> Call:
        arguments = {name: value(wildcards) if callable(value) else value for name, value in self.arguments.items()}
        return Call(self.function, arguments, self.results)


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


def _describe(value: Any) -> Any:
    """An argument as plain values."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"a job cannot take a {type(value).__name__} as an argument")
