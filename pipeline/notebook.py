"""Stored features and fusion models as plain torch objects, for a training loop of one's own."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.manifest import SPLITS, Split
from trimodal.pipeline.inputs import Inputs
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.study import Study
from trimodal.pipeline.validation import ParamsError, validate
from trimodal.training.fusion import AnyFusion
from trimodal.training.layout import Layout
from trimodal.training.models import MODELS
from trimodal.training.padded import Padded, pad


class Item(NamedTuple):
    """One clip."""

    id: str
    features: dict[str, Rows]
    label: Tensor


class Batch(NamedTuple):
    """Several clips. `features` is what a fusion model takes."""

    ids: list[str]
    features: dict[str, Padded]
    labels: Tensor  # class numbers (-100 where unlabelled), or (clips, outputs) with NaN there


class FeatureDataset(torch.utils.data.Dataset[Item]):
    """Some of a study's extracted features, memory-mapped and unscaled, with their labels."""

    def __init__(
        self,
        study: str | os.PathLike[str],
        features: str | Sequence[str],
        split: Split | None = None,
        fold: int = 0,
    ) -> None:
        opened = Study.open(Path(study))
        names = [features] if isinstance(features, str) else list(features)
        for name in set(names) - opened.plan.recipes.keys():
            raise TrimodalError(
                f"no feature is called {name}. {not_among(name, opened.plan.recipes)}"
            )
        if split not in (None, *SPLITS):
            raise TrimodalError(f"there is no split {split!r}. {not_among(split, SPLITS)}")
        inputs = Inputs.load(opened.plan, opened.features_folder, names)
        if not 0 <= fold < len(inputs.folds):
            raise TrimodalError(f"there is no fold {fold}; the last is {len(inputs.folds) - 1}")
        self._data = data = inputs.dataset
        self._chosen = getattr(inputs.folds[fold], split) if split else np.arange(len(data.ids))
        samples = {name: next(filter(len, data.features[name])).values for name in names}
        self._layouts = {name: Layout(it.shape[1:], it.dtype.name) for name, it in samples.items()}
        self.outputs = data.task.names
        self.widths = {name: sample.shape[-1] for name, sample in samples.items()}

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, index: int) -> Item:
        data, at = self._data, int(self._chosen[index])
        label = torch.tensor(data.labels[at], dtype=torch.float32)
        if data.task.kind == "multiclass":
            label = label[0].nan_to_num(-100).long()  # what torch's cross-entropy passes over
        return Item(data.ids[at], {name: rows[at] for name, rows in data.features.items()}, label)

    def collate(self, items: Sequence[Item]) -> Batch:
        """Pad clips into a batch: the `collate_fn` of a `DataLoader`."""
        features = {
            name: Padded(*map(torch.from_numpy, pad([it.features[name] for it in items], layout)))
            for name, layout in self._layouts.items()
        }
        return Batch([it.id for it in items], features, torch.stack([it.label for it in items]))


def build_model(model: str, widths: Mapping[str, int], outputs: int, **settings: Any) -> AnyFusion:
    """Make a fusion, such as `qap` or `mult`, as an `nn.Module` from features to `.logits`.

    `widths` gives the width of each feature by name, and `settings` are the keys of a model in
    params.yaml. Features called `text`, `audio` and `video` need no `inputs`.
    Step the model's `optimizers()` beside your own: they keep QAP's matrices unitary.
    """
    kind = MODELS[model]
    inputs = {name: name for name in widths if name in ("text", "audio", "video")}
    try:
        checked = validate(kind.settings_type, {"inputs": inputs, **settings}, model)
    except ParamsError as error:
        raise TrimodalError(error.problems) from None
    if absent := [name for name in checked.features() if name not in widths]:
        raise TrimodalError(f"widths lacks {', '.join(absent)}")
    return kind(checked, widths, outputs)
