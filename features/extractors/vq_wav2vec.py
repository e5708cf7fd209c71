"""Speech as discrete codes, from fairseq's vq-wav2vec."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.layers import regular_spans, sample_windows
from trimodal.features.media import RATE
from trimodal.features.settings import Settings, setting
from trimodal.features.weights import FromMaker, Weights

FAIRSEQ = "https://dl.fbaipublicfiles.com/fairseq/wav2vec"
HOP, FIELD = 160, 465  # samples between codes, and behind each
WINDOW = 2046  # codes: SpeechBERT's positions, less its two special tokens
QUANTISER = "A k-means vq-wav2vec checkpoint. Default: fairseq's `vq-wav2vec_kmeans.pt`."


@dataclass(frozen=True, kw_only=True)
class VqWav2vecSettings(Settings):
    """vq-wav2vec's code for each 10 ms of speech."""

    model: str | None = setting(None, QUANTISER, hashed=False)
    output: Literal["vectors", "codes"] = setting(
        "vectors", "The codebook's vectors, or their numbers, one for each group."
    )
    pool: Literal["none", "mean"] = setting("none", "`mean` gives one vector per clip.")

    def __post_init__(self) -> None:
        if self.output == "codes" and self.pool != "none":
            raise ValueError("codes cannot be averaged; set output to vectors")


class VqWav2vec(Extractor[VqWav2vecSettings, NDArray[np.float32]]):
    """A row per code, in windows beyond 20 s."""

    settings_type = VqWav2vecSettings

    @property
    def reads(self) -> Source:
        return "sound"

    def weights(self) -> Mapping[str, Weights]:
        return {"quantiser": quantiser_weights(self.settings.model)}

    def prepare(self, clip: Clip, upstream: Rows | None) -> NDArray[np.float32]:
        from trimodal.features.media.sound import read_sound

        return read_sound(clip, least=FIELD)

    def encode(self, prepared: Sequence[NDArray[np.float32]]) -> list[Rows]:
        results = []
        for samples in prepared:
            codes = np.concatenate(self._quantiser.codes(samples))
            values = codes if self.settings.output == "codes" else self._quantiser.vectors(codes)
            end = len(codes) * HOP / RATE
            if self.settings.pool == "mean":
                results.append(Rows(values.mean(0, keepdims=True), regular_spans(1, end, end)))
            else:
                results.append(Rows(values, regular_spans(len(codes), HOP / RATE, end)))
        return results

    @cached_property
    def _quantiser(self) -> "Quantiser":
        return Quantiser(self.fetch("quantiser"), self.device)


def quantiser_weights(path: str | None) -> Weights:
    """The checkpoint that the user names, or else fairseq's."""
    name = "vq-wav2vec_kmeans.pt"
    return Weights(path) if path else FromMaker(f"fairseq/{name}", url=f"{FAIRSEQ}/{name}")


class Quantiser:
    """A loaded vq-wav2vec."""

    def __init__(self, path: Path, device: str) -> None:
        from trimodal.features.extractors.networks import batches, fairseq

        self._network = fairseq.VqWav2vec(path, HOP, FIELD).to(device).eval()
        self._batches = batches.Batcher(device, 1, most=1)

    def codes(self, samples: NDArray[np.float32]) -> list[NDArray[np.int16]]:
        """(frames, groups) for each window of a clip."""
        parts = sample_windows(samples, HOP, FIELD, WINDOW)
        return self._batches.map(self._run, parts, [len(part) for part in parts])

    def vectors(self, codes: NDArray[np.int16]) -> NDArray[np.float32]:
        """The (frames, width) that codes stand for."""
        books: NDArray[np.float32] = self._network.codebook.cpu().numpy()
        return books[np.arange(len(books)), codes].reshape(len(codes), -1)

    def _run(self, batch: list[NDArray[np.float32]]) -> list[Any]:
        from trimodal.features.extractors.networks.batches import to_device

        return [self._network(to_device(batch, self._batches.device)).short().cpu().numpy()]
