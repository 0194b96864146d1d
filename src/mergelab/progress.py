"""Progress on a terminal, for work that turns out to be long."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
QUIET_SECONDS = 3


def _bar(work: str) -> Any:
    from tqdm import tqdm

    return tqdm(desc=work, unit="B", unit_scale=True, delay=QUIET_SECONDS, leave=False)


def _counted(items: Iterable[Item], bar: Any, size: Callable[[Any], int]) -> Iterator[Item]:
    for item in items:
        yield item
        with bar.get_lock():
            bar.update(size(item))


def with_progress(items: Iterable[Item], work: str, size: Callable[[Any], int] = len) -> Iterable[Item]:
    """Pass `items` on. After a few seconds, show how many bytes they have held."""
    return _counted(items, _bar(work), size) if sys.stderr.isatty() else items


def streams_with_progress(streams: Sequence[Callable[[], Iterator[Item]]], work: str) -> list[Callable[[], Any]]:
    """The same for streams of text blocks, which several threads read at once."""
    if not sys.stderr.isatty():
        return list(streams)
    bar = _bar(work)

    def shown(stream: Callable[[], Iterator[Item]]) -> Iterator[Item]:
        return _counted(stream(), bar, lambda block: len(block.data))

    return [partial(shown, stream) for stream in streams]
