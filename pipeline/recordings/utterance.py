"""A stretch of speech in a recording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Utterance:
    """Times are seconds from the beginning of the recording."""

    start: float
    end: float
    text: str = ""
    speaker: str = ""
    channel: int | None = None
