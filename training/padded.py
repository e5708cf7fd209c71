"""One feature of a batch of clips."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from trimodal.features.clip import Rows
from trimodal.training.layout import Layout


class Padded(NamedTuple):
    """Rows of several clips, padded with zeros on the right to the longest of them.

    There is always at least one position. A clip that lacks the feature has none of them real.
    """

    values: Tensor  # (clips, rows, width)
    mask: Tensor  # (clips, rows), true on real rows
    spans: Tensor  # (clips, rows, 2), in seconds or characters


def pad(clips: Sequence[Rows], layout: Layout) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The three arrays of a `Padded`."""
    lengths = np.array([len(rows) for rows in clips])
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    values = np.zeros((*mask.shape, *layout.shape), layout.dtype)
    spans = np.zeros((*mask.shape, 2), np.float32)
    for place, rows in enumerate(clips):
        if length := len(rows):
            values[place, :length], spans[place, :length] = rows.values, rows.spans
    return values, mask, spans
