"""A study's features as one NumPy archive, written a clip at a time."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.pipeline.corpora.manifest import SPLITS
from trimodal.pipeline.inputs import Inputs
from trimodal.training.dataset import Fold


def write_npz(path: Path, inputs: Inputs, fold: Fold) -> None:
    """Clip `i` has the rows `offsets[i]:offsets[i + 1]` of a feature's `values` and `spans`."""
    data = inputs.dataset
    splits = np.full(len(data.ids), "", "U5")
    for split, clips in zip(SPLITS, fold, strict=True):
        splits[clips] = split
    arrays: dict[str, Any] = {
        "id": data.ids,
        "split": splits,
        "speaker": data.speakers,
        "group": data.groups,
        "label": data.labels,
        "label_names": data.task.names,
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, feature in inputs.stored.items():
            offsets = np.cumsum([0, *map(len, feature)])
            arrays |= {
                f"{name}/offsets": offsets,
                f"{name}/columns": np.array(feature.columns, str),
            }
            for part in ("values", "spans"):
                _write(archive, f"{name}/{part}", int(offsets[-1]), _parts(feature, part))
        for name, values in arrays.items():
            _write(archive, name, len(values), [np.asarray(values)])


def _parts(feature: Sequence[Rows], part: str) -> Iterable[NDArray[Any]]:
    return (getattr(rows, part) for rows in feature if len(rows))


def _write(archive: zipfile.ZipFile, name: str, rows: int, parts: Iterable[NDArray[Any]]) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        for index, part in enumerate(parts):
            if index == 0:
                header = npy.header_data_from_array_1_0(np.ascontiguousarray(part))
                npy.write_array_header_1_0(file, {**header, "shape": (rows, *part.shape[1:])})
            file.write(part.tobytes())
