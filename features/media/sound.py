"""A clip's sound as one channel of float32 samples at 16 kHz."""

import math
from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, UnreadableError
from trimodal.features.media import LONGEST_CLIP, RATE
from trimodal.features.media.container import Span, opened, stream_of

Samples = NDArray[np.float32]

_WARM_UP = 0.25  # seconds that a decoder needs after a seek before its output is right
_DRIFT = RATE // 10  # timestamps that run this far ahead of the samples mark a gap in the recording
_BLOCK = 4096  # samples


def read_sound(clip: Clip, least: int = 1) -> Samples:
    """Decode a clip. No sound, digital silence or under `least` samples is an `EmptyError`."""
    samples = np.concatenate([np.zeros(0, np.float32), *stream_sound(clip, LONGEST_CLIP)])
    if not samples.any():
        raise EmptyError("no sound")
    if len(samples) < least:
        raise EmptyError("too little sound")
    return samples


def stream_sound(clip: Clip, longest: float = math.inf) -> Iterator[Samples]:
    """Decode a clip of any length in consecutive blocks, in constant memory.

    The first sample is at the clip's start. Where the sound begins late or drops out, silence keeps
    it on the file's clock. Raises `EmptyError` where there is no sound stream.
    """
    if clip.sound is None:
        raise EmptyError("no sound")
    with opened(clip.sound) as container:
        stream = stream_of(container, "audio")
        span = Span.of(clip, clip.sound, container, longest)
        if stream is None:
            raise EmptyError("no sound")
        position = round(span.start * RATE)
        last = round(span.end * RATE) if span.end < math.inf else math.inf
        for begins, frame in _resampled(span.frames(stream, _WARM_UP)):
            while position < min(begins, last):
                gap = int(min(begins - position, last - position, RATE))
                yield np.zeros(gap, np.float32)
                position += gap
            block = _one_channel(frame, clip)[max(position - begins, 0) :]
            block = block[: int(min(last - position, len(block)))]
            if len(block):
                yield block
                position += len(block)
            if position >= last:
                return


def _resampled(
    frames: Iterator[tuple[float, av.AudioFrame]],
) -> Iterator[tuple[int, av.AudioFrame]]:
    """Give frames at `RATE`, each with the index of its first sample in the file."""
    resampler: av.AudioResampler | None = None
    form = None
    given, position = 0.0, 0  # where the next sample that goes in, and that comes out, belongs
    for time, frame in chain(frames, [(0.0, None)]):
        now = frame and (frame.format.name, frame.layout.name, frame.sample_rate)
        if now != form or time * RATE > given + _DRIFT:
            for block in resampler.resample(None) if resampler else ():
                yield position, block
                position += block.samples
            resampler, form = av.AudioResampler("flt", rate=RATE, frame_size=_BLOCK), now
            given = position = round(time * RATE)
        if frame and resampler:
            given += frame.samples * RATE / frame.sample_rate
            frame.pts = None
            for block in resampler.resample(frame):
                yield position, block
                position += block.samples


def _one_channel(frame: av.AudioFrame, clip: Clip) -> Samples:
    channels = frame.to_ndarray().reshape(frame.samples, -1).astype(np.float32, copy=False)
    count = channels.shape[1]
    if not np.isfinite(channels).all():
        raise UnreadableError(f"{clip.sound} holds samples that are not numbers")
    if clip.channel is None:
        return channels @ np.full(count, 1 / count, np.float32)
    if not 0 <= clip.channel < count:
        raise UnreadableError(
            f"{clip.sound} has no channel {clip.channel}: it has {count}, counted from 0"
        )
    return channels[:, clip.channel].copy()
