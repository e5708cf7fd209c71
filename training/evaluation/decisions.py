"""From a model's values to its decisions, and from labels to what a model should give."""

import numpy as np
from numpy.typing import NDArray

from trimodal.training.task import Task

Floats = NDArray[np.float64]

# Dai et al.'s grid, from the middle outwards, so that a tie goes to the one nearest 0.5.
_THRESHOLDS = np.array(sorted(range(5, 100, 5), key=lambda step: abs(step - 50))) / 100


def labelled(labels: Floats) -> NDArray[np.bool_]:
    """Which clips have a label for at least one output."""
    return np.asarray(~np.isnan(labels).all(1))


def targets(task: Task, labels: Floats) -> Floats:
    """Labels as (clips, outputs): class numbers become one-hot rows, and NaN stays NaN."""
    if task.kind != "multiclass":
        return labels
    return np.where(np.isnan(labels), np.nan, labels == np.arange(len(task.names)))


def prior(task: Task, labels: Floats) -> Floats:
    """What a model that reads nothing would give: each target's mean, or each class's share."""
    wanted = targets(task, labels)
    return np.asarray(np.nansum(wanted, 0) / np.maximum((~np.isnan(wanted)).sum(0), 1))


def fit_thresholds(task: Task, labels: Floats, values: Floats) -> Floats:
    """The threshold with the best F1 for each class. Only `multilabel` decisions use them."""
    if task.kind != "multilabel":
        return np.full(len(task.names), 0.5)
    positive = labels == 1
    said = (values > _THRESHOLDS[:, None, None]) & ~np.isnan(labels)  # (thresholds, clips, classes)
    f1 = 2 * (said & positive).sum(1) / np.maximum(said.sum(1) + positive.sum(0), 1)
    return np.asarray(_THRESHOLDS[f1.argmax(0)])


def decide(task: Task, values: Floats, thresholds: Floats) -> Floats:
    """Predictions in the form of labels: a class number, a 0 or 1 per class, or the values."""
    if task.kind == "multiclass":
        return np.asarray(values.argmax(1, keepdims=True), np.float64)
    return np.asarray(values > thresholds, np.float64) if task.kind == "multilabel" else values
