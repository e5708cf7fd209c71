"""What a network must know of a feature before it has seen any of its rows."""

import math
from dataclasses import dataclass

import numpy as np

_TYPES = ("float16", "float32", "float64", "uint8", "int8", "int16", "int32", "int64")


@dataclass(frozen=True)
class Layout:
    """The shape and type of one prepared row."""

    shape: tuple[int, ...]
    dtype: str

    def __post_init__(self) -> None:
        if self.dtype not in _TYPES:
            raise ValueError(f"rows have the type {self.dtype!r}; allowed: {', '.join(_TYPES)}")

    @property
    def bytes(self) -> int:
        """The size of a row."""
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize
