"""Predictions made up to order."""

import numpy as np

from tests.training.toy import FOLD
from trimodal.training.evaluation.predictions import Answers, Predictions


def predictions(dataset, *seeds, fold=FOLD, number=0):
    """Each of `seeds` holds values for every clip of the dataset."""
    runs = []
    for seed, values in enumerate(seeds):
        said = {k: Answers(values[getattr(fold, k)], {}, {}) for k in ("valid", "test")}
        thresholds = np.full(len(dataset.task.names), 0.5)
        runs.append(Predictions.of_run(dataset, fold, (number, seed), said, thresholds))
    return Predictions.join(runs)
