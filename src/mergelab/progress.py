"""Progress on a terminal, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")
QUIET_SECONDS = 3


def with_progress(items: Iterable[Item], work: str, size: Callable[[Any], int] = len) -> Iterator[Item]:
    """Pass `items` on. After a few seconds, show how many bytes they have held."""
    remaining, done = iter(items), 0
    if not sys.stderr.isatty():
        yield from remaining
        return
    quiet_until = time.monotonic() + QUIET_SECONDS
    for item in remaining:
        yield item
        done += size(item)
        if time.monotonic() > quiet_until:
            break
    else:
        return
    from tqdm import tqdm

    with tqdm(desc=work, unit="B", unit_scale=True, initial=done, leave=False) as bar:
        for item in remaining:
            yield item
            bar.update(size(item))
