"""Following one person among the faces found in a clip's frames."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

# How far a face may be from where it was last seen, in its own sizes: at once, for each second
# that it was lost, and at most.
_REACH, _REACH_A_SECOND, _FARTHEST = 0.75, 1.0, 2.0


@dataclass
class Track:
    """One person's faces. Each starts with left, top, width and height."""

    times: list[float] = field(default_factory=list)
    faces: list[NDArray[np.float32]] = field(default_factory=list)


def follow(frames: Sequence[tuple[float, NDArray[np.float32]]]) -> Track:
    """Link each frame's faces into tracks, and give the one that fills the most of the clip."""
    tracks: list[Track] = []
    for time, faces in frames:
        pairs = sorted(
            (cost, old, new)
            for old, track in enumerate(tracks)
            for new, face in enumerate(faces)
            if (cost := _cost(track, time, face)) is not None
        )
        owners: dict[int, int] = {}
        for _, old, new in pairs:
            if new not in owners and old not in owners.values():
                owners[new] = old
        for new, face in enumerate(faces):
            if new not in owners:
                tracks.append(Track())
            track = tracks[owners.get(new, -1)]
            track.times.append(time)
            track.faces.append(face)
    return max(tracks, key=lambda track: sum(map(_size, track.faces)), default=Track())


def _size(face: NDArray[np.float32]) -> float:
    return max(float(face[2]), float(face[3]), 1e-6)


def _cost(track: Track, time: float, face: NDArray[np.float32]) -> float | None:
    last = track.faces[-1]
    shift = face[:2] + face[2:4] / 2 - last[:2] - last[2:4] / 2
    distance = float(np.hypot(*shift)) / max(_size(face), _size(last))
    if distance > min(_REACH + _REACH_A_SECOND * (time - track.times[-1]), _FARTHEST):
        return None
    return distance + abs(float(np.log(_size(face) / _size(last))))
