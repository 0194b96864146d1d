"""The measures as a dict, until the fairness study takes the typed ones of measure.py."""

from typing import Any

from mergelab.metrics.measure import measure as typed


def measure(*arguments: Any, **options: Any) -> dict[str, Any]:
    return typed(*arguments, **options).model_dump(mode="json")
