"""Which of several runs or entries is best. Only validation clips have a say."""

import numpy as np

from trimodal.training.evaluation.decisions import targets
from trimodal.training.evaluation.metrics import merit
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.spread import over_seeds


def rank(rows: Predictions) -> tuple[float, float]:
    """A key that sorts the best first: by the main metric, and where that ties by the loss."""
    valid, metric = rows.scored("valid"), rows.task.metrics[0]
    # Rounded, so that equal scores tie in whatever order their terms were added.
    return -round(merit(metric, over_seeds(valid)[metric].mean), 12), _loss(valid)


def _loss(rows: Predictions) -> float:
    """The absolute error, or the cross-entropy, of some rows."""
    wanted, values = targets(rows.task, rows.labels), rows.values
    if rows.task.numeric:
        return float(np.nanmean(np.abs(values - wanted)))
    likelihood = wanted * np.log(values.clip(1e-7))
    if rows.task.kind == "multilabel":
        likelihood += (1 - wanted) * np.log((1 - values).clip(1e-7))
    return -float(np.nanmean(likelihood))
