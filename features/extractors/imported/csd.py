"""Computational sequences of the CMU Multimodal SDK, read one clip at a time.

The layout is HDF5: `<root>/data/<video>/{features,intervals}`, and `<root>/metadata`.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
from trimodal.features.extractors.imported.source import (
    Source,
    recording_names,
    recording_span,
    untimed,
)

_SEGMENT = re.compile(r"(\[\d+\])+$")  # the SDK's `align` names the parts of a video `video[3]`
_SAMPLE = 64  # entries that vote on the file's width


class Csd(Source):
    """An open `.csd` file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = h5py.File(path, "r", locking=False)
            root = _member(self.file, next(iter(self.file), ""))
            self._data = _member(root, "data")
            self._parts: dict[str, list[str]] = defaultdict(list)
            for key in (keys := sorted(self._data)):
                self._parts[_SEGMENT.sub("", key)].append(key)
            sample = [self._array(key, "features") for key in keys[:: len(keys) // _SAMPLE + 1]]
            widths = Counter(array.shape[-1] for array in sample if array.size)
            if not widths:
                raise ValueError("it has no rows")
        except (OSError, ValueError, TypeError) as error:
            raise TrimodalError(f"{path} is not a whole .csd file of numbers: {error}") from None
        self.width = widths.most_common(1)[0][0]
        self.names = _dimension_names(root, self.width)

    def entries(self) -> Sequence[str]:
        return list(self._parts)

    def find(self, clip: Clip) -> str | None:
        names = [clip.id, *recording_names(clip)]
        return next((name for name in names if name in self._parts), None)

    def rows(self, entry: str, clip: Clip) -> Rows:
        """The rows whose middle lies in the clip."""
        span, files = recording_span(clip), recording_names(clip)[1:]
        if entry == clip.id and (clip.cut or (files and entry not in files)):
            span = None  # the entry is the clip's own, on whichever clock
        elif span is None and entry not in (clip.id, *files):
            raise TrimodalError(untimed(clip, self.path.name))
        start, end = span or (-inf, inf)
        try:
            parts = {key: self._within(key, start, end) for key in self._parts[entry]}
            key = max(parts, key=lambda key: len(parts[key][0]))
            chosen, times = parts[key]
            if not len(chosen):
                raise EmptyError("no imported rows in its span")
            block = self._array(key, "features")[chosen[0] : chosen[-1] + 1]
            values = block.reshape(len(block), -1)[chosen - chosen[0]]
        except (OSError, ValueError, IndexError) as error:
            raise UnreadableError(f"{self.path}, {entry}: {error}") from None
        start = start if span else max(times.min(), 0)
        return Rows(values, (times.clip(start, end) - start).astype(np.float32))

    def whole(self, video: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """A video's intervals and features, for a file as small as one of labels."""
        try:
            times, values = (self._array(video, name)[()] for name in ("intervals", "features"))
            return times.reshape(-1, 2), values.reshape(times.size // 2, self.width)
        except (OSError, ValueError) as error:
            raise TrimodalError(f"{self.path} is damaged at {video}: {error}") from None

    def _within(self, key: str, start: float, end: float) -> tuple[NDArray[Any], NDArray[Any]]:
        times = self._array(key, "intervals")[()].reshape(-1, 2)
        middles = times.mean(axis=1)
        chosen = np.flatnonzero((middles >= start) & (middles < end))
        return chosen, times[chosen]

    def _array(self, key: str, name: str) -> Any:
        array = _member(_member(self._data, key), name)
        if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "biuf" or not array.ndim:
            raise ValueError(f"the {name} of {key} are not an array of numbers")
        return array


def _member(group: Any, name: str) -> Any:
    """Open a member, refusing HDF5's ways of reading other files."""
    if not (name and isinstance(group, h5py.Group) and group.id.links.exists(name.encode())):
        raise ValueError(f"it has no {name or 'content'}")
    if isinstance(group.get(name, getlink=True), h5py.HardLink):
        member = group[name]
        if not isinstance(member, h5py.Dataset) or not (member.external or member.is_virtual):
            return member
    raise ValueError(f"{name} points outside the file")


def _dimension_names(root: Any, width: int) -> list[str]:
    try:
        names = json.loads(_member(_member(root, "metadata"), "dimension names")[0])
    except (OSError, ValueError, TypeError, IndexError):
        return []
    return [str(name) for name in names] if isinstance(names, list) and len(names) == width else []
