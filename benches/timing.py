"""Timing for the benchmarks."""

import time
from collections.abc import Callable

ROUNDS = 3


def best_s(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(ROUNDS))
