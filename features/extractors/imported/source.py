"""What a file of someone else's features offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import inf

from trimodal.features.clip import Clip, Rows


class Source(ABC):
    """Entries, each a recording's or a clip's, of rows that are all `width` wide."""

    width: int
    names: Sequence[str] = ()  # of the columns, where the file gives them

    @abstractmethod
    def entries(self) -> Sequence[str]:
        """The name of everything that the file has rows for."""

    @abstractmethod
    def find(self, clip: Clip) -> str | None:
        """The entry that holds a clip."""

    @abstractmethod
    def rows(self, entry: str, clip: Clip) -> Rows:
        """A clip's part of its entry, with values as they are in the file."""


def recording_names(clip: Clip) -> list[str]:
    """What the clip's recording may be called: `video` for `video_3`, or the name of its file."""
    file = clip.media or clip.audio
    return [clip.id.rpartition("_")[0], *([file.stem] if file and clip.cut is None else [])]


def recording_span(clip: Clip) -> tuple[float, float] | None:
    """Where a clip lies in its recording, if the corpus says."""
    if clip.cut or (clip.start is None and clip.end is None):
        return clip.cut
    return clip.start or 0.0, inf if clip.end is None else clip.end


def untimed(clip: Clip, file: str) -> str:
    """Explain that a clip cannot be found in a file that goes by time."""
    return (
        f"{file} places its rows by time in whole videos, and the corpus gives no start and end "
        f"for {clip.id}. Add those columns, or read the corpus in the mosi or mosei format."
    )
