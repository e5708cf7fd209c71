"""What every corpus reader yields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trimodal.features.clip import Clip

Split = Literal["train", "valid", "test"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A clip, with what is known about it. Unknown text is empty."""

    clip: Clip
    labels: tuple[str, ...] = ()  # one per label column, as written
    speaker: str = ""
    group: str = ""  # the video, dialogue or recording
    position: float | None = None  # the clip's place in its group
    session: str = ""  # speakers who were recorded together
    split: Split | None = None


@dataclass(frozen=True)
class Manifest:
    """A corpus. Paths are absolute, and ids are unique."""

    root: Path  # the folder that the corpus's own relative paths start from
    label_columns: tuple[str, ...]
    entries: tuple[Entry, ...]
