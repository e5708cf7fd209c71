"""Pose and movement from a detector's boxes and landmarks, for those without OpenFace."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractors.crops import OnFaces, OnFacesSettings
from trimodal.features.extractors.faces import BOX

_PLACE = ("x", "y", "scale")
_SHAPE = ("roll", "yaw", "pitch", "eye_distance", "mouth_width", "mouth_drop", "mouth_tilt")


@dataclass(frozen=True, kw_only=True)
class FaceMotionSettings(OnFacesSettings):
    """The head's place, pose and movement. These are rough measures, not action units."""


class FaceMotion(OnFaces[FaceMotionSettings]):
    """A row per face: ten measures, then the change of each per second.

    The seven that need landmarks are 0 with a detector that has none.
    """

    settings_type = FaceMotionSettings
    chunk = 2048

    def columns(self) -> Sequence[str]:
        return (*_PLACE, *_SHAPE, *(f"{name}_speed" for name in _PLACE + _SHAPE))

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        faces = upstream
        assert faces is not None
        values = faces.values.astype(np.float64)
        sizes = np.maximum(values[:, 2:4].mean(1), 1e-6)
        centres = values[:, :2] + values[:, 2:4] / 2
        # Relative to the clip's own mean, so that the camera's framing drops out.
        place = [*((centres - centres.mean(0)) / sizes.mean()).T, np.log(sizes / sizes.mean())]
        measures = np.column_stack([*place, _shape(values[:, len(BOX) :], sizes)])
        times = faces.spans[:, 0]
        speeds = np.gradient(measures, times, axis=0) if len(times) > 1 else 0 * measures
        return Rows(np.hstack([measures, speeds]).astype(np.float32), faces.spans)


def _shape(landmarks: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    if not landmarks.size:
        return np.zeros((len(sizes), len(_SHAPE)))
    points = (landmarks[:, ::2] + 1j * landmarks[:, 1::2]) / sizes[:, None]
    eyes = points[:, 1] - points[:, 0]
    roll = np.angle(eyes)
    # Seen from between the eyes, with the head upright.
    upright = (points - points[:, :2].mean(1, keepdims=True)) * np.exp(-1j * roll)[:, None]
    nose, lips, mouth = upright[:, 2], upright[:, 4] - upright[:, 3], upright[:, 3:].mean(1)
    turn = nose - mouth / 2
    return np.column_stack(
        [roll, turn.real, turn.imag, abs(eyes), abs(lips), mouth.imag, np.angle(lips)]
    )
