"""One feature of a batch of clips."""

from typing import NamedTuple

from torch import Tensor


class Padded(NamedTuple):
    """Rows of several clips, padded with zeros on the right to the longest of them.

    There is always at least one position. A clip that lacks the feature has none of them real.
    """

    values: Tensor  # (clips, rows, width)
    mask: Tensor  # (clips, rows), true on real rows
    spans: Tensor  # (clips, rows, 2), in seconds or characters
