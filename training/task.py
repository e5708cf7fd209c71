"""What is predicted."""

from dataclasses import dataclass
from typing import Literal

TaskKind = Literal["regression", "sentiment", "multiclass", "multilabel"]

METRICS: dict[TaskKind, tuple[str, ...]] = {
    "regression": ("mae", "corr", "ccc"),
    "sentiment": ("mae", "corr", "ccc", "acc7", "acc5", "acc2", "f1", "acc2_has0", "f1_has0"),
    "multiclass": ("uar", "accuracy", "f1_weighted", "f1_macro"),
    "multilabel": ("f1", "wacc", "binary_accuracy", "accuracy"),
}


@dataclass(frozen=True)
class Task:
    """A kind of task, with the names of its classes, or its numeric targets."""

    kind: TaskKind
    names: tuple[str, ...]
    unseen: tuple[str, ...] = ()  # classes that only test clips have, and that no model may know of

    @property
    def outputs(self) -> list[int]:
        """Which of `names` a network has an output for."""
        return [at for at, name in enumerate(self.names) if name not in self.unseen]

    @property
    def numeric(self) -> bool:
        """Whether the outputs are numbers rather than probabilities."""
        return self.kind in ("regression", "sentiment")

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of its metrics. The first is the main one, which ranks epochs and entries."""
        return METRICS[self.kind]
