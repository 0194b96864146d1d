"""How a metric is declared: as a field of a findings class, annotated with a `Metric`, above a sentence on its meaning.

The field gives its key and its place in the schema. The tables of the command line and the report list all such fields.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mergelab.records import Record


@dataclass(frozen=True)
class Metric:
    heading: str
    format: str
    compute: Callable[[Any], Any] | None = None  # from the evidence that the class names; else the caller gives it


class MetricRow(NamedTuple):
    name: str
    heading: str
    format: str
    meaning: str
    values: Any  # by language, in a class whose metrics are


class Metrics(Record):
    @classmethod
    def _declared(cls) -> Iterator[tuple[str, Metric]]:
        for name, field in cls.model_fields.items():
            yield from ((name, metric) for metric in field.metadata if isinstance(metric, Metric))

    @classmethod
    def computed(cls, evidence: object) -> dict[str, Any]:
        """The fields that can be computed, as keyword arguments for the class."""
        return {name: metric.compute(evidence) for name, metric in cls._declared() if metric.compute}

    @classmethod
    def computed_by_language(cls, evidence: Mapping[str, object]) -> dict[str, Any]:
        by_language = {lang: cls.computed(each) for lang, each in evidence.items()}
        names = next(iter(by_language.values()))
        return {name: {lang: values[name] for lang, values in by_language.items()} for name in names}

    def rows(self) -> list[MetricRow]:
        """The declared metrics that have a value, in order."""
        fields = type(self).model_fields
        return [
            MetricRow(name, metric.heading, metric.format, " ".join(str(fields[name].description).split()), value)
            for name, metric in self._declared()
            if (value := getattr(self, name)) not in (None, {})
        ]


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None
