"""MMSA's and MulT's pickles: for each split, `id` and an array of padded clips per field."""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError
from trimodal.features.extractors.imported.source import (
    Source,
    recording_names,
    recording_span,
    untimed,
)
from trimodal.features.extractors.imported.unpickle import load, plain

SEPARATOR = "$_$"  # between the video and the clip, in MMSA's ids

_SAME_TIME = 0.05  # seconds


def read_fields(path: Path, wanted: Sequence[str | None]) -> dict[str | None, Source]:
    """Some fields of a pickle, or all of them. The others are let go."""
    splits = _splits(path)
    fields = [name for name, value in splits[0].items() if _is_feature(name, plain(value))]
    if not fields or not set(wanted) <= set(fields):
        raise TrimodalError(
            f"`field` (or --field) must be one of the features in {path}: "
            f"{', '.join(map(str, fields)) or 'it has none'}"
        )
    return {field: _Field(path, splits, field) for field in fields if field in wanted or not wanted}


class _Field(Source):
    def __init__(self, path: Path, splits: Sequence[dict[str, Any]], field: str) -> None:
        self.path = path
        self._values: dict[str, NDArray[Any]] = {}
        self._timed: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
        try:
            for split in splits:
                self._add(split, field)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise TrimodalError(
                f"{path} is not in the layout of MMSA or MulT, at its {field}: {error!r}"
            ) from None
        self.width = plain(splits[0][field]).shape[2]

    def _add(self, split: dict[str, Any], field: str) -> None:
        padded = plain(split[field])
        for written, values, length in zip(
            plain(split["id"]), padded, _lengths(split, field), strict=True
        ):
            name = self._name(plain(written))
            if name in self._values and isinstance(written, str | bytes):
                raise ValueError(f"the id {name} is repeated")
            self._values[name] = _unpadded(values, length)

    def _name(self, written: Any) -> str:
        """MMSA's id is `video$_$clip`. MulT's is the video, a start and an end."""
        if isinstance(written, str | bytes):
            return _text(written).replace(SEPARATOR, "_")
        video, start, end = map(_text, written)
        name = f"{video} {start} {end}"
        for known in {video, video.rpartition("_")[0]} - {""}:  # some add a number to the video
            self._timed[known].append((max(float(start), 0), float(end), name))
        return name

    def entries(self) -> Sequence[str]:
        return list(self._values)

    def find(self, clip: Clip) -> str | None:
        if clip.id in self._values:
            return clip.id
        timed = [part for name in recording_names(clip) for part in self._timed.get(name, ())]
        if not timed:
            return None
        if (span := recording_span(clip)) is None:
            raise TrimodalError(untimed(clip, self.path.name))
        gap, name = min((abs(start - span[0]) + abs(end - span[1]), n) for start, end, n in timed)
        return name if gap <= 2 * _SAME_TIME else None

    def rows(self, entry: str, clip: Clip) -> Rows:
        """The pickle has no times: rows are spread over the clip, or get a second each."""
        values = self._values[entry]
        if not len(values):
            raise EmptyError("only padding was imported")
        start, end = recording_span(clip) or (0, np.inf)
        edges = np.linspace(0, end - start if isfinite(end) else len(values), len(values) + 1)
        return Rows(values, np.stack([edges[:-1], edges[1:]], axis=1).astype(np.float32))


def _splits(path: Path) -> list[dict[str, Any]]:
    data = load(path)
    parts = data.values() if isinstance(data, dict) else ()
    splits = [part for part in parts if isinstance(part, dict)]
    if not splits or not all("id" in split for split in splits):
        raise TrimodalError(
            f"{path} is not a dictionary of splits that each have an `id`, as those of MMSA and "
            "MulT are, so its rows cannot be matched with clips"
        )
    return splits


def _is_feature(name: str, value: object) -> bool:
    if name in ("text_bert", "labels") or not isinstance(value, np.ndarray):
        return False
    return value.ndim == 3 and value.dtype.kind in "biuf"


def _lengths(split: dict[str, Any], field: str) -> Sequence[int | None]:
    if f"{field}_lengths" in split:
        return [int(length) for length in plain(split[f"{field}_lengths"])]
    values = plain(split[field])
    if field == "text" and "text_bert" in split:  # BERT's output is not zero at the padding
        mask = plain(split["text_bert"])[:, 1]
        if mask.shape == values.shape[:2]:
            return [int(length) for length in mask.sum(axis=1)]
    return [None] * len(values)


def _unpadded(values: NDArray[Any], length: int | None) -> NDArray[Any]:
    """MMSA pads after the rows. MulT pads before them, with zeros, and gives no length."""
    filled = np.flatnonzero(values.any(axis=1))
    if not len(filled):
        return values[:0]
    first, last = filled[0], filled[-1] + 1
    if length is None or length > len(values) or (first and last > length):
        return values[first:last]
    return values[:length]


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
