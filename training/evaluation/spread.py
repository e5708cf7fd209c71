"""Scores of saved predictions: their mean and spread over seeds.

Under cross-validation a seed's folds are scored together, so that every clip counts once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trimodal.training.evaluation.decisions import Floats
from trimodal.training.evaluation.metrics import score, score_outputs
from trimodal.training.evaluation.predictions import Predictions


@dataclass(frozen=True)
class Spread:
    """NaN stands for what is not defined, such as the deviation of one seed."""

    mean: float
    std: float


def spread(scores: Sequence[dict[str, float]]) -> dict[str, Spread]:
    """Summarise each metric over some seeds' scores."""
    columns = {metric: np.array([each[metric] for each in scores]) for metric in scores[0]}
    return {
        metric: Spread(float(found.mean()), float(found.std(ddof=1)) if len(found) > 1 else np.nan)
        for metric, found in columns.items()
    }


def score_rows(rows: Predictions) -> dict[str, float]:
    """The metrics of some rows taken together."""
    return score(rows.task, rows.labels, rows.decisions, rows.values)


def over_seeds(rows: Predictions) -> dict[str, Spread]:
    """The metrics of one split."""
    return spread([score_rows(each) for each in rows.by_seed()])


def outputs_over_seeds(rows: Predictions) -> dict[str, Floats]:
    """The mean of each metric of each class or target, for one split."""
    found = [score_outputs(rows.task, each.labels, each.decisions) for each in rows.by_seed()]
    return {metric: np.mean([each[metric] for each in found], 0) for metric in found[0]}
