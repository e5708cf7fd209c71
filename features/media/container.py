"""Opening a media file safely, and decoding one span of one of its streams."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from trimodal.features.clip import Clip
from trimodal.features.errors import UnreadableError
from trimodal.features.media import LARGEST_FRAME, LONGEST_CLIP, OVERRUN
from trimodal.features.media.truncation import cut_short

# Formats that hold their own data, unlike playlists and concat lists, which name other files.
_STATE_THEIR_LENGTH = ("mov", "matroska", "avi", "flv", "asf", "mxf", "flac", "aiff", "caf", "w64")
_OTHERS = ("wav", "ogg", "mp3", "aac", "ac3", "eac3", "amr", "au", "nistsphere", "wv", "dv", "gif")
_FORMATS = (*_STATE_THEIR_LENGTH, *_OTHERS, "mpeg", "mpegts", "yuv4mpegpipe")
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": ",".join(_FORMATS)}
_TIMED = ("audio", "video", "subtitle")
_SLACK = 0.25  # seconds between the last packet and the stated length, in a whole file


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """Open a local file. Whatever FFmpeg raises inside the block becomes an `UnreadableError`."""
    try:
        if not path.is_file():
            raise UnreadableError(f"{path} is not a file")
        if cut_short(path):
            raise UnreadableError(f"{path} is truncated: it is smaller than its header says")
        address = f"file:{path.absolute()}"
        with av.open(address, container_options=_OPTIONS) as container:
            yield container
    except av.ArgumentError as error:
        raise UnreadableError(
            f"{path} is not a recording in a format that is read (a playlist never is)"
        ) from error
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError(f"{path} cannot be decoded: {error.strerror}") from error


def stream_of(container: InputContainer, kind: Literal["audio", "video"]) -> Any:
    """The stream that a player would choose, or None. Cover art is not video."""
    streams = [
        stream
        for stream in container.streams
        if stream.type == kind and not stream.disposition & Disposition.attached_pic
    ]
    return max(streams, key=lambda s: bool(s.disposition & Disposition.default), default=None)


def origin(container: InputContainer) -> float:
    """The timestamp at which the file begins."""
    return max(container.start_time or 0, 0) / av.time_base


def duration(container: InputContainer) -> float | None:
    """The length that the file states, in seconds. A browser's recordings state none."""
    return container.duration / av.time_base if container.duration else None


def check_frame_size(path: Path, width: int, height: int) -> None:
    """Refuse a picture above the limit."""
    if width * height > LARGEST_FRAME:
        raise UnreadableError(
            f"{path} has frames of {width}x{height}, and the limit is {LARGEST_FRAME:,} pixels. "
            "Scale the video down."
        )


@dataclass
class Span:
    """A clip's part of an open file. Times are seconds from the file's beginning."""

    path: Path
    container: InputContainer
    start: float
    end: float  # infinite for the rest of the file
    longest: float
    reached: float = 0.0  # the end of the latest packet read so far, in any stream

    @classmethod
    def of(
        cls, clip: Clip, path: Path, container: InputContainer, longest: float = LONGEST_CLIP
    ) -> "Span":
        """Check a clip's span against its file and the limit, before anything is decoded."""
        start, end = clip.start or 0.0, math.inf if clip.end is None else clip.end
        if not 0 <= start < end:
            raise UnreadableError(f"{start:g} to {end:g} s is not a span of {path}")
        span = cls(path, container, start, end, longest)
        length = duration(container)
        # In these formats a length worked out from the bit rate is exact.
        steady = container.format.name in ("wav", "w64", "au", "nistsphere")
        if length and (steady or container.duration_estimation_method != "bitrate"):
            span._check_within(length)
            span._check_length(min(end, length))
        elif clip.end is not None:
            span._check_length(end)
        return span

    def frames(self, stream: Stream, lead: float = 0.0) -> Iterator[tuple[float, Any]]:
        """Decode a stream, with times, from at least `lead` before the start. The caller stops."""
        if stream.codec_context is None:
            raise UnreadableError(f"{self.path} has {stream.type} in a codec that FFmpeg lacks")
        back = lead
        while True:
            target = self.start - back
            if target > 0 or back > lead:
                self._seek(stream, max(target, 0))
            self.reached = 0.0
            frames = self._decode(stream)
            first = next(frames, None)
            # A file without an index can land after the target, or after its last key frame.
            if target <= 0 or (first and first[0] <= self.start):
                break
            back = 4 * back + 1
        if first:
            yield first
            yield from frames

    def _seek(self, stream: Stream, time: float) -> None:
        stamp = (time + origin(self.container)) / stream.time_base if time else 0
        self.container.seek(int(stamp), stream=stream)

    def _decode(self, stream: Stream) -> Iterator[tuple[float, Any]]:
        zero, time, started = origin(self.container), 0.0, False
        timed = tuple(s for s in self.container.streams if s.type in _TIMED)
        for packet in self.container.demux(timed):
            if packet.pts is not None and packet.time_base:
                ends = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                self.reached = max(self.reached, ends - zero)
            # A WAV file that was written to a pipe states no size, and its last packet looks cut.
            if packet.is_corrupt and self.container.format.name != "wav":
                raise UnreadableError(
                    f"{self.path} is truncated or damaged at {self.reached:.2f} s"
                )
            if packet.stream_index != stream.index:
                continue
            try:
                frames: list[Any] = stream.decode(packet)
            except av.InvalidDataError:
                if started or self.reached > self.start:
                    raise
                continue  # a seek can land inside a packet
            for frame in frames:
                started = True
                time = time if frame.time is None else frame.time - zero
                self._check_length(min(time, self.end))
                yield time, frame
        self._check_whole()

    def _check_whole(self) -> None:
        length = duration(self.container)
        stated = self.container.format.name.split(",")[0] in _STATE_THEIR_LENGTH
        # Some muxers count the stated length from zero, and some from the first packet.
        if length and stated and self.reached + origin(self.container) < length - self._slack():
            raise UnreadableError(
                f"{self.path} is truncated: it ends at {self.reached:.2f} s of {length:.2f} s"
            )
        self._check_within(max(self.reached, length or 0) if stated else self.reached)

    def _slack(self) -> float:
        video = stream_of(self.container, "video")
        return max(_SLACK, 2 / video.average_rate) if video and video.average_rate else _SLACK

    def _check_within(self, length: float) -> None:
        if (self.start and self.start >= length) or length + OVERRUN < self.end < math.inf:
            until = "the end" if self.end == math.inf else f"{self.end:g} s"
            raise UnreadableError(
                f"the span from {self.start:g} s to {until} lies outside {self.path}, "
                f"which lasts {length:.2f} s"
            )

    def _check_length(self, end: float) -> None:
        if end - self.start > self.longest:
            raise UnreadableError(
                f"this clip of {self.path} is longer than the limit of {self.longest / 60:g} "
                "minutes. Give it a start and an end, or cut it with `trimodal segment`."
            )
