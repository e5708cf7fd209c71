"""Hidden states of an image encoder, such as DINOv2, on face crops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractors.crops import MOST, OnFaces, OnFacesSettings, crop_faces
from trimodal.features.extractors.layers import (
    LAYERS,
    MODEL_FILES,
    PRECISION,
    RAW,
    check_layers,
    depth_of,
    numbered,
    read_config,
    tuned,
)
from trimodal.features.settings import Precision, setting
from trimodal.features.weights import OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.pictures import ImageEncoder, PictureNetwork
    from trimodal.features.tail import Tail


@dataclass(frozen=True, kw_only=True)
class ImageSettings(OnFacesSettings):
    """An image encoder's hidden states for each face."""

    model: str = setting("facebook/dinov2-small", "A hub name or a folder.", hashed=False)
    layers: tuple[int, ...] = setting((-1,), LAYERS, min_length=1)
    pool: Literal["mean", "cls", "none"] = setting(
        "mean", "The mean of a picture's patches, its class token, or all tokens for a tail."
    )
    size: int = setting(224, "Side of a face's crop, in pixels.", ge=32, le=1024)
    most: int = setting(300, MOST, ge=1)
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, pooled=False)


class Image(OnFaces[ImageSettings]):
    """A row per face."""

    settings_type = ImageSettings
    chunk = 64

    def weights(self) -> Mapping[str, Weights]:
        files = (*MODEL_FILES, "preprocessor_config.json")
        return {"model": OnHub(self.settings.model, files=files)}

    def check(self) -> None:
        numbered(self.settings.layers, depth_of(self._config))

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        return crop_faces(clip, upstream, self.settings.size, self.settings.most)

    def encode(self, prepared: Sequence[Rows]) -> list[Rows]:
        return list(prepared) if self.settings.layers == RAW else self._network(prepared)

    def tail(self, depth: int | None) -> "Tail":
        from trimodal.features.extractors.networks.pictures import PictureTail

        config, pool = self._config, self.settings.pool
        pooled = pool != "none" and self.settings.layers != RAW
        first, last = tuned(self.settings.layers, depth_of(config), depth, pooled)
        width = config.get("hidden_size") or config["hidden_sizes"][last - 1]
        return PictureTail(self._encoder([last], first, "cls" if pool == "cls" else "mean"), width)

    def _encoder(self, layers: Sequence[int], first: int, pool: str) -> "ImageEncoder":
        from trimodal.features.extractors.networks.pictures import ImageEncoder, Pixels
        from trimodal.features.extractors.networks.pretrained import load_model

        folder = self.fetch("model")
        given = read_config(folder / "preprocessor_config.json")
        given = given if given.get("do_normalize", True) else {"image_mean": 0.0, "image_std": 1.0}
        pixels = Pixels(given.get("image_mean", 0.5), given.get("image_std", 0.5))
        model = load_model(folder)
        return ImageEncoder(getattr(model, "vision_model", model), pixels, layers, first, pool)

    @cached_property
    def _config(self) -> dict[str, Any]:
        config = read_config(self.fetch("model") / "config.json")
        return dict(config.get("vision_config", config))

    @cached_property
    def _network(self) -> "PictureNetwork":
        from trimodal.features.extractors.networks.pictures import PictureNetwork

        settings = self.settings
        encoder = self._encoder(numbered(settings.layers, depth_of(self._config)), 0, settings.pool)
        return PictureNetwork(encoder, settings.precision, self.device, self.runtime.batch_size)
