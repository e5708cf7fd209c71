"""`model/model.json`, which says what the weights beside it are."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.results.documents import read_versioned, write_versioned
from trimodal.training.layout import Layout
from trimodal.training.task import Task

_CARD = "model.json"


@dataclass(frozen=True)
class SavedRun:
    """One file of weights, and its share in the mean."""

    fold: int
    seed: int
    weight: float = field(metadata={"gt": 0, "allow_inf_nan": False})


@dataclass(frozen=True)
class Member:
    """The runs of one model."""

    name: str
    model: str  # its name in the registry
    settings: dict[str, Any]
    layouts: dict[str, Layout]
    runs: tuple[SavedRun, ...] = field(metadata={"min_length": 1})


@dataclass(frozen=True)
class Card:
    """It holds no path: files are named by numbers, so it cannot point out of its folder."""

    task: Task
    thresholds: tuple[float, ...]
    recipes: dict[str, dict[str, Any]]
    members: tuple[Member, ...] = field(metadata={"min_length": 1})

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the card of a `model` folder."""
        return read_versioned(inside(folder, _CARD), cls)

    def write(self, folder: Path) -> None:
        """Write it, after the weights."""
        write_versioned(folder / _CARD, self)

    def runs(self) -> Iterator[tuple[Member, SavedRun, str]]:
        """Every run, with the name of its file."""
        for number, member in enumerate(self.members):
            for run in member.runs:
                yield member, run, f"member{number}-fold{run.fold}-seed{run.seed}.safetensors"


def inside(folder: Path, name: str) -> Path:
    """A plain file of a folder that may have come from anyone."""
    path = folder / name
    if path.is_symlink():
        raise TrimodalError(f"{path} is a link, and might lead anywhere. Copy it with `cp -rL`.")
    if not path.is_file():
        raise TrimodalError(
            f"{path} is missing. Name a folder such as results/NAME, made by `dvc repro` or "
            "fetched by `dvc pull`."
        )
    return path
