"""One feature of one split, from which padded batches are cut."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.training.dataset import Clips
from trimodal.training.layout import Layout
from trimodal.training.moments import Moments
from trimodal.training.padded import Padded, pad
from trimodal.training.preparation import pools_beforehand, prepare
from trimodal.training.settings import AdapterSettings

BLOCK_BYTES = 4 << 20
# Above these sizes a feature is read from its memory map batch by batch. That costs little,
# unless the rows have to be pooled again each time.
HELD_BYTES = 128 << 20
HELD_POOLED_BYTES = 1 << 30
CARD_SHARE = 0.25  # of the card's free memory


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """Hand an array over without waiting for the card."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Column:
    """Held on the device if it fits there, and streamed otherwise. The batches are the same."""

    def __init__(
        self,
        name: str,
        clips: Clips,
        settings: AdapterSettings,
        device: torch.device,
        layout: Layout | None = None,
    ) -> None:
        """Without a `layout` these are the training clips, which define it and the `moments`."""
        self.name = name
        self.clips = clips
        self.device = device
        self.rows = prepare(name, clips, settings)
        pooled = pools_beforehand(settings)
        self.lengths = np.array([len(rows) for rows in clips.features[name]], np.int64)
        if pooled:
            self.lengths = self.lengths.clip(max=1)
        self.starts = self.lengths.cumsum() - self.lengths
        self.layout = layout or self._own_layout(settings)
        self.moments = Moments()
        self.held = self._room(pooled)
        self._scan(measure=layout is None and not settings.tail and settings.scale != "none")

    def batch(self, chosen: NDArray[np.int64]) -> Padded:
        """Pad the rows of some clips."""
        if not self.held:
            arrays = pad([self.rows[clip] for clip in chosen.tolist()], self.layout)
            return Padded(*(to_device(array, self.device) for array in arrays))
        lengths = self.lengths[chosen, None]
        steps = np.arange(lengths.max(initial=1))
        # Row 0 of what is held is the padding.
        index = to_device((self.starts[chosen, None] + 1 + steps) * (steps < lengths), self.device)
        values, spans = (
            held.index_select(0, index.flatten()).unflatten(0, index.shape) for held in self.held
        )
        return Padded(values, index > 0, spans)

    def _own_layout(self, settings: AdapterSettings) -> Layout:
        if not self.lengths.any():
            raise TrimodalError(
                f"feature {self.name} is empty for every training clip. "
                "Check the corpus with `trimodal check`, or take the feature out of this model."
            )
        first = int(self.lengths.argmax())
        stored = self.clips.features[self.name][first].values
        if not settings.tail and (stored.dtype.kind != "f" or stored.ndim not in (2, 3)):
            raise TrimodalError(
                f"feature {self.name} holds an encoder's raw input, which only a tail can read. "
                f"Set adapters.{self.name}.tail, or store a layer of the encoder."
            )
        values = self.rows[first].values
        return Layout(values.shape[1:], values.dtype.name)

    def _room(self, pooled: bool) -> tuple[Tensor, Tensor] | None:
        count = int(self.lengths.sum()) + 1
        limit: float = HELD_POOLED_BYTES if pooled else HELD_BYTES
        if self.device.type == "cuda":
            limit = CARD_SHARE * torch.cuda.mem_get_info(self.device)[0]
        if count * self.layout.bytes > limit:
            return None
        dtype = torch.from_numpy(np.zeros(0, self.layout.dtype)).dtype
        values = torch.zeros(count, *self.layout.shape, dtype=dtype, device=self.device)
        return values, torch.zeros(count, 2, dtype=torch.float32, device=self.device)

    def _scan(self, *, measure: bool) -> None:
        """Read every row once: to check it, to measure it and to hold it."""
        start = 1
        for block in self._blocks():
            values = np.concatenate([rows.values for rows in block], dtype=self.layout.dtype)
            if not np.isfinite(values).all():
                raise self._not_finite()
            if measure:
                self.moments.add(values)
            if self.held:
                spans = np.concatenate([rows.spans for rows in block])
                for held, part in zip(self.held, (values, spans), strict=True):
                    held[start : start + len(part)] = torch.from_numpy(part)
            start += len(values)

    def _blocks(self) -> Iterator[Sequence[Rows]]:
        block: list[Rows] = []
        size = 0
        for index in np.flatnonzero(self.lengths).tolist():
            with np.errstate(invalid="ignore"):  # `_scan` names the clip instead
                rows = self.rows[index]
            if rows.values.shape[1:] != self.layout.shape:
                raise TrimodalError(
                    f"feature {self.name} of clip {self.clips.ids[index]} has rows of shape "
                    f"{rows.values.shape[1:]}, but the model reads {self.layout.shape}. "
                    "Extract it with the recipe that the model was trained on."
                )
            block.append(rows)
            size += rows.values.nbytes
            if size >= BLOCK_BYTES:
                yield block
                block, size = [], 0
        if block:
            yield block

    def _not_finite(self) -> TrimodalError:
        # Context spreads a bad value to other clips, so look for it in what was stored.
        stored = zip(self.clips.ids, self.clips.features[self.name], strict=True)
        bad = [clip for clip, rows in stored if not np.isfinite(rows.values).all()]
        where = f"in {len(bad)} clips, first in {bad[0]}" if bad else "once it is pooled"
        return TrimodalError(
            f"feature {self.name} holds NaN or infinity {where}. "
            "Repair those clips, or take them out of the corpus."
        )
