"""An extractor and a model from outside the package.

They share a module to keep the example short. Part them in real use: `plan` and every decoding
process import an extractor's module, and are seconds quicker without torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

import trimodal


@dataclass(frozen=True, kw_only=True)
class LoudnessSettings(trimodal.Settings):
    window: float = trimodal.setting(0.1, "Seconds per row.", ge=0.01)


class Loudness(trimodal.Extractor[LoudnessSettings, trimodal.Rows]):
    """The level of each window of sound, in decibels."""

    settings_type = LoudnessSettings
    version = 1  # raise it when the values change, and they are computed again
    reads = "sound"  # or "picture", or "text": what a clip's key hashes

    def prepare(self, clip: trimodal.Clip, upstream: trimodal.Rows | None) -> trimodal.Rows:
        size = round(self.settings.window * 16_000)
        sound = trimodal.read_sound(clip, least=size)  # mono, at 16 kHz
        windows = sound[: len(sound) // size * size].reshape(-1, size)
        level = 10 * np.log10(np.square(windows).mean(1, keepdims=True) + 1e-10)
        edges = np.arange(len(level) + 1, dtype=np.float32) * self.settings.window
        return trimodal.Rows(level, np.stack([edges[:-1], edges[1:]], axis=1))


class Maxima(trimodal.Fusion[trimodal.ModelSettings]):
    """A linear layer on the largest magnitude of each column."""

    settings_type = trimodal.ModelSettings

    def __init__(self, settings: trimodal.ModelSettings, widths: Mapping[str, int], outputs: int):
        super().__init__(settings, widths, outputs)
        self.linear = torch.nn.Linear(sum(widths[name] for name in settings.features()), outputs)

    def forward(self, features: Mapping[str, trimodal.Padded]) -> trimodal.Output:
        # Padding is zero, so it changes no maximum.
        maxima = [features[name].values.abs().amax(1) for name in self.settings.features()]
        return trimodal.Output(self.linear(torch.cat(maxima, dim=1)))
