"""Statistics of each column of rows that arrive a block at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Scaling = tuple[NDArray[np.float32], NDArray[np.float32]]


class Moments:
    """Each scaling is an offset and a gain, for `(rows - offset) * gain`.

    A column that never varies gets the gain 0: nothing can be learned about it, so whatever it
    holds later must not reach the model.
    """

    def __init__(self) -> None:
        self.count = 0

    def add(self, rows: NDArray[Any]) -> None:
        """Take in (rows, ...) values."""
        if not len(rows):
            return
        if not self.count:
            # Sums are taken around the first row, so that a large mean hides no small variance.
            self.origin = rows[0].astype(np.float64)
            self.sum, self.squares, self.peak = np.zeros((3, *self.origin.shape))
        shifted = rows.astype(np.float64)
        self.peak = np.maximum(self.peak, np.maximum(shifted.max(0), -shifted.min(0)))
        shifted -= self.origin
        self.count += len(rows)
        self.sum += shifted.sum(0)
        self.squares += np.einsum("r...,r...->...", shifted, shifted)

    def standard(self) -> Scaling:
        """To mean 0 and deviation 1."""
        shift = self.sum / self.count
        deviation = np.sqrt(np.maximum(self.squares / self.count - shift**2, 0))
        rounding = 4 * np.finfo(np.float32).eps * self.peak
        return (self.origin + shift).astype(np.float32), _inverse(deviation, rounding)

    def maxabs(self) -> Scaling:
        """Into [-1, 1], with zero left in place."""
        return np.zeros(self.peak.shape, np.float32), _inverse(self.peak, 0.0)


def _inverse(spread: NDArray[np.float64], least: NDArray[np.float64] | float) -> NDArray[Any]:
    varies = spread > np.maximum(least, 1e-30)
    return np.divide(1, spread, out=np.zeros_like(spread), where=varies).astype(np.float32)
