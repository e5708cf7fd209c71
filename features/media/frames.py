"""A clip's pictures, upright and in RGB, at chosen instants."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError
from trimodal.features.media.container import Span, check_frame_size, opened, stream_of

_ROUNDING = 1e-3  # seconds; many containers keep times in milliseconds


@dataclass(frozen=True)
class Frame:
    """What is on show at one instant."""

    time: float  # seconds from the clip's start
    image: NDArray[np.uint8]  # (height, width, 3)


def read_frames(clip: Clip, rate: float, longest_side: int | None = None) -> Iterator[Frame]:
    """Give `rate` frames a second from the clip's start, whatever the video's own timing."""
    # Spans are stored as float32, and `frames_at` must find the same frames from them.
    return frames_at(clip, (float(np.float32(step / rate)) for step in count()), longest_side)


def frames_at(
    clip: Clip, times: Iterable[float], longest_side: int | None = None
) -> Iterator[Frame]:
    """Give the frame on show at each of some rising times, until they or the clip run out.

    Larger pictures are scaled down to `longest_side`. Raises `EmptyError` where there are none.
    """
    if clip.media is None:
        raise EmptyError("no picture")
    with opened(clip.media) as container:
        stream = stream_of(container, "video")
        span = Span.of(clip, clip.media, container)
        if stream is None:
            raise EmptyError("no picture")
        if decoder := stream.codec_context:
            check_frame_size(clip.media, decoder.width, decoder.height)
            decoder.thread_count = 1  # there is a decoding process for each core
        shown = _until_replaced(span.frames(stream), float(1 / (stream.average_rate or 25)))
        reformatter, found = VideoReformatter(), False
        until, frame = -np.inf, None
        for time in times:
            if span.start + time >= span.end - _ROUNDING and found:
                return
            while until <= span.start + time + _ROUNDING:
                until, frame = next(shown, (np.inf, None))
            if frame is None:
                break
            check_frame_size(clip.media, frame.width, frame.height)
            aspect = float(stream.sample_aspect_ratio or 1)
            yield Frame(time, _upright(frame, reformatter, aspect, longest_side))
            found = True
        if not found:
            raise EmptyError("no picture")


def _until_replaced(
    frames: Iterator[tuple[float, av.VideoFrame]], usual: float
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Pair each frame with the time at which it leaves the screen."""
    time, previous = 0.0, None
    for time, frame in frames:
        if previous is not None:
            yield time, previous
        previous = frame
    if previous is not None:
        yield (
            time + (float((previous.duration or 0) * (previous.time_base or 0)) or usual),
            previous,
        )


def _upright(
    frame: av.VideoFrame, reformatter: VideoReformatter, aspect: float, longest_side: int | None
) -> NDArray[np.uint8]:
    width, height = frame.width * aspect, frame.height
    scale = min(1, longest_side / max(width, height)) if longest_side else 1
    width, height = max(round(width * scale), 1), max(round(height * scale), 1)
    rgb = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), round(frame.rotation / 90)), np.uint8)
