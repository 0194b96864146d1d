"""Sharing out a stream of work, with its results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def map_in_order(
    pool: Executor, function: Callable[[Piece], Result], pieces: Iterable[Piece], most_waiting: int
) -> Iterator[Result]:
    """Unlike `pool.map`, this takes pieces only as fast as results are taken, so memory stays bounded."""
    waiting: deque[Future[Result]] = deque()
    for piece in pieces:
        waiting.append(pool.submit(function, piece))
        if len(waiting) == most_waiting:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
