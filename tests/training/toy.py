"""Small synthetic datasets in which the features carry the labels."""

from dataclasses import replace

import numpy as np
from torch import nn

from trimodal.features.clip import Rows
from trimodal.features.tail import Tail
from trimodal.training.dataset import Dataset, Fold
from trimodal.training.models import MODELS
from trimodal.training.network import Blueprint
from trimodal.training.settings import TrainSettings
from trimodal.training.task import Task

TASKS = {
    "regression": Task("regression", ("valence", "arousal")),
    "sentiment": Task("sentiment", ("label",)),
    "multiclass": Task("multiclass", ("angry", "happy", "sad")),
    "multilabel": Task("multilabel", ("angry", "happy", "sad")),
}
FOLD = Fold(np.arange(72), np.arange(72, 96), np.arange(96, 120))


def rows(values):
    values = np.asarray(values, np.float32)
    steps = np.arange(len(values), dtype=np.float32)
    return Rows(values, np.stack([steps, steps + 1], 1))


def toy_labels(kind, hidden):
    return {
        "regression": 50 + 20 * hidden[:, :2],
        "sentiment": hidden[:, :1].clip(-3, 3),
        "multiclass": hidden.argmax(1)[:, None],
        "multilabel": hidden > 0.4,
    }[kind].astype(np.float64)


def toy_dataset(kind="multiclass", clips=120):
    """`words` carries the label, in the second of its two layers. `sound` is noise."""
    random = np.random.default_rng(0)
    hidden = random.normal(size=(clips, 3))
    words, sound = [], []
    for each in hidden:
        layers = random.normal(size=(random.integers(1, 7), 2, 3))
        layers[:, 1] = each + 0.05 * layers[:, 1]
        words.append(rows(100 + 30 * layers))
        sound.append(rows(random.normal(size=(random.integers(1, 9), 4))))
    return Dataset(
        TASKS[kind],
        [f"clip{number}" for number in range(clips)],
        toy_labels(kind, hidden),
        {"words": words, "sound": sound},
        [f"speaker{number // 4}" for number in range(clips)],
        [f"video{number // 4}" for number in range(clips)],
        [float(number % 4) for number in range(clips)],
    )


def with_rows(dataset, name, changed):
    feature = [changed.get(number, each) for number, each in enumerate(dataset.features[name])]
    return replace(dataset, features={**dataset.features, name: feature})


def blueprint(kind="multiclass", model="probe", train=None, tails=None, **settings):
    fusion = MODELS[model]
    train = TrainSettings(**{"lr": 0.05, "epochs": 4, "batch_size": 16, **(train or {})})
    settings = {"inputs": {"text": "words", "audio": "sound"}, "train": train, **settings}
    return Blueprint(fusion, fusion.settings_type(**settings), TASKS[kind], tails or {})


class TokenTail(Tail):
    """Embeds token ids. Its "pretrained" weights are all one half."""

    width = 4

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(5, self.width)
        nn.init.constant_(self.embedding.weight, 0.5)

    def forward(self, values, mask):
        return self.embedding(values)


def token_dataset():
    dataset = toy_dataset()
    words = [
        Rows(np.full(len(each), int(label) + 1, np.int32), each.spans)
        for each, label in zip(dataset.features["words"], dataset.labels[:, 0], strict=True)
    ]
    return replace(dataset, features={**dataset.features, "words": words})
