"""Networks that look at one picture at a time: VGG16, FAb-Net and transformers' image encoders."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.layers import stored
from trimodal.features.extractors.networks.batches import DTYPES, Batcher, to_device, to_numpy
from trimodal.features.extractors.networks.pretrained import fill, load_checkpoint
from trimodal.features.settings import Precision
from trimodal.features.tail import Tail

_PIXELS = 16 * 112 * 112  # in a batch on the CPU
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_VGG16 = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_FABNET = (3, 32, 64, 128, 256, 256, 256, 256, 256)


class PictureNetwork:
    """Runs a module that maps a batch of pictures to (pictures, layers, ...) over many clips."""

    def __init__(
        self, module: nn.Module, precision: Precision, device: str, most: int | None
    ) -> None:
        self.module = module.to(device, DTYPES[precision]).eval()
        self.module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.batches = Batcher(device, _PIXELS, most)

    def __call__(self, clips: Sequence[Rows]) -> list[Rows]:
        """Map each clip's (pictures, height, width, channels) to its rows."""
        pictures = [picture[None] for clip in clips for picture in clip.values]
        sizes = [picture.shape[1] * picture.shape[2] for picture in pictures]
        done = iter(self.batches.map(self._run, pictures, sizes))
        return [Rows(stored(np.stack([next(done) for _ in c.spans])), c.spans) for c in clips]

    def _run(self, batch: list[NDArray[np.uint8]]) -> list[NDArray[np.float32]]:
        return list(to_numpy(self.module(to_device(batch, self.device))))


class PictureTail(Tail):
    """Carries each stored row through such a module, with one layer as its output."""

    def __init__(self, module: nn.Module, width: int) -> None:
        super().__init__()
        self.module, self.width = module, width

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        result = torch.zeros(*mask.shape, self.width, device=values.device)
        rows = values[mask]
        return result.index_put((mask,), self.module(rows)[:, 0].float()) if len(rows) else result


class Pixels(nn.Module):
    """Bytes of (pictures, height, width, 1 or 3) to normalised (pictures, 3, height, width)."""

    def __init__(self, mean: float | Sequence[float], deviation: float | Sequence[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean), persistent=False)
        self.deviation = nn.Buffer(255 * torch.tensor(deviation), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        # Channels stay last in memory, which convolutions run fastest on.
        return ((pictures - self.mean) / self.deviation).permute(0, 3, 1, 2)


class Vgg(nn.Module):
    """VGG16's blocks from `first` + 1 on. Layer n is the output of the nth pooling."""

    def __init__(self, path: Path, layers: Sequence[int], first: int, pooled: bool) -> None:
        super().__init__()
        parts: list[nn.Module] = []
        ends, width = [0], 3
        for block in _VGG16:
            for wider in block:
                parts += [nn.Conv2d(width, wider, 3, padding=1), nn.ReLU(inplace=True)]
                width = wider
            parts.append(nn.MaxPool2d(2))
            ends.append(len(parts))
        fill(nn.Sequential(*parts), load_checkpoint(path), path, "features.")
        blocks = [nn.Sequential(*parts[ends[n] : ends[n + 1]]) for n in range(first, max(layers))]
        self.pixels = nn.Identity() if first else Pixels(*_IMAGENET)
        self.blocks = nn.ModuleList(blocks)
        self.layers, self.first, self.pooled = layers, first, pooled
        self.width = _VGG16[max(layers) - 1][-1]

    def forward(self, pictures: Tensor) -> Tensor:
        maps, kept = self.pixels(pictures), {}
        for number, block in enumerate(self.blocks, self.first + 1):
            maps = block(maps)
            if number in self.layers:
                kept[number] = maps.float().mean((2, 3)) if self.pooled else maps
        return torch.stack([kept[number] for number in self.layers], dim=1)


class FabNet(nn.Module):
    """The encoder of Wiles et al. (2018), from faces of 256 pixels to 256 values."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        parts: list[nn.Module] = []
        for number, (width, wider) in enumerate(pairwise(_FABNET)):
            parts.append(nn.Conv2d(width, wider, 4, stride=2, padding=1))
            parts += [nn.BatchNorm2d(wider)] if 0 < number < 7 else []
            parts += [nn.LeakyReLU(0.2)] if number < 7 else []
        self.pixels = Pixels(0.0, 1.0)
        self.encoder = nn.Sequential(*parts)
        checkpoint = load_checkpoint(path)
        if not isinstance(checkpoint, dict) or "state_dict_model" not in checkpoint:
            raise TrimodalError(f"{path} is not a FAb-Net checkpoint: it has no state_dict_model")
        fill(self.encoder, checkpoint["state_dict_model"], path, "encoder.")

    def forward(self, pictures: Tensor) -> Tensor:
        values: Tensor = self.encoder(self.pixels(pictures))
        return values.flatten(1)[:, None]


class ImageEncoder(nn.Module):
    """A transformers model, with each picture's tokens pooled as `pool` says."""

    def __init__(
        self, model: Any, pixels: nn.Module, layers: Sequence[int], first: int, pool: str
    ) -> None:
        from trimodal.features.extractors.networks.encoders import encoder_of

        super().__init__()
        embeddings = getattr(model, "embeddings", None)
        special = [getattr(embeddings, name, None) for name in ("cls_token", "register_tokens")]
        self.special = sum(tokens.shape[1] for tokens in special if tokens is not None)
        if pool == "cls" and not self.special:
            raise TrimodalError(f"{model.config.model_type} has no class token. Set pool to mean.")
        self.pixels = nn.Identity() if first else pixels
        self.encoder = encoder_of(model, max(layers), first)
        self.layers, self.pool = layers, pool

    def forward(self, pictures: Tensor) -> Tensor:
        rows, _ = self.encoder(self.pixels(pictures).unbind(), self.layers)
        tokens: Tensor = rows.unflatten(0, (len(pictures), -1)).transpose(1, 2)
        if self.pool == "none":
            return tokens  # (pictures, layers, tokens, width)
        return tokens[:, :, 0] if self.pool == "cls" else tokens[:, :, self.special :].mean(2)
