"""A study whose features are in memory, for the stages that come after `extract`."""

import csv
import json
from types import SimpleNamespace

from tests.training.toy import FOLD, toy_dataset
from trimodal.features.recipe import Recipe
from trimodal.pipeline.inputs import Inputs
from trimodal.pipeline.stages import ensemble, train
from trimodal.pipeline.study import Study

QUICK = {"lr": 0.05, "epochs": 3, "batch_size": 24}
BOTH = {"text": "words", "audio": "sound"}
MODELS = {
    "both": {"model": "probe", "inputs": BOTH, "seeds": 3, "train": QUICK},
    "words": {"model": "probe", "inputs": {"text": "words"}, "seeds": 2, "train": QUICK},
    "sound": {"model": "probe", "inputs": {"audio": "sound"}, "seeds": 2, "train": QUICK},
}
ENSEMBLES = {"pair": {"members": ["both", "sound"], "best": 2}}


class ToyStudy(Study):
    def __init__(self, root, dataset=None, folds=(FOLD,), texts=None, skipped=None, **sections):
        super().__init__(root)
        self.dataset = dataset or toy_dataset()
        self.folds = folds
        self.texts = texts or [f"words of {clip}" for clip in self.dataset.ids]
        self.skipped = skipped or {}
        params = {
            "corpus": {"path": "corpus.csv", "synthetic": True},
            "task": {"kind": self.dataset.task.kind},
            "features": {name: {"extractor": "opensmile"} for name in self.dataset.features},
            "models": MODELS,
            "ensembles": ENSEMBLES,
            "evaluate": {"resamples": 200},
            "runtime": {"device": "cpu", "workers": 1},
        }
        root.mkdir(exist_ok=True)
        (root / "params.yaml").write_text(json.dumps(params | sections))

    def inputs(self, model):
        names = self.params.models[model].settings.features()
        recipes = {name: Recipe("opensmile", 1, {}, {}, {}, {"opensmile": "2"}) for name in names}
        stored = {name: self._stored(name) for name in names}
        return Inputs(self.dataset, self.folds, recipes, stored, self.texts, self.skipped, "code")

    def _stored(self, name):
        feature = self.dataset.features[name]
        clips = zip(self.dataset.ids, feature, strict=True)
        empty = {clip: rows.reason for clip, rows in clips if not len(rows)}
        return SimpleNamespace(digests=lambda: [name], verify=lambda: None, empty=lambda: empty)

    def run(self):
        for name in self.params.models:
            train.run(self, name)
        for name in self.params.ensembles:
            ensemble.run(self, name)
        return self

    def json(self, path):
        return json.loads((self.root / "results" / path).read_bytes())

    def csv(self, path):
        with (self.root / "results" / path).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))
