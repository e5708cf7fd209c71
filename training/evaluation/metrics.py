"""Every metric, as a function of sums over clips.

A bootstrap then costs one matrix product, where scikit-learn would be called for each metric of
each resample. The tests hold these functions to scikit-learn's and SciPy's results.
A metric that is not defined, such as the correlation with a constant, is NaN.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimodal.training.evaluation.decisions import Floats, targets
from trimodal.training.task import Task

# Named (clips, k) terms, or their sums: (k,), or (resamples, k).
Tally = Mapping[str, NDArray[Any]]


def is_share(metric: str) -> bool:
    """Whether a metric lies between 0 and 1, and is printed in per cent."""
    return metric not in ("mae", "corr", "ccc")


def merit(metric: str, value: float) -> float:
    """A score turned so that higher is better, with an undefined one lowest."""
    if math.isnan(value):
        return -math.inf
    return -value if metric == "mae" else value


def score(
    task: Task, labels: Floats, decisions: Floats, values: Floats | None = None
) -> dict[str, float]:
    """The task's metrics, over the clips that have a label.

    `decisions` have the form of `labels`. Only `multilabel` reads `values`, for the `accuracy` of
    its highest output.
    """
    found = from_sums(task, _sums(tally(task, labels, decisions, values)))
    return {metric: float(value) for metric, value in found.items()}


def score_outputs(task: Task, labels: Floats, decisions: Floats) -> dict[str, Floats]:
    """Metrics of each class or target on its own, and the `clips` that each rests on."""
    sums = _sums(tally(task, labels, decisions, None))
    if task.numeric:
        return {"clips": sums["known"], **_per_target(sums)}
    return {"clips": sums["positive"], **_per_class(task, sums)}


def tally(task: Task, labels: Floats, decisions: Floats, values: Floats | None) -> Tally:
    """What each clip adds to each sum."""
    if task.numeric:
        terms = _numeric_terms(labels, decisions)
        return terms | _sentiment_terms(labels, decisions) if task.kind == "sentiment" else terms
    wanted = targets(task, labels)
    terms = _class_terms(wanted == 1, targets(task, decisions) == 1, ~np.isnan(wanted))
    if task.kind == "multilabel":
        positive = wanted == 1
        ranked = positive.any(1, keepdims=True) & (values is not None)
        highest = (decisions if values is None else values).argmax(1, keepdims=True)
        terms |= {"ranked": ranked, "top": np.take_along_axis(positive, highest, 1) & ranked}
    return terms


def from_sums(task: Task, sums: Tally) -> dict[str, Floats]:
    """The task's metrics, in the order of `task.metrics`."""
    if task.numeric:
        found = {metric: _mean(each) for metric, each in _per_target(sums).items()}
        if task.kind == "sentiment":
            found |= _sentiment(sums)
    elif task.kind == "multiclass":
        each = _per_class(task, sums)
        found = {
            "uar": _mean(each["recall"]),
            "accuracy": _accuracy(sums),
            "f1_weighted": _weighted_f1(sums),
            "f1_macro": _mean(each["f1"]),
        }
    else:
        found = {metric: _mean(each) for metric, each in _per_class(task, sums).items()}
        found["accuracy"] = _ratio(sums["top"], sums["ranked"])[..., 0]
    return {metric: found[metric] for metric in task.metrics}


def _sums(terms: Tally) -> Tally:
    return {name: term.sum(0, dtype=np.float64) for name, term in terms.items()}


def _ratio(above: NDArray[Any], below: NDArray[Any]) -> Floats:
    return np.asarray(
        np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    )


def _mean(each: Floats) -> Floats:
    """Over the classes or targets for which a metric is defined."""
    return _ratio(np.nansum(each, -1), (~np.isnan(each)).sum(-1))


def _numeric_terms(labels: Floats, values: Floats) -> dict[str, NDArray[Any]]:
    known = ~np.isnan(labels)
    error = np.where(known, values - labels, 0)
    x, y = _around_first(values, known), _around_first(labels, known)
    moments = {"x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}
    return {"known": known, "error": error, "distance": np.abs(error), **moments}


def _around_first(values: Floats, known: NDArray[np.bool_]) -> Floats:
    """Shift each column by one of its own values: moments stay exact, and a constant is zero."""
    if not len(values):
        return values
    return np.where(known, values - np.take_along_axis(values, known.argmax(0)[None], 0), 0)


def _per_target(sums: Tally) -> dict[str, Floats]:
    mean = {
        name: _ratio(sums[name], sums["known"])
        for name in ("error", "distance", "x", "y", "xx", "yy", "xy")
    }
    covariance = mean["xy"] - mean["x"] * mean["y"]
    x_variance, y_variance = (_variance(mean[name], mean[2 * name]) for name in "xy")
    return {
        "mae": mean["distance"],
        "corr": _ratio(covariance, np.sqrt(x_variance * y_variance)).clip(-1, 1),
        "ccc": _ratio(2 * covariance, x_variance + y_variance + mean["error"] ** 2),
    }


def _variance(mean: Floats, mean_square: Floats) -> Floats:
    variance = mean_square - mean**2
    return np.where(variance > 1e-12 * mean_square, variance, 0)


def _sentiment_terms(labels: Floats, values: Floats) -> dict[str, NDArray[Any]]:
    known = ~np.isnan(labels)
    terms = {
        name: known & (labels.clip(-top, top).round() == values.clip(-top, top).round())
        for name, top in (("acc7", 3), ("acc5", 2))
    }
    for prefix, positive, said, counted in (
        ("non0_", labels > 0, values > 0, known & (labels != 0)),
        ("has0_", labels >= 0, values >= 0, known),
    ):
        sides = _class_terms(np.hstack([~positive, positive]), np.hstack([~said, said]), counted)
        terms |= {prefix + name: term for name, term in sides.items()}
    return terms


def _sentiment(sums: Tally) -> dict[str, Floats]:
    found = {name: _ratio(sums[name], sums["known"])[..., 0] for name in ("acc7", "acc5")}
    for prefix, suffix in (("non0_", ""), ("has0_", "_has0")):
        sides = {name: sums[prefix + name] for name in ("hit", "positive", "said")}
        found |= {f"acc2{suffix}": _accuracy(sides), f"f1{suffix}": _weighted_f1(sides)}
    return found


def _class_terms(
    positive: NDArray[np.bool_], said: NDArray[np.bool_], known: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    positive, said = positive & known, said & known
    return {"known": known, "positive": positive, "said": said, "hit": positive & said}


def _f1(sums: Tally) -> Floats:
    return _ratio(2 * sums["hit"], sums["positive"] + sums["said"])


def _accuracy(sums: Tally) -> Floats:
    return _ratio(sums["hit"].sum(-1), sums["positive"].sum(-1))


def _weighted_f1(sums: Tally) -> Floats:
    return _ratio(np.nansum(_f1(sums) * sums["positive"], -1), sums["positive"].sum(-1))


def _per_class(task: Task, sums: Tally) -> dict[str, Floats]:
    recall = _ratio(sums["hit"], sums["positive"])
    found = {"precision": _ratio(sums["hit"], sums["said"]), "recall": recall, "f1": _f1(sums)}
    if task.kind == "multilabel":
        negative = sums["known"] - sums["positive"]
        rejected = negative - (sums["said"] - sums["hit"])
        found["wacc"] = (recall + _ratio(rejected, negative)) / 2
        found["binary_accuracy"] = _ratio(sums["hit"] + rejected, sums["known"])
    return found
