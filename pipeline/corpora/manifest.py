"""What every corpus reader yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.messages import some
from trimodal.training.task import TaskKind

Split = Literal["train", "valid", "test"]
SPLITS: tuple[Split, ...] = ("train", "valid", "test")


class CorpusAbsentError(TrimodalError):
    """The corpus is not on this machine, or its disk is not mounted."""


class NoMediaError(TrimodalError):
    """Not one of the files that the features need is there."""

    def __init__(self, files: Sequence[Path]) -> None:
        super().__init__(
            f"none of the corpus's {len(files)} media files was found; the first is {files[0]}. "
            "Paths in a manifest start from its own folder, and include the file's suffix."
        )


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


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with one clip, or with the corpus as a whole where `clip` is empty."""

    clip: str
    kind: str  # a word or two, the same for all problems of a kind
    cause: str
    severity: Literal["error", "warning"] = "error"  # an error stops a study


@dataclass(frozen=True)
class Manifest:
    """A corpus. Paths are absolute, and ids are unique."""

    root: Path  # the folder that the corpus's own relative paths start from
    label_columns: tuple[str, ...]  # every column that a task could predict
    entries: tuple[Entry, ...]
    targets: tuple[str, ...] = ("label",)  # the label columns of a task that names none
    kind: TaskKind | None = None  # where the layout says what its labels are
    problems: tuple[Problem, ...] = ()  # rows that could not become entries

    def column(self, name: str) -> int:
        """Where a label column is in each entry's `labels`."""
        if name not in self.label_columns:
            allowed = some(self.label_columns, 30) or "none"
            raise TrimodalError(f"the corpus has no label column {name!r}; it has: {allowed}")
        return self.label_columns.index(name)
