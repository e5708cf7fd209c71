"""An encoder over tokens or frames, made ready for extraction or offered as a tail."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trimodal.features.extractor import AnyExtractor
from trimodal.features.extractors.layers import depth_of, numbered, windows
from trimodal.features.extractors.networks.batches import DTYPES, Batcher, to_device, to_numpy
from trimodal.features.extractors.networks.encoders import Encoder, encoder_of
from trimodal.features.tail import Tail

_ROWS = 2048  # in a batch on the CPU


class SequenceNetwork:
    """Turns the windows of clips into the chosen hidden states."""

    def __init__(self, model: Any, extractor: AnyExtractor) -> None:
        """The extractor's settings give `layers` and `precision`, and its runtime the rest."""
        layers, precision = extractor.settings.layers, extractor.settings.precision
        device = extractor.device
        layers = numbered(layers, depth_of(model.config.to_dict()))
        self.encoder = encoder_of(model, max(layers)).to(device, DTYPES[precision]).eval()
        self.layers, self.device = layers, device
        self.batches = Batcher(device, _ROWS, extractor.runtime.batch_size)

    def __call__(
        self, clips: Sequence[Sequence[NDArray[Any]]], every: int | None = 1, hop: int = 1
    ) -> list[NDArray[np.float32]]:
        """Give (rows, layers, width) for each clip: the mean of `every` rows, or of all for None.

        `hop` is how many items of a window make one row. A window before a clip's last must have a
        multiple of `every` rows.
        """
        flat = [window for clip in clips for window in clip]
        sizes = [max(len(window) // hop, 1) for window in flat]
        done = iter(self.batches.map(lambda batch: self._run(batch, every), flat, sizes))
        results = []
        for clip in clips:
            means, counts = zip(*(next(done) for _ in clip), strict=True)
            rows = np.concatenate(means) if len(means) > 1 else means[0]
            if every is None and len(rows) > 1:
                rows = np.average(rows, 0, counts, keepdims=True).astype(np.float32)
            results.append(rows)
        return results

    def _run(
        self, batch: list[NDArray[Any]], every: int | None
    ) -> list[tuple[NDArray[np.float32], int]]:
        inputs = to_device(batch, self.device).split([len(window) for window in batch])
        states, lengths = self.encoder(inputs, self.layers)
        kept = [-(-length // (every or length)) for length in lengths]
        if every != 1:  # on the device, so that less has to come back
            groups = [min(n - at, every or n) for n in lengths for at in range(0, n, every or n)]
            sizes = torch.tensor(groups).to(self.device)
            states = torch.segment_reduce(states.float(), "mean", lengths=sizes, unsafe=True)
        return list(zip(np.split(to_numpy(states), np.cumsum(kept)[:-1]), lengths, strict=True))


class SequenceTail(Tail):
    """The layers above a stored one, over the same windows as in extraction."""

    def __init__(self, model: Any, first: int, last: int, window: int, hop: int = 0) -> None:
        """With `hop`, stored rows are overlapping frames of samples that lie that far apart."""
        super().__init__()
        self.encoder: Encoder = encoder_of(model, last, first)
        self.width = model.config.hidden_size
        self.last, self.window, self.hop = last, window, hop

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        counts = mask.sum(1).tolist()
        lengths = [b - a for count in counts for a, b in windows(count, self.window)]
        result = torch.zeros(*mask.shape, self.width, device=values.device)
        if not lengths:
            return result
        inputs = values[mask].split(lengths)
        if self.hop:
            hop = self.hop
            inputs = tuple(torch.cat([x[:, :hop].flatten(), x[-1, hop:]]) for x in inputs)
        states, _ = self.encoder(inputs, [self.last])
        return result.index_put((mask,), states[:, 0].float())
