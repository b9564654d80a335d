"""What the sweep and the random kernels share: many checks at once, and their tally."""

import os
import queue
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

from harness.runner import Result, Runner

Item = TypeVar("Item")

#: One process to two cores: lavapipe has threads of its own.
DEFAULT_JOBS = max(1, (os.cpu_count() or 1) // 2)


def check_all(
    check: Callable[[Runner, Item], Result],
    items: Iterable[Item],
    jobs: int,
    validate: bool = False,
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order, from `jobs` air-run processes."""
    idle: queue.SimpleQueue[Runner] = queue.SimpleQueue()

    def on_idle_runner(item: Item) -> tuple[Item, Result]:
        runner = idle.get()
        try:
            return item, check(runner, item)
        finally:
            idle.put(runner)

    with ExitStack() as stack:
        for _ in range(jobs):
            idle.put(stack.enter_context(Runner(validate=validate)))
        pool = stack.enter_context(ThreadPoolExecutor(jobs))
        try:
            yield from pool.map(on_idle_runner, items)
        except KeyboardInterrupt:
            print("Interrupted: the tally is of what was checked until now")


def tally(statuses: Counter[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in statuses.most_common())
