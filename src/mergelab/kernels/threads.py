"""Running kernels on several cores. They release Python's global lock, so threads will do."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from threading import Lock
from typing import Generic, TypeVar

from mergelab.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, checked. None stands for all the cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if isinstance(threads, bool) or not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads is {threads!r}. Give a positive whole number, or leave it out to use every core.")
    return int(threads)


def run_on_threads(work: Callable[[int], None], threads: int) -> None:
    """Call `work` with each thread's number. Number 0 is the caller's own thread, where Ctrl-C arrives."""
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:
        helpers = [pool.submit(work, number) for number in range(1, threads)]
        work(0)
        for helper in helpers:
            helper.result()


def map_in_order(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], most_waiting: int
) -> Iterator[Result]:
    """Unlike `pool.map`, this takes items only as fast as results are taken, so memory stays bounded."""
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(pool.submit(function, item))
        if len(waiting) == most_waiting:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


class SharedIterators(Generic[Item]):
    """The items of many iterators, for many threads.

    A thread keeps to an iterator of its own while there are new ones, and then joins in on those that are unfinished.
    So a hundred files are read at once, and the blocks of a single one still go to every thread.
    """

    def __init__(self, iterators: Iterator[Iterator[Item]]) -> None:
        self.unopened = iterators
        self.unfinished: list[tuple[Iterator[Item], Lock]] = []
        self.lock = Lock()
        self.is_stopped = False

    @contextmanager
    def share(self) -> Iterator[Iterator[Item]]:
        """One thread's items. After an error or Ctrl-C in this block, the other threads get no more."""
        try:
            yield self._items()
        except BaseException:
            self.is_stopped = True
            raise

    def _items(self) -> Iterator[Item]:
        while source := self._choose():
            iterator, reading = source
            while not self.is_stopped:
                with reading:
                    item = next(iterator, None)
                if item is None:
                    break
                yield item
            with self.lock:
                self.unfinished = [other for other in self.unfinished if other is not source]

    def _choose(self) -> tuple[Iterator[Item], Lock] | None:
        with self.lock:
            if self.is_stopped:
                return None
            if (iterator := next(self.unopened, None)) is not None:
                self.unfinished.append((iterator, Lock()))
            elif self.unfinished:
                self.unfinished.append(self.unfinished.pop(0))  # joiners spread over them in turn
            else:
                return None
            return self.unfinished[-1]
