"""A run's epochs. Which is best, when to stop and when to lower the rate all follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    """The end of one pass over the training clips."""

    train_loss: float
    valid_loss: float
    merit: float | None  # the selected metric, negated if lower is better; None where undefined

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better. The loss breaks ties, which a small validation split has many of."""
        return -math.inf if self.merit is None else self.merit, -self.valid_loss


def best_epoch(history: Sequence[Epoch]) -> int:
    """The first of the best epochs, counted from 0."""
    return max(range(len(history)), key=lambda number: history[number].rank)


def plateaus(history: Sequence[Epoch], length: int) -> int:
    """How often `length` epochs in a row have brought no gain."""
    count = waited = 0
    best = (-math.inf, -math.inf)
    for epoch in history:
        waited = 0 if epoch.rank > best else waited + 1
        best = max(best, epoch.rank)
        if waited == length:
            count, waited = count + 1, 0
    return count
