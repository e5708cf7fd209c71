"""One comparison, and how its two sides are timed."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """What each side cost. Less is better, in any unit."""

    case: str
    ours: float
    baseline: float
    unit: str = "s"

    @property
    def ratio(self) -> float:
        """Above 1 where we are better."""
        return self.baseline / self.ours


def race(
    case: str, ours: Callable[[], object], baseline: Callable[[], object], rounds: int = 3
) -> Case:
    """Time the two sides in turn, so that both meet the same noise, and keep the medians.

    Warm both up first. On a GPU, each must synchronise before it returns.
    """
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(rounds):
        for side, seconds in zip((ours, baseline), times, strict=True):
            began = time.perf_counter()
            side()
            seconds.append(time.perf_counter() - began)
    return Case(case, *map(statistics.median, times))
