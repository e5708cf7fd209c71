"""Reading shuffled batches from shards, against one HDF5 dataset per clip, on synthetic rows."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from benchmarks.case import Case, race
from trimodal.features.clip import Rows
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.reader import StoredFeature

_CLIPS, _SHARD, _BATCH = 10_240, 256, 32
_WIDTH, _MEAN_ROWS = 768, 15  # an encoder's tokens, for sentences as long as MOSI's


def run(device: str) -> list[Case]:
    """An epoch of batches from files that are in the page cache, on the CPU."""
    del device
    random = np.random.default_rng(0)
    keys = [f"{number:032x}" for number in range(_CLIPS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = ShardFolder(Path(scratch, "shards"))
        with h5py.File(Path(scratch, "clips.h5"), "w") as file:
            for first in range(0, _CLIPS, _SHARD):
                clips = {key: _rows(random) for key in keys[first : first + _SHARD]}
                folder.add(clips)
                for key, rows in clips.items():
                    file[key] = rows.values
        StoredFeature.write_order(folder.path, {key: key for key in keys})
        batches = random.permutation(_CLIPS).reshape(-1, _BATCH).tolist()
        feature = StoredFeature(folder.path)
        with h5py.File(Path(scratch, "clips.h5")) as file:

            def ours() -> float:
                return _epoch(lambda at: feature[at].values, batches)

            def baseline() -> float:
                return _epoch(lambda at: file[keys[at]][()], batches)

            if ours() != baseline():
                raise AssertionError("the two sides read different rows")
            return [race("read", ours, baseline, rounds=5)]


def _rows(random: np.random.Generator) -> Rows:
    count = int(random.gamma(2, _MEAN_ROWS / 2)) + 1
    return Rows(random.random((count, _WIDTH), np.float32), np.zeros((count, 2), np.float32))


def _epoch(read: Callable[[int], NDArray[Any]], batches: list[list[int]]) -> float:
    """Copy each batch's rows into one array, so that a memory map has to deliver every byte."""
    return sum(float(np.concatenate([read(at) for at in batch])[-1, -1]) for batch in batches)
