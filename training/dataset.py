"""A corpus as training sees it: features and labels in the manifest's order, and its folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.training.task import Task


@dataclass(frozen=True)
class Fold:
    """Positions of the clips in each split."""

    train: NDArray[np.int64]
    valid: NDArray[np.int64]
    test: NDArray[np.int64]


@dataclass(frozen=True)
class Dataset:
    """Everything has one item per clip. Stored features are memory-mapped, and pickle as paths."""

    task: Task
    ids: Sequence[str]
    # (clips, 1) class numbers for `multiclass`, else (clips, outputs). NaN is "not labelled".
    labels: NDArray[np.float64]
    features: Mapping[str, Sequence[Rows]]
    speakers: Sequence[str]  # "" where unknown
    groups: Sequence[str]  # the video, dialogue or recording; "" where unknown
    positions: Sequence[float | None]  # the clip's place in its group
