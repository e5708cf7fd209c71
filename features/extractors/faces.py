"""Where one person's face is in each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.tracking import follow
from trimodal.features.settings import Settings, setting
from trimodal.features.weights import FromMaker, InPackage, OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.detectors import Detect

BOX = ("left", "top", "width", "height", "score")
# The person's own right is the picture's left.
LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")

_YUNET = "face_detection_yunet_2023mar.onnx"
_WEIGHTS: dict[str, Weights] = {
    "yunet": OnHub("opencv/face_detection_yunet", files=(_YUNET,), asset="yunet"),
    "haar": InPackage(
        "data/haarcascade_frontalface_default.xml",
        package="cv2",
        install="opencv-python-headless<5",
    ),
    "insightface": FromMaker(
        "insightface/buffalo_l/det_10g.onnx",
        url="https://github.com/deepinsight/insightface/releases/download/model-zoo/buffalo_l.zip",
        archive=True,
    ),
}


@dataclass(frozen=True, kw_only=True)
class FacesSettings(Settings):
    """One person's box and landmarks, from which other extractors cut their crops."""

    detector: Literal["yunet", "haar", "insightface", "frame"] = setting(
        "yunet", "`frame` takes the whole picture, for video that is already cropped."
    )
    rate: float = setting(5.0, "Frames a second to look at.", gt=0, le=60)
    size: int = setting(
        640, "Pixels on the longer side that larger frames are searched at.", ge=64, le=4096
    )
    confidence: float = setting(
        0.6, "The least score that YuNet or InsightFace must give a face.", gt=0, lt=1
    )


class Faces(Extractor[FacesSettings, Rows]):
    """A row for each frame in which the person was found, in heights of the upright picture."""

    settings_type = FacesSettings

    @property
    def reads(self) -> Source:
        return "picture"

    def weights(self) -> Mapping[str, Weights]:
        detector = self.settings.detector
        return {"detector": _WEIGHTS[detector]} if detector in _WEIGHTS else {}

    def columns(self) -> Sequence[str]:
        if self.settings.detector in ("haar", "frame"):
            return BOX
        return (*BOX, *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy"))

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        from trimodal.features.media.frames import read_frames

        found = []
        for frame in read_frames(clip, self.settings.rate, self.settings.size):
            height, width = frame.image.shape[:2]
            half = speakers_half(clip, width)
            faces = self._detect(frame.image[:, half])
            faces[:, [0, *range(len(BOX), faces.shape[1], 2)]] += half.start
            faces[:, np.arange(faces.shape[1]) != BOX.index("score")] /= height
            found.append((frame.time, faces))
        track = follow(found)
        if not track.faces:
            raise EmptyError("no face")
        starts = np.array(track.times, np.float32)
        end = np.inf if clip.end is None else clip.end - (clip.start or 0)
        ends = np.minimum(starts + 1 / self.settings.rate, end)
        return Rows(np.stack(track.faces), np.stack([starts, ends], axis=1, dtype=np.float32))

    @cached_property
    def _detect(self) -> "Detect":
        from trimodal.features.extractors import detectors

        settings = self.settings
        if settings.detector == "frame":
            return detectors.whole_frame
        path = self.fetch("detector")
        if settings.detector == "yunet":
            return detectors.yunet(path / _YUNET, settings.confidence)
        if settings.detector == "haar":
            return detectors.haar(path)
        return detectors.insightface(path, settings.confidence, settings.size)


def speakers_half(clip: Clip, width: int) -> slice:
    """The columns of a picture that the clip's speaker is in."""
    return slice(
        width // 2 if clip.side == "right" else 0,
        (width + 1) // 2 if clip.side == "left" else width,
    )
