"""Batches of clips of similar length, so that little of each is padding."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError
from trimodal.training.column import Column
from trimodal.training.dataset import Clips
from trimodal.training.layout import Layout
from trimodal.training.padded import Padded
from trimodal.training.settings import ModelSettings

T = TypeVar("T")
Batch = dict[str, Padded]
Indices = NDArray[np.int64]

# Clips are sorted within this many batches. More would pad less, but mix less too.
_SORTED_TOGETHER = 8


class Batches:
    """The features of one split, prepared for one model."""

    def __init__(
        self,
        clips: Clips,
        settings: ModelSettings,
        device: torch.device,
        layouts: Mapping[str, Layout] | None = None,
    ) -> None:
        """Give the `layouts` of the training clips, unless these are they."""
        self.ids = clips.ids
        self.device = device
        self.columns = {
            name: Column(name, clips, settings.adapter(name), device, (layouts or {}).get(name))
            for name in settings.features()
        }
        self.lengths: Indices = np.sum([column.lengths for column in self.columns.values()], 0)

    @property
    def layouts(self) -> dict[str, Layout]:
        """The row of each feature."""
        return {name: column.layout for name, column in self.columns.items()}

    def by_length(self, size: int) -> list[Indices]:
        """Every clip once, from short to long."""
        return _cut(self.lengths.argsort(kind="stable"), size)

    def shuffled(self, chosen: Indices, size: int, random: np.random.Generator) -> list[Indices]:
        """One epoch. The batches differ in size by one clip at most, so none is a stray few."""
        drawn = _cut(random.permutation(chosen), size)
        batches: list[Indices] = []
        for first in range(0, len(drawn), _SORTED_TOGETHER):
            together = drawn[first : first + _SORTED_TOGETHER]
            clips = np.concatenate(together)
            clips = clips[self.lengths[clips].argsort(kind="stable")]
            batches += np.array_split(clips, len(together))
        return [batches[index] for index in random.permutation(len(batches))]

    def load(self, batches: Sequence[Indices]) -> Iterator[Batch]:
        """Pad each batch. What is streamed to a card is read one batch ahead."""
        if self.device.type == "cpu" or all(column.held for column in self.columns.values()):
            yield from map(self._batch, batches)
            return
        with ThreadPoolExecutor(1) as reader:
            coming = [reader.submit(self._batch, chosen) for chosen in batches[:1]]
            for chosen in batches[1:]:
                coming.append(reader.submit(self._batch, chosen))
                yield coming.pop(0).result()
            yield from (batch.result() for batch in coming)

    def _batch(self, chosen: Indices) -> Batch:
        return {name: column.batch(chosen) for name, column in self.columns.items()}


def _cut(clips: Indices, size: int) -> list[Indices]:
    return np.array_split(clips, math.ceil(len(clips) / size)) if len(clips) else []


class Pieces:
    """Cuts batches into ever more pieces, for as long as the card runs out of memory."""

    def __init__(self) -> None:
        self.count = 1

    def run(self, batch: Batch, work: Callable[[list[tuple[slice, Batch]]], T]) -> T:
        """Call `work` with the place and features of each piece. It must be able to start over."""
        clips = len(next(iter(batch.values())).mask)
        while True:
            size = math.ceil(clips / self.count)
            places = [slice(first, first + size) for first in range(0, clips, size)]
            try:
                return work([(at, batch if size == clips else _part(batch, at)) for at in places])
            except torch.OutOfMemoryError:
                if size == 1:
                    raise TrimodalError(
                        "the GPU has too little free memory for even one clip. Free the card, "
                        "pool or shorten the longest feature, or set runtime.device to cpu."
                    ) from None
            self.count *= 2


def _part(batch: Batch, at: slice) -> Batch:
    return {name: Padded(*(part[at] for part in padded)) for name, padded in batch.items()}
