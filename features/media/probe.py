"""What a media file holds, from its header alone."""

from dataclasses import dataclass
from pathlib import Path

from trimodal.features.media.container import duration, opened, stream_of


@dataclass(frozen=True)
class Probe:
    """A file's length and streams. The numbers of a stream that is not there are 0."""

    duration: float | None  # seconds; None where the file does not say
    channels: int
    sample_rate: int
    width: int  # as stored, before any rotation
    height: int
    frame_rate: float

    @property
    def has_sound(self) -> bool:
        """Whether there is a sound stream, which may still be silent."""
        return self.channels > 0

    @property
    def has_picture(self) -> bool:
        """Whether there is a video stream."""
        return self.width > 0


def probe(path: Path) -> Probe:
    """Describe a file, or raise `UnreadableError`. Only decoding finds later damage."""
    with opened(path) as container:
        audio, video = stream_of(container, "audio"), stream_of(container, "video")
        sound = audio and audio.codec_context
        picture = video and video.codec_context
        return Probe(
            duration=duration(container),
            channels=sound.channels if sound else 0,
            sample_rate=sound.sample_rate if sound else 0,
            width=picture.width if picture else 0,
            height=picture.height if picture else 0,
            frame_rate=float(video.average_rate or 0) if picture else 0.0,
        )
