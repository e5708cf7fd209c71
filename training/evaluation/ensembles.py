"""Averages of runs, chosen within each fold on its validation clips alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trimodal.features.errors import TrimodalError
from trimodal.training.evaluation.decisions import Floats, fit_thresholds, labelled
from trimodal.training.evaluation.predictions import Answers, Predictions, on_shared_clips
from trimodal.training.evaluation.ranking import rank
from trimodal.training.evaluation.settings import EnsembleSettings


@dataclass(frozen=True)
class Chosen:
    """A run in an ensemble. The weights of a fold add up to 1."""

    member: str
    fold: int
    seed: int
    weight: float


def ensemble(
    members: Mapping[str, Predictions], settings: EnsembleSettings
) -> tuple[Predictions, list[Chosen]]:
    """The ensemble's predictions, as seed 0 of each fold, and the runs that went into them."""
    tables = on_shared_clips(list(members.values()))
    if len({table.task for table in tables}) > 1 or not len(tables[0].scored("valid")):
        raise TrimodalError(
            f"the results of {', '.join(members)} are for different tasks or clips. "
            "Run `dvc repro` to bring them up to date."
        )
    folds, chosen = [], []
    for fold in np.unique(tables[0].folds).tolist():
        picked = [
            sorted(table[table.folds == fold].by_seed(), key=rank)[: settings.best]
            for table in tables
        ]
        folds.append(_with_thresholds(_average([_average(runs) for runs in picked])))
        chosen += [
            Chosen(member, fold, int(run.seeds[0]), 1 / len(picked) / len(runs))
            for member, runs in zip(members, picked, strict=True)
            for run in runs
        ]
    return Predictions.join(folds), chosen


def _average(runs: Sequence[Predictions]) -> Predictions:
    """All runs list their clips in the manifest's order, validation first."""

    def mean(values: list[Floats]) -> Floats:
        return np.asarray(np.mean(values, 0))

    # Hiding a modality changes nothing for a run that does not read it.
    without = {
        modality: mean([run.answers.without.get(modality, run.values) for run in runs])
        for modality in dict.fromkeys(name for run in runs for name in run.answers.without)
    }
    answers = Answers(mean([run.values for run in runs]), {}, without)
    return replace(runs[0], answers=answers, seeds=np.zeros_like(runs[0].seeds))


def _with_thresholds(fold: Predictions) -> Predictions:
    valid = (fold.splits == "valid") & labelled(fold.labels)
    thresholds = fit_thresholds(fold.task, fold.labels[valid], fold.values[valid])
    return replace(fold, thresholds=np.tile(thresholds, (len(fold), 1)))
