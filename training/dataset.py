"""A corpus as training sees it: features and labels in the manifest's order, and its folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.training.task import Task


class Fold(NamedTuple):
    """Positions of the clips in each split."""

    train: NDArray[np.int64]
    valid: NDArray[np.int64]
    test: NDArray[np.int64]


class LazyRows(Sequence[Rows]):
    """Rows that are made when they are asked for."""

    def __init__(self, size: int, make: Callable[[int], Rows]) -> None:
        self.size = size
        self.make = make

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return self.make(range(self.size)[index])


def _pick(rows: Sequence[Rows], chosen: Sequence[int], index: int) -> Rows:
    return rows[chosen[index]]


@dataclass(frozen=True)
class Clips:
    """Clips that may serve as each other's context, without their labels."""

    ids: Sequence[str]
    features: Mapping[str, Sequence[Rows]]
    speakers: Sequence[str]
    groups: Sequence[str]
    positions: Sequence[float | None]

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class FoldData:
    """All that a run is given. The test labels are not part of it."""

    number: int
    train: Clips
    train_labels: NDArray[np.float64]
    valid: Clips
    valid_labels: NDArray[np.float64]
    test: Clips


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

    def clips(self, chosen: NDArray[np.int64]) -> Clips:
        """The clips at some positions. No feature is read."""
        at = chosen.tolist()
        return Clips(
            [self.ids[index] for index in at],
            {
                name: LazyRows(len(at), partial(_pick, rows, at))
                for name, rows in self.features.items()
            },
            [self.speakers[index] for index in at],
            [self.groups[index] for index in at],
            [self.positions[index] for index in at],
        )

    def fold(self, number: int, fold: Fold) -> FoldData:
        """Cut out what the runs of one fold may see."""
        return FoldData(
            number,
            self.clips(fold.train),
            self.labels[fold.train],
            self.clips(fold.valid),
            self.labels[fold.valid],
            self.clips(fold.test),
        )
