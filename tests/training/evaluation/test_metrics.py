import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import pearsonr
from sklearn import metrics

from tests.training.toy import TASKS
from trimodal.training.evaluation.decisions import decide, fit_thresholds
from trimodal.training.evaluation.metrics import score, score_outputs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")

QUARTERS = st.integers(-16, 16).map(lambda number: number / 4)  # zeros and halves are the traps
BITS = st.sampled_from([0.0, 1.0])


def pairs(elements, width):
    shapes = st.integers(2, 30).map(lambda clips: (2, clips, width))
    return arrays(np.float64, shapes, elements=elements, fill=st.nothing())


@given(pairs(QUARTERS, 2), st.sampled_from([0, 1e9]))
def test_regression(pair, offset):
    labels, values = pair
    assume(pair.std(1).min() > 0)
    found = score(TASKS["regression"], labels + offset, values + offset)
    covariance = ((labels - labels.mean(0)) * (values - values.mean(0))).mean(0)
    ccc = 2 * covariance / (labels.var(0) + values.var(0) + (labels - values).mean(0) ** 2)
    wanted = {
        "mae": metrics.mean_absolute_error(labels, values),
        "corr": pearsonr(labels, values).statistic.mean(),
        "ccc": ccc.mean(),
    }
    assert found == pytest.approx(wanted, abs=1e-9)


@given(pairs(QUARTERS, 1))
def test_sentiment(pair):
    found = score(TASKS["sentiment"], *pair)
    labels, values = pair[..., 0]
    assume(labels.any())
    for name, top in (("acc7", 3), ("acc5", 2)):
        rounded = [
            [round(max(-top, min(top, x))) for x in side.tolist()] for side in (labels, values)
        ]
        assert found[name] == pytest.approx(metrics.accuracy_score(*rounded))
    signs = {
        "": (labels[labels != 0] > 0, values[labels != 0] > 0),
        "_has0": (labels >= 0, values >= 0),
    }
    for suffix, sides in signs.items():
        assert found[f"acc2{suffix}"] == pytest.approx(metrics.accuracy_score(*sides))
        assert found[f"f1{suffix}"] == pytest.approx(metrics.f1_score(*sides, average="weighted"))


@given(pairs(st.sampled_from([0.0, 1.0, 2.0]), 1))
def test_multiclass(pair):
    sides = pair[..., 0]
    assert score(TASKS["multiclass"], *pair) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*sides),
            "uar": metrics.balanced_accuracy_score(*sides),
            "f1_weighted": metrics.f1_score(*sides, average="weighted"),
            "f1_macro": metrics.f1_score(*sides, average="macro"),
        }
    )


@given(pairs(BITS, 3))
def test_multilabel(pair):
    labels, said = np.concatenate([pair, [[[0] * 3, [1] * 3]] * 2], 1)  # both sides of each class
    classes = list(zip(labels.T, said.T, strict=True))
    wanted = {
        "f1": [metrics.f1_score(*each) for each in classes],
        "wacc": [metrics.balanced_accuracy_score(*each) for each in classes],
        "binary_accuracy": [metrics.accuracy_score(*each) for each in classes],
    }
    task = TASKS["multilabel"]
    for metric, each in wanted.items():
        assert score_outputs(task, labels, said)[metric] == pytest.approx(each)
        assert score(task, labels, said)[metric] == pytest.approx(np.mean(each))


def test_always_saying_no_scores_five_sixths_on_six_classes():
    task = type(TASKS["multilabel"])("multilabel", tuple("abcdef"))
    values = np.tile([0.3, 0.1, 0.1, 0.1, 0.1, 0.1], (6, 1))
    found = score(task, np.eye(6), np.zeros((6, 6)), values)
    assert found == pytest.approx(
        {"binary_accuracy": 5 / 6, "wacc": 0.5, "f1": 0, "accuracy": 1 / 6}
    )


@pytest.mark.parametrize("kind", TASKS)
@given(data=st.data())
def test_neither_order_nor_unlabelled_clips_matter(kind, data):
    width = {"regression": 2, "multilabel": 3}.get(kind, 1)
    labels, said = data.draw(pairs(QUARTERS if TASKS[kind].numeric else BITS, width))
    order = data.draw(st.permutations(range(2 * len(labels))))
    more = np.vstack([labels, labels * np.nan])[order], np.vstack([said, said[::-1]])[order]
    wanted = score(TASKS[kind], labels, said)
    assert score(TASKS[kind], *more) == pytest.approx(wanted, nan_ok=True, abs=1e-9)


def test_a_constant_has_no_correlation():
    found = score(TASKS["sentiment"], np.array([[1.0], [2], [4]]), np.full((3, 1), 0.1))
    assert math.isnan(found["corr"])
    assert found["ccc"] == 0


@given(
    arrays(np.float64, (12, 3), elements=st.floats(0, 1)),
    arrays(np.float64, (12, 3), elements=BITS),
)
def test_no_threshold_of_the_grid_has_a_better_f1(values, labels):
    task = TASKS["multilabel"]

    def f1(thresholds):
        return np.nan_to_num(score_outputs(task, labels, decide(task, values, thresholds))["f1"])

    thresholds = fit_thresholds(task, labels, values)
    assert all((f1(thresholds) >= f1(step / 100)).all() for step in range(5, 100, 5))
    assert (thresholds[~labels.any(0)] == 0.5).all()
