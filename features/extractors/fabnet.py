"""FAb-Net's embedding of each face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractors.crops import MOST, OnFaces, OnFacesSettings, crop_faces
from trimodal.features.settings import setting
from trimodal.features.weights import FromMaker, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.pictures import PictureNetwork

_SIZE = 256
_RELEASE = FromMaker(
    "fabnet/affectnet_4views.pth",
    url="https://www.robots.ox.ac.uk/~vgg/research/unsup_learn_watch_faces/release_bmvc_fabnet.zip",
    archive=True,
)


@dataclass(frozen=True, kw_only=True)
class FabNetSettings(OnFacesSettings):
    """FAb-Net's 256 values for each face."""

    model: str | None = setting(
        None, "A FAb-Net checkpoint. Default: its makers' `affectnet_4views.pth`.", hashed=False
    )
    most: int = setting(300, MOST, ge=1)


class FabNet(OnFaces[FabNetSettings]):
    """A row per face."""

    settings_type = FabNetSettings
    chunk = 128

    def weights(self) -> Mapping[str, Weights]:
        return {"model": Weights(self.settings.model) if self.settings.model else _RELEASE}

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        return crop_faces(clip, upstream, _SIZE, self.settings.most)

    def encode(self, prepared: Sequence[Rows]) -> list[Rows]:
        return self._network(prepared)

    @cached_property
    def _network(self) -> "PictureNetwork":
        from trimodal.features.extractors.networks import pictures

        network = pictures.FabNet(self.fetch("model"))
        return pictures.PictureNetwork(network, "fp32", self.device, self.runtime.batch_size)
