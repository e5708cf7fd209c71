"""A study's features in the layout of the MMSA toolkit's `unaligned_50.pkl`."""

import math
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.imported.pickles import SEPARATOR
from trimodal.pipeline.corpora.manifest import SPLITS
from trimodal.pipeline.inputs import Inputs
from trimodal.training.dataset import Fold

FIELDS = {"text": "text", "audio": "sound", "vision": "picture"}  # and what each one's rows read


class _Pickler(pickle.Pickler):
    """NumPy 2 names its private modules in a pickle, and MMSA's users are often on NumPy 1."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray):
            return np.ndarray, ((0,),), obj.__reduce__()[2]
        return NotImplemented


def write_mmsa(
    path: Path,
    inputs: Inputs,
    fold: Fold,
    features: Mapping[str, str],
    length: int | None = None,
    tokenizer: str | None = None,
) -> None:
    """Write the labelled clips of a fold.

    `features` names the feature of each field, and a field without one is a column of zeros. A
    clip of more than `length` rows is averaged down to that many. `tokenizer` adds `text_bert`.
    """
    data = inputs.dataset
    nothing = [Rows.empty("")] * len(data.ids)
    fields = {field: inputs.stored.get(features.get(field, ""), nothing) for field in FIELDS}
    shapes = {field: _shape(feature, length) for field, feature in fields.items()}
    _require_memory(2 * 4 * len(data.ids) * sum(map(math.prod, shapes.values())))
    tokens = _tokens(inputs.texts, tokenizer) if tokenizer else None
    splits = {}
    for split, members in zip(SPLITS, fold, strict=True):
        clips = members[~np.isnan(data.labels[members]).any(axis=1)].tolist()
        labels = data.labels[clips].astype(np.float32)
        part: dict[str, object] = {
            "id": [_id(data.ids[clip], data.groups[clip]) for clip in clips],
            "raw_text": [inputs.texts[clip] for clip in clips],
            "regression_labels": labels[:, 0] if labels.shape[1] == 1 else labels,
        }
        if data.task.kind == "multiclass":
            part["classification_labels"] = labels[:, 0].astype(np.int64)
        if tokens is not None:
            part["text_bert"] = tokens[clips]
        for field, feature in fields.items():
            rows = [feature[clip] for clip in clips]
            part[field] = _padded(rows, shapes[field])
            # MMSA's recurrent models cannot take a length of 0.
            part[f"{field}_lengths"] = [min(max(len(its), 1), shapes[field][0]) for its in rows]
        splits[split] = part
    with path.open("wb") as file:
        _Pickler(file, protocol=4).dump(splits)


def _id(clip: str, group: str) -> str:
    return (
        f"{group}{SEPARATOR}{clip[len(group) + 1 :]}"
        if group and clip.startswith(f"{group}_")
        else clip
    )


def _shape(feature: Sequence[Rows], length: int | None) -> tuple[int, int]:
    """The rows and the width that every clip gets. Layers are laid side by side."""
    longest = max(feature, key=len)
    if not len(longest):
        return 1, 1
    return min(len(longest), length or len(longest)), longest.values[0].size


def _require_memory(needed: int) -> None:
    if needed > (free := psutil.virtual_memory().available):
        raise TrimodalError(
            f"padded as MMSA has them, these features need {needed / 1e9:.1f} GB of memory, and "
            f"{free / 1e9:.1f} GB is free. Shorten them with --length, or export to .npz."
        )


def _padded(clips: Sequence[Rows], shape: tuple[int, int]) -> NDArray[np.float32]:
    padded = np.zeros((len(clips), *shape), np.float32)
    for target, rows in zip(padded, clips, strict=True):
        values = rows.values.reshape(len(rows), shape[1])
        if len(values) > shape[0]:
            parts = np.array_split(values, shape[0])
            values = np.stack([part.mean(axis=0, dtype=np.float32) for part in parts])
        target[: len(values)] = values
    return padded


def _tokens(texts: Sequence[str], name: str) -> NDArray[np.int64]:
    """(clips, 3, tokens): ids, mask and segments."""
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise TrimodalError(f"the tokenizer {name} cannot be loaded: {error}") from None
    made = tokenizer(list(texts), padding=True, return_token_type_ids=True, return_tensors="np")
    return np.stack([made[key] for key in ("input_ids", "attention_mask", "token_type_ids")], 1)
