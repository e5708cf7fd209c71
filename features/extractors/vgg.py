"""VGG16 on face crops or on patches of a spectrogram, as in the QAP paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractor import Source
from trimodal.features.extractors.crops import MOST, OnFaces, OnFacesSettings, crop_faces
from trimodal.features.extractors.layers import (
    PRECISION,
    RAW,
    check_layers,
    numbered,
    regular_spans,
    tuned,
)
from trimodal.features.extractors.mel import log_mel
from trimodal.features.media import RATE
from trimodal.features.settings import Precision, setting
from trimodal.features.weights import OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.pictures import PictureNetwork
    from trimodal.features.tail import Tail

_BLOCKS = 5
_FILES = ("model.safetensors", "pytorch_model.bin")
_BANDS, _HOP, _PATCH = 128, 200, 32  # Dai et al. (2021): 12.5 ms a frame, 32 frames a patch
_QUIETEST, _LOUDEST = -8.0, 2.0  # log10 of the power that becomes black, and white


@dataclass(frozen=True, kw_only=True)
class VggSettings(OnFacesSettings):
    """VGG16's view of each face, or of each 0.4 s of sound."""

    input: Literal["faces", "spectrogram"] = setting("faces", "What the network looks at.")
    model: str = setting(
        "timm/vgg16.tv_in1k", "A hub name or a folder, with keys `features.N`.", hashed=False
    )
    layers: tuple[int, ...] = setting(
        (-1,),
        "Blocks to keep, from 1 to 5, with negatives counted from the top. `[0]` keeps the "
        "pictures, for tuning the whole network.",
        min_length=1,
    )
    pool: Literal["mean", "none"] = setting(
        "mean", "`mean` averages over a picture's positions. `none` keeps them, for a tail."
    )
    size: int = setting(112, "Side of a face's crop, in pixels.", ge=32, le=512)
    most: int = setting(300, MOST, ge=1)
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, pooled=False)
        if self.layers == RAW:
            return
        if not all(0 < abs(layer) <= _BLOCKS for layer in self.layers):
            raise ValueError(f"layers is {list(self.layers)}; allowed: [0], 1 to 5, -1 to -5")
        if len(self.layers) > 1 and (self.pool == "none" or min(numbered(self.layers, 5)) < 4):
            raise ValueError("blocks differ in shape: only 4 and 5, pooled, can be kept together")


class Vgg(OnFaces[VggSettings]):
    """A row per face or patch."""

    settings_type = VggSettings
    chunk = 128

    @property
    def reads(self) -> Source:
        return "picture" if self.settings.input == "faces" else "sound"

    @property
    def upstream(self) -> str | None:
        return self.settings.faces if self.settings.input == "faces" else None

    def weights(self) -> Mapping[str, Weights]:
        return {"model": OnHub(self.settings.model, files=("|".join(_FILES),))}

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        if self.settings.input == "faces":
            return crop_faces(clip, upstream, self.settings.size, self.settings.most)
        return _patches(clip)

    def encode(self, prepared: Sequence[Rows]) -> list[Rows]:
        return list(prepared) if self.settings.layers == RAW else self._network(prepared)

    def tail(self, depth: int | None) -> "Tail":
        from trimodal.features.extractors.networks import pictures

        pooled = self.settings.pool != "none" and self.settings.layers != RAW
        first, last = tuned(self.settings.layers, _BLOCKS, depth, pooled)
        network = pictures.Vgg(self._file(), [last], first, pooled=True)
        return pictures.PictureTail(network, network.width)

    def _file(self) -> Path:
        folder = self.fetch("model")
        return next(folder / name for name in _FILES if (folder / name).is_file())

    @cached_property
    def _network(self) -> "PictureNetwork":
        from trimodal.features.extractors.networks import pictures

        kept = numbered(self.settings.layers, _BLOCKS)
        network = pictures.Vgg(self._file(), kept, 0, self.settings.pool == "mean")
        return pictures.PictureNetwork(
            network, self.settings.precision, self.device, self.runtime.batch_size
        )


def _patches(clip: Clip) -> Rows:
    """Grey pictures of (bands, frames, 1), on one scale for all clips so that loudness shows."""
    from trimodal.features.media.sound import read_sound

    samples = read_sound(clip, least=2 * _HOP)
    # With a shorter transform, some of the 128 bands would be empty.
    levels = (log_mel(samples, _BANDS, _HOP, size=1024) - _QUIETEST) / (_LOUDEST - _QUIETEST)
    shades = (255 * levels.clip(0, 1)).round().astype(np.uint8)
    shades = np.pad(shades, ((0, -len(shades) % _PATCH), (0, 0)))
    patches = shades.reshape(-1, _PATCH, _BANDS, 1).transpose(0, 2, 1, 3)
    step = _PATCH * _HOP / RATE
    return Rows(patches.copy(), regular_spans(len(patches), step, len(samples) / RATE))
