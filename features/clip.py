"""A clip, and the rows that an extractor makes of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

LONGEST_TEXT = 100_000  # characters: about two hours of speech

Side = Literal["left", "right"]


@dataclass(frozen=True, slots=True)
class Clip:
    """One utterance: a span of a recording, its words, or both."""

    id: str
    media: Path | None = None
    audio: Path | None = None  # a separate sound file on the same clock as `media`
    start: float | None = None  # seconds from the beginning of the file
    end: float | None = None
    channel: int | None = None  # counted from 0; None averages all channels
    side: Side | None = None  # the half of the picture that the speaker is in
    text: str = ""
    cut: tuple[float, float] | None = None  # where a file that is cut already lay in its recording

    @property
    def sound(self) -> Path | None:
        """The file that holds this clip's sound."""
        return self.audio or self.media


@dataclass(frozen=True, slots=True)
class Rows:
    """One feature of one clip.

    `values` is (rows, width), or (rows, layers, width) where several layers are kept; the raw
    input of a tunable tail may have any row shape and type. `spans` is (rows, 2): where each row
    starts and ends, in seconds from the clip's start or in characters of its text.
    """

    values: NDArray[Any]
    spans: NDArray[np.float32]
    reason: str = ""  # why there are no rows

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def empty(cls, reason: str) -> Self:
        """No rows. The row shape means nothing here: take it from a clip that has rows."""
        return cls(np.zeros(0, np.float32), np.zeros((0, 2), np.float32), reason)
