"""A model's or an ensemble's predictions, and how they came about."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from trimodal.features.errors import TrimodalError
from trimodal.features.files import atomic
from trimodal.pipeline.results.card import inside
from trimodal.pipeline.results.documents import read_versioned, write_versioned
from trimodal.training.evaluation.ensembles import Chosen
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.history import Epoch
from trimodal.training.task import Task

_ENTRY = "entry.json"
_PREDICTIONS = "predictions.npz"


@dataclass(frozen=True)
class Curve:
    """The epochs of one run."""

    fold: int
    seed: int
    epochs: tuple[Epoch, ...]


@dataclass(frozen=True)
class Entry:
    """One line of the leaderboard, apart from its scores."""

    name: str
    model: str  # its name in the registry, or "ensemble"
    task: Task
    modalities: tuple[str, ...]
    parameters: int  # of one run; for an ensemble, of all the runs of a fold
    devices: tuple[str, ...]
    synthetic: bool
    skipped: int
    has_context: bool
    by_speaker: bool
    paper: dict[str, float]
    digest: str = ""  # of a model's rows, labels and split, and of the training code
    curves: tuple[Curve, ...] = ()
    chosen: tuple[Chosen, ...] = ()


@dataclass(frozen=True)
class Result:
    """What ensembles, tables and the report read of `results/<name>/details/`."""

    entry: Entry
    predictions: Predictions

    @classmethod
    def read(cls, folder: Path, *, test: bool) -> Self:
        """Read `results/<name>`. Without `test`, its test clips are left out."""
        details = folder / "details"
        entry = read_versioned(inside(details, _ENTRY), Entry)
        try:
            with np.load(inside(details, _PREDICTIONS)) as arrays:
                result = cls(entry, Predictions.from_arrays(entry.task, arrays))
        except (ValueError, KeyError, EOFError, BadZipFile) as error:
            raise TrimodalError(
                f"{details / _PREDICTIONS} is damaged ({error}). Delete it and run `dvc repro`."
            ) from None
        return result if test else result.without_test()

    def without_test(self) -> Self:
        """The validation clips alone."""
        return replace(self, predictions=self.predictions[self.predictions.splits == "valid"])

    def write(self, folder: Path) -> None:
        """Write what `read` reads."""
        with atomic(folder / "details" / _PREDICTIONS) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **self.predictions.arrays())
        write_versioned(folder / "details" / _ENTRY, self.entry)
