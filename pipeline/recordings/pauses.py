"""Finding speech by its loudness above the recording's own background."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from trimodal.features.media import RATE

STEP = 0.02  # seconds per level

_FRAME = round(STEP * RATE)
_BAND = (200, 3400)  # Hz: what a telephone carries, which leaves out hum and hiss
_BACKGROUND = round(20 / STEP)  # nobody speaks for this long without the level dropping
_ABOVE_BACKGROUND = 6.0  # dB
_SURELY_SPEECH = 12.0  # dB above the background, which every utterance must reach somewhere
_BELOW_LOUDEST = 55.0  # dB
_SILENCE = -80.0  # dB
_SHORTEST = round(0.15 / STEP)  # anything briefer is a click or a knock
_MARGIN = 0.1  # seconds kept on both sides, for weak consonants


def levels(blocks: Iterable[NDArray[np.float32]]) -> NDArray[np.float64]:
    """The power in each step. Only that is kept: 1.4 MB for an hour of sound."""
    band = signal.butter(2, _BAND, "bandpass", fs=RATE, output="sos")
    state, rest, powers = np.zeros((len(band), 2)), np.zeros(0), [np.zeros(0)]
    for block in blocks:
        # The offset keeps the filter out of denormal numbers, which are very slow, in silence.
        filtered, state = signal.sosfilt(band, block + 1e-9, zi=state)
        samples = np.concatenate([rest, filtered])
        whole = len(samples) - len(samples) % _FRAME
        powers.append(np.square(samples[:whole]).reshape(-1, _FRAME).mean(axis=1))
        rest = samples[whole:]
    return np.concatenate(powers)


def speech(
    power: NDArray[np.float64], pause: float, longest: float
) -> Iterator[tuple[float, float]]:
    """Spans of speech between pauses of at least `pause`, none longer than `longest` seconds."""
    if not len(power):
        return
    level = 10 * np.log10(ndimage.convolve1d(power, np.full(3, 1 / 3)) + 1e-12)
    steady = ndimage.uniform_filter1d(level, 10)
    # An opening follows the background up and down a step, as when a fan is switched on.
    background = ndimage.grey_opening(steady, size=_BACKGROUND)
    least = max(np.percentile(level, 99.9) - _BELOW_LOUDEST, _SILENCE)
    heard = level > np.maximum(background + _ABOVE_BACKGROUND, least)
    sure = heard & (level > background + _SURELY_SPEECH)
    margin = round(min(_MARGIN, pause / 2) / STEP - 0.5)
    for first, last in _runs(heard, round(pause / STEP)):
        if sure[first:last].sum() >= _SHORTEST:
            whole = max(first - margin, 0), min(last + margin, len(level))
            for start, end in _pieces(steady, *whole, int(longest / STEP)):
                yield round(start * STEP, 2), round(end * STEP, 2)


def _runs(heard: NDArray[np.bool_], pause: int) -> Iterator[tuple[int, int]]:
    steps = np.flatnonzero(heard)
    for run in np.split(steps, np.flatnonzero(np.diff(steps) > max(pause, 1)) + 1):
        if len(run):
            yield int(run[0]), int(run[-1]) + 1


def _pieces(
    level: NDArray[np.float64], first: int, last: int, longest: int
) -> Iterator[tuple[int, int]]:
    """Cut a long stretch at its quietest moments, leaving no piece under a quarter of `longest`."""
    while last - first > longest:
        earliest, latest = first + longest // 4, min(first + longest, last - longest // 4)
        cut = earliest + int(level[earliest:latest].argmin())
        yield first, cut
        first = cut
    yield first, last
