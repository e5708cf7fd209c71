"""A drawn face and a buzzing voice, written as a real media file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

RATE = 16_000
FPS = 10
SIZE = 128

_VOWELS = ((730, 1090), (530, 1840), (390, 1990), (570, 840), (440, 1020))  # formants, in Hz
_CODECS = {  # picture and sound
    ".mp4": ("libx264", "aac"),
    ".avi": ("mpeg4", "pcm_s16le"),
    ".flv": ("flv", "aac"),
    ".wav": ("", "pcm_s16le"),
}

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Puppet:
    """A made-up speaker."""

    pitch: float  # Hz
    skin: Colour
    wall: Colour
    width: int  # half the face's, in pixels

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        """Draw a speaker whose looks and voice say nothing of any label."""
        skin = np.array([150, 200, 235]) + rng.uniform(-20, 20, 3)
        wall = rng.uniform(110, 150, 3)
        return cls(
            rng.uniform(105, 175),
            tuple(map(int, skin)),
            tuple(map(int, wall)),
            int(rng.integers(42, 49)),
        )

    def film(self, seconds: float, smiling: bool, rng: np.random.Generator) -> NDArray[np.uint8]:
        """(frames, SIZE, SIZE, 3) in RGB: a head that sways and talks."""
        sway, frames = rng.uniform(0, 2 * np.pi), []
        for time in np.arange(round(seconds * FPS)) / FPS:
            x, y = (round(SIZE / 2 + 3 * np.sin(3 * time + sway + turn)) for turn in (0, 2))
            frames.append(self._face(x, y, smiling, opening=int(rng.integers(1, 5))))
        return np.stack(frames)

    def _face(self, x: int, y: int, smiling: bool, opening: int) -> NDArray[np.uint8]:
        frame = np.full((SIZE, SIZE, 3), self.wall, np.uint8)
        dark, white = (25, 35, 70), (250, 250, 250)

        def oval(dx: int, dy: int, wide: int, high: int, colour: Colour, arc: int = 360) -> None:
            cv2.ellipse(frame, (x + dx, y + dy), (wide, high), 0, 0, arc, colour, -1, cv2.LINE_AA)

        oval(0, -8, self.width + 4, 52, dark)
        oval(0, 4, self.width, 52, self.skin)
        oval(0, 6, 4, 7, tuple(shade * 4 // 5 for shade in self.skin))
        for side in (-1, 1):
            oval(18 * side, -24 if smiling else -20, 11, 2, dark)
            oval(18 * side, -10, 9, 5, white)
            oval(18 * side, -10, 4, 4, dark)
            if smiling:
                oval(30 * side, 8, 9, 8, (240, 110, 120))
        if smiling:
            oval(0, 20, 29, 22 + opening, dark, arc=180)
            oval(0, 22, 24, 11, white, arc=180)
        else:
            oval(0, 30, 13, opening, dark)
        return frame

    def speak(
        self, seconds: float, shouting: bool, rng: np.random.Generator
    ) -> NDArray[np.float32]:
        """Vowel-like syllables. A shout is louder, higher, faster and harsher."""
        time = np.arange(round(seconds * RATE)) / RATE
        pitch = self.pitch * (1.9 if shouting else 1) * (1 + 0.06 * np.sin(5 * time + rng.random()))
        pulses = np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0)
        source = pulses + rng.normal(0, 0.05 if shouting else 0.004, len(time))
        if not shouting:
            source = lfilter([1], [1, -0.9], source - source.mean())
        syllables = []
        for syllable in np.array_split(source, max(1, round(seconds * (6 if shouting else 3.5)))):
            for formant in _VOWELS[rng.integers(len(_VOWELS))]:
                poles = [1, -2 * 0.97 * np.cos(2 * np.pi * formant / RATE), 0.97**2]
                syllable = lfilter([1], poles, syllable)
            syllables.append(syllable / np.abs(syllable).max() * np.hanning(len(syllable)) ** 0.5)
        level = (0.7 if shouting else 0.15) * rng.uniform(0.85, 1.15)
        return np.asarray(level * np.concatenate(syllables), np.float32)


def write_media(
    path: Path, frames: NDArray[np.uint8] | None, sound: NDArray[np.float32] | None
) -> None:
    """Write RGB frames, mono sound or both, in the format of the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture_codec, sound_codec = _CODECS[path.suffix]
    with av.open(path, "w", options={"fflags": "+bitexact"}) as file:
        video = None if frames is None else file.add_stream(picture_codec, rate=FPS)
        audio = None if sound is None else file.add_stream(sound_codec, rate=RATE, layout="mono")
        packets = []
        if frames is not None and isinstance(video, av.VideoStream):
            video.codec_context.height, video.codec_context.width = frames.shape[1:3]
            video.codec_context.thread_count = 1
            for frame in frames:
                packets += video.encode(av.VideoFrame.from_ndarray(frame, format="rgb24"))
            packets += video.encode()
        if sound is not None and isinstance(audio, av.AudioStream):
            audio.codec_context.bit_rate = 32_000
            samples = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
            samples.rate, samples.pts = RATE, 0
            file.mux(audio.encode(samples) + audio.encode())
        file.mux(packets)
