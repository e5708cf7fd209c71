"""Saved predictions: all that scores, intervals, ensembles and the report are computed from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trimodal.training.dataset import Dataset, Fold
from trimodal.training.evaluation.decisions import Floats, decide, labelled, prior
from trimodal.training.task import Task

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Answers:
    """What a model says of some clips."""

    values: Floats  # (clips, outputs): probabilities, or the numbers themselves
    explanations: Mapping[str, Floats]  # one number per clip under each name
    without: Mapping[str, Floats]  # the values when each modality is hidden

    def arrays(self) -> dict[str, Floats]:
        """Every array under a flat name, for `numpy.savez`."""
        explanations = {f"explanations/{name}": each for name, each in self.explanations.items()}
        without = {f"without/{name}": each for name, each in self.without.items()}
        return {"values": self.values, **explanations, **without}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The inverse of `arrays`."""
        return cls(arrays["values"], under("explanations", arrays), under("without", arrays))


def under(folder: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The arrays whose names start with `folder/`, by the rest of their names."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


@dataclass(frozen=True)
class Predictions:
    """A row for each validation and test clip of each run."""

    task: Task
    answers: Answers
    ids: NDArray[np.str_]
    speakers: NDArray[np.str_]
    groups: NDArray[np.str_]
    splits: NDArray[np.str_]
    folds: NDArray[np.int64]
    seeds: NDArray[np.int64]
    labels: Floats
    thresholds: Floats  # (rows, outputs)
    priors: Floats  # (rows, outputs): the mean training label of the row's fold

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def values(self) -> Floats:
        """(rows, outputs) probabilities or numbers."""
        return self.answers.values

    @property
    def decisions(self) -> Floats:
        """The predictions in the form of the labels."""
        return decide(self.task, self.values, self.thresholds)

    @classmethod
    def of_run(
        cls,
        dataset: Dataset,
        fold: Fold,
        run: tuple[int, int],
        answers: Mapping[str, Answers],
        thresholds: Floats,
    ) -> Self:
        """Put the labels beside what the run of a (fold, seed) said of each split."""
        parts = []
        for split, said in answers.items():
            at = fold.valid if split == "valid" else fold.test
            clips = dataset.clips(at)
            texts = clips.ids, clips.speakers, clips.groups, [split] * len(at)
            ids, speakers, groups, splits = (np.array(each, np.str_) for each in texts)
            folds, seeds = (np.full(len(at), number) for number in run)
            shared = thresholds, prior(dataset.task, dataset.labels[fold.train])
            limits, priors = (np.tile(each, (len(at), 1)) for each in shared)
            about = ids, speakers, groups, splits, folds, seeds, dataset.labels[at]
            parts.append(cls(dataset.task, said, *about, limits, priors))
        return cls.join(parts)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every array under a flat name, for `numpy.savez`."""
        return {name: getattr(self, name) for name in _COLUMNS} | self.answers.arrays()

    @classmethod
    def from_arrays(cls, task: Task, arrays: Arrays) -> Self:
        """The inverse of `arrays`."""
        return cls(task, Answers.from_arrays(arrays), *(arrays[name] for name in _COLUMNS))

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> Self:
        """One after the other."""
        each = [part.arrays() for part in parts]
        joined = {name: np.concatenate([part[name] for part in each]) for name in each[0]}
        return cls.from_arrays(parts[0].task, joined)

    def __getitem__(self, rows: NDArray[Any]) -> Self:
        return self.from_arrays(
            self.task, {name: each[rows] for name, each in self.arrays().items()}
        )

    def scored(self, split: str) -> Self:
        """The rows of one split that have a label."""
        return self[(self.splits == split) & labelled(self.labels)]

    def by_seed(self) -> Iterator[Self]:
        """Each seed's rows, from all folds together."""
        return (self[self.seeds == seed] for seed in np.unique(self.seeds))

    def saying(self, values: Floats) -> Self:
        """The same clips, with other values."""
        return replace(self, answers=Answers(values, {}, {}))

    def floor(self) -> Self:
        """What reading nothing gives: the training clips' mean, or their commonest answer."""
        return replace(self.saying(self.priors), thresholds=np.full_like(self.priors, 0.5))

    def by_recording(self) -> Self | None:
        """A row per group with the mean of its clips, if the groups are what was labelled."""
        if not len(self) or (self.groups == "").any():
            return None
        keys = np.rec.fromarrays([self.splits, self.folds, self.seeds, self.groups])
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        one_label = np.array_equal(self.labels, self.labels[first][group], equal_nan=True)
        if len(first) == len(self) or not one_label:
            return None
        recordings = self._means(first, group)
        return replace(recordings, ids=recordings.groups)

    def by_clip(self) -> Self:
        """A row per clip, with the mean of its runs."""
        _, first, clip = np.unique(self.ids, return_index=True, return_inverse=True)
        return self._means(first, clip)

    def _means(self, first: NDArray[np.int64], sets: NDArray[np.int64]) -> Self:
        """The `first` row of each set, with the means of the set's values and thresholds."""
        sums = np.zeros((len(first), 2, len(self.task.names)))
        np.add.at(sums, sets, np.stack([self.values, self.thresholds], 1))
        means = sums / np.bincount(sets)[:, None, None]
        return replace(self[first].saying(means[:, 0]), thresholds=means[:, 1])


_COLUMNS = [field.name for field in fields(Predictions)][2:]


def on_shared_clips(tables: Sequence[Predictions]) -> list[Predictions]:
    """Keep the clips that all tables have in the same split and fold. Some may have skipped one."""
    keys = [
        list(zip(table.ids.tolist(), table.splits.tolist(), table.folds.tolist(), strict=True))
        for table in tables
    ]
    shared = set(keys[0]).intersection(*keys[1:])
    return [
        table[np.array([key in shared for key in own], bool)]
        for table, own in zip(tables, keys, strict=True)
    ]
