"""whisper-small's encoder on made-up sound, in clips of about 4 s as MOSI's are."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.case import Case
from benchmarks.encoders import fast, model_for
from trimodal.features.extractors.speech import whisper_mels


def run(device: str) -> list[Case]:
    """`fast`: bf16 against our fp32."""
    with model_for("speech") as model:
        return [fast("speech", device, clips(12 if device == "cpu" else 24), model=model)]


def clips(count: int) -> list[NDArray[np.float32]]:
    """The spectrograms of a buzz whose pitch and loudness wander."""
    random, made = np.random.default_rng(0), []
    for frames in (50 * random.lognormal(1.2, 0.7, count)).clip(25, 1500).astype(int):
        time = np.arange(frames * 320) / 16_000
        buzz = (random.uniform(100, 250) * time + 3 * np.sin(7 * time)) % 1 - 0.5
        sound = buzz * np.sin(11 * time) ** 2 + random.normal(0, 0.003, len(time))
        made.append(whisper_mels(sound.astype(np.float32), 80).reshape(frames, 2, 80))
    return made
