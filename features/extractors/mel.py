"""Mel spectrograms in NumPy, so that decoding processes can make them without torch."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trimodal.features.media import RATE

_WINDOW = 400  # samples: 25 ms
_FRAMES_AT_ONCE = 2048


def log_mel(samples: NDArray[np.float32], bands: int, hop: int, size: int) -> NDArray[np.float32]:
    """log10 of the power in Slaney's mel bands, as (samples // hop, bands).

    Frames are centred `hop` apart, under a Hann window of 25 ms and a transform of `size` samples.
    """
    padded = np.pad(samples, _WINDOW // 2, mode="reflect")
    frames = sliding_window_view(padded, _WINDOW)[::hop][: len(samples) // hop]
    window = np.hanning(_WINDOW + 1)[:-1]
    mels = np.empty((len(frames), bands), np.float32)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        part = slice(first, first + _FRAMES_AT_ONCE)
        spectrum = np.fft.rfft(frames[part] * window, size)
        mels[part] = (spectrum.real**2 + spectrum.imag**2) @ _filters(bands, size)
    return np.log10(np.maximum(mels, 1e-10))


@cache
def _filters(bands: int, size: int) -> NDArray[np.float64]:
    # Slaney's scale is linear up to 15 mels at 1 kHz, and then gains 27 for each factor of 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    triangles = [
        np.interp(hertz, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return np.stack(triangles, axis=1)
