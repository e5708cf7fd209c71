"""What is predicted."""

from dataclasses import dataclass
from typing import Literal

TaskKind = Literal["regression", "sentiment", "multiclass", "multilabel"]


@dataclass(frozen=True)
class Task:
    """A kind of task, with one name per output: its classes, or its numeric targets."""

    kind: TaskKind
    names: tuple[str, ...]
