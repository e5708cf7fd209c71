"""Cutting faces out of a clip's frames while they are decoded."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import UnreadableError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.faces import BOX
from trimodal.features.settings import Settings, setting

MOST = "Most faces per clip. A clip with more keeps this many, evenly spread."

_MARGIN = 1.1  # a crop's side, in sides of the face's box
_LONGEST_SIDE = 1920  # pixels; a face in 4K video is still larger than any crop


@dataclass(frozen=True, kw_only=True)
class OnFacesSettings(Settings):
    """What an extractor that reads faces must be told."""

    faces: str = setting("faces", "The name of the `faces` feature to read.", hashed=False)


S = TypeVar("S", bound=OnFacesSettings)


class OnFaces(Extractor[S, Rows]):
    """An extractor that reads another feature's faces."""

    @property
    def reads(self) -> Source:
        return "picture"

    @property
    def upstream(self) -> str | None:
        return self.settings.faces


def crop_faces(clip: Clip, faces: Rows | None, size: int, most: int) -> Rows:
    """Give (faces, size, size, 3) in RGB bytes, with the faces' spans."""
    from trimodal.features.media.frames import frames_at

    assert faces is not None
    kept = np.linspace(0, len(faces) - 1, min(len(faces), most)).round().astype(int)
    frames = frames_at(clip, faces.spans[kept, 0].tolist(), _LONGEST_SIDE)
    boxes = faces.values[kept]
    crops = [_crop(frame.image, box, size) for box, frame in zip(boxes, frames, strict=False)]
    if len(crops) < len(kept):
        raise UnreadableError(f"{clip.media} ends before the last face that was found in it")
    return Rows(np.stack(crops), faces.spans[kept])


def _crop(image: NDArray[np.uint8], face: NDArray[np.float32], size: int) -> NDArray[Any]:
    import cv2

    box = face[:4] * len(image)
    centre, extent = box[:2] + box[2:] / 2, box[2:]
    if face[BOX.index("score")]:  # a whole frame is taken as it is
        extent = np.full(2, extent.max() * _MARGIN)
    width, height = np.maximum(extent.round(), 1).astype(int).tolist()
    patch = cv2.getRectSubPix(image, (width, height), (centre - 0.5).tolist())
    how = cv2.INTER_AREA if max(width, height) > size else cv2.INTER_LINEAR
    return cv2.resize(patch, (size, size), interpolation=how)
