import numpy as np
import pytest

from tests.training.evaluation.saved import predictions
from tests.training.toy import FOLD, toy_dataset
from trimodal.training.dataset import Fold
from trimodal.training.evaluation.ensembles import ensemble
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.settings import EnsembleSettings

DATASET = toy_dataset("sentiment")


def off_by(valid, test):
    return DATASET.labels + np.where(np.isin(np.arange(120), FOLD.valid), valid, test)[:, None]


def combine(members, **settings):
    return ensemble(members, EnsembleSettings(members=tuple(members), **settings))


def test_the_best_runs_are_those_of_each_folds_own_validation():
    seeds = off_by(0.3, 0.1), off_by(0.1, 0.9), off_by(0.2, 0.5)
    swapped = Fold(FOLD.train, FOLD.test, FOLD.valid)
    folds = predictions(DATASET, *seeds), predictions(DATASET, *seeds, fold=swapped, number=1)
    rows, chosen = combine({"model": Predictions.join(folds)}, best=2)
    assert [(each.fold, each.seed) for each in chosen] == [(0, 1), (0, 2), (1, 0), (1, 2)]
    test = rows.scored("test")
    assert (test.values - test.labels)[:, 0] == pytest.approx([0.7] * 24 + [0.25] * 24)


@pytest.mark.parametrize(("best", "error"), [(None, (2 + 10) / 2), (1, (1 + 10) / 2), (5, 6)])
def test_members_count_the_same_whatever_their_seeds(best, error):
    members = {
        "two": predictions(DATASET, off_by(3, 3), off_by(1, 1)),
        "one": predictions(DATASET, off_by(10, 10)),
    }
    rows, chosen = combine(members, best=best)
    assert rows.values - rows.labels == pytest.approx(error)
    assert sum(each.weight for each in chosen) == pytest.approx(1)


def test_an_ensemble_gets_thresholds_of_its_own():
    dataset = toy_dataset("multilabel")
    timid = predictions(dataset, 0.02 + 0.2 * dataset.labels)
    rows, _ = combine({"timid": timid})
    assert not timid.decisions.any()
    assert (rows.decisions == rows.labels).all()


def test_the_loss_breaks_a_tie_between_runs():
    dataset = toy_dataset("multiclass")
    right = np.eye(3)[dataset.labels[:, 0].astype(int)]
    unsure, sure = 0.3 + 0.1 * right, 0.1 + 0.7 * right
    _, (chosen,) = combine({"model": predictions(dataset, unsure, sure)}, best=1)
    assert chosen.seed == 1
