import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.utils.class_weight import compute_class_weight

from tests.training.toy import TASKS, blueprint
from trimodal.training.history import Epoch, best_epoch, plateaus
from trimodal.training.layout import Layout
from trimodal.training.network import Network
from trimodal.training.objective import Objective
from trimodal.training.optimizer import Optimizer
from trimodal.training.settings import TrainSettings

LAYOUTS = dict.fromkeys(["words", "sound"], Layout((4,), "float32"))


def stepped(steps, met=0, **train):
    """The rate at each step of a constant gradient, with two steps an epoch."""
    network = Network(blueprint(train={"lr": 1.0, **train}), LAYOUTS)
    optimizer, bias = Optimizer(network, 2), network.fusion.linear.bias
    rates = []
    for _ in range(steps):
        bias.grad = -torch.ones(3)
        optimizer.step(met)
        rates.append(optimizer.groups[0]["lr"])
    return rates


def test_schedules():
    assert stepped(5, warmup=2) == [0.25, 0.5, 0.75, 1, 1]
    assert stepped(4, schedule="cosine", epochs=2) == pytest.approx([1, 0.854, 0.5, 0.146], 0.01)
    assert stepped(1, met=2, schedule="plateau") == pytest.approx([0.01])
    assert stepped(1, met=2) == [1]


def test_plateaus_and_the_best_epoch_follow_from_the_history():
    history = [Epoch(0, 1, merit) for merit in (None, 1, 0, 0, 0, 2, 2, 1, 1, 1)]
    assert (best_epoch(history), plateaus(history, 2), plateaus(history, 5)) == (5, 3, 0)
    assert best_epoch([*history, Epoch(0, 0.9, 2)]) == 10


def test_class_weights_are_the_balanced_ones():
    labels = np.array([0, 0, 0, 0, 0, 1, 1, 2])
    objective = Objective(TASKS["multiclass"], TrainSettings())
    objective.fit(labels[:, None].astype(float))
    weights = torch.tensor(compute_class_weight("balanced", classes=np.arange(3), y=labels)).float()
    logits = torch.randn(8, 3, generator=torch.Generator().manual_seed(0))
    loss = objective.loss(logits, objective.targets(labels[:, None].astype(float))).mean()
    torch.testing.assert_close(loss, F.cross_entropy(logits, torch.tensor(labels), weights))


def test_positives_are_weighted_by_negatives_over_positives():
    objective = Objective(TASKS["multilabel"], TrainSettings())
    objective.fit(np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0], [0, np.nan, 0]]))
    assert objective.weights.tolist() == pytest.approx([3, 0.5, 1])
