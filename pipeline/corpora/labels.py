"""Labels as they are written, turned into a task and the numbers that a model learns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.cells import (
    SEVERAL,
    TICKS,
    fold,
    intensity,
    is_missing,
    label_key,
    number,
)
from trimodal.pipeline.corpora.manifest import Manifest
from trimodal.pipeline.corpora.settings import TaskSettings
from trimodal.pipeline.messages import some
from trimodal.training.dataset import Fold
from trimodal.training.evaluation.decisions import targets
from trimodal.training.task import Task, TaskKind

MAX_CLASSES = 1000

T = TypeVar("T")
Encoded = tuple[Sequence[str], NDArray[np.float64]]

_FIGURES = re.compile(r"[-+\d\s.,()%]+")


def encode_labels(manifest: Manifest, settings: TaskSettings) -> tuple[Task, NDArray[np.float64]]:
    """The task, and a row per clip: a class number, or a value per output. NaN is unlabelled."""
    columns = [fold(name) for name in settings.columns] or list(manifest.targets)
    if not columns:
        raise TrimodalError(
            "the corpus has no column named label. Rename one, or list yours in task.columns; "
            f"it has: {some(manifest.label_columns, 30) or 'no other columns'}"
        )
    if len(columns) > 1 and settings.kind in ("multiclass", "sentiment"):
        raise TrimodalError(
            f"a {settings.kind} task has one label column, not {some(columns)}. "
            "Name one in task.columns, or set task.kind to multilabel or regression."
        )
    if settings.kind == "multiclass":
        names, values = _one_class(manifest, columns[0], settings)
    elif settings.kind == "multilabel" and len(columns) == 1:
        names, values = _listed_classes(manifest, columns[0], settings)
    else:
        parse = _presence if settings.kind == "multilabel" else number
        names = [name.removeprefix("label_") for name in columns]
        values = np.array([_parsed(manifest, name, parse) for name in columns], np.float64).T
    if np.isnan(values).all():
        raise TrimodalError(f"no clip has a value in {some(columns)}. Fill in the labels.")
    return Task(settings.kind, tuple(names)), np.ascontiguousarray(values)


def mark_unseen(task: Task, labels: NDArray[np.float64], folds: Sequence[Fold]) -> Task:
    """Note the classes that no training or validation clip has, so that they shape no network."""
    known = np.concatenate([part for fold in folds for part in (fold.train, fold.valid)])
    seen = (targets(task, labels[known]) == 1).any(0)
    if task.numeric or not seen.any():
        return task
    return replace(task, unseen=tuple(compress(task.names, ~seen)))


def guess_kind(manifest: Manifest) -> TaskKind | None:
    """The kind of task that the labels show. None for whole numbers: classes, or scores?"""
    if manifest.kind:
        return manifest.kind
    written = {cell for name in manifest.targets for cell in _cells(manifest, name)}
    written = {cell for cell in written if not is_missing(cell)}
    values = [_number_or_none(cell) for cell in written]
    numbers = [value for value in values if value is not None]
    if not written:
        return None
    if len(manifest.targets) > 1 and {label_key(cell) for cell in written} <= {"0", "1", *TICKS}:
        return "multilabel"
    # A stray word among many numbers is a typing mistake, which `encode_labels` will name.
    if len(numbers) > len(values) / 2:
        return None if all(value.is_integer() for value in numbers) else "regression"
    if len(manifest.targets) > 1 or all(_FIGURES.fullmatch(cell) for cell in written):
        return None
    return "multilabel" if any(SEVERAL.search(cell) for cell in written) else "multiclass"


def _cells(manifest: Manifest, column: str) -> list[str]:
    index = manifest.column(column)
    return [entry.labels[index] for entry in manifest.entries]


def _parsed(manifest: Manifest, column: str, parse: Callable[[str], T]) -> list[T]:
    parse, values = cache(parse), []
    for entry, cell in zip(manifest.entries, _cells(manifest, column), strict=True):
        try:
            values.append(parse(cell))
        except ValueError as error:
            raise TrimodalError(f"clip {entry.clip.id}: {column} {error}") from None
    return values


def _number_or_none(cell: str) -> float | None:
    try:
        return number(cell)
    except ValueError:
        return None


def _presence(cell: str) -> float | None:
    """An emotion is present at any intensity above 0."""
    value = intensity(cell)
    return None if value is None else float(value > 0)


class _Classes:
    """The classes of a column, whatever the case of their letters."""

    def __init__(self, written: Counter[str], settings: TaskSettings) -> None:
        self.names = [str(name) for name in settings.classes] or self._found(written)
        self.numbers = {label_key(name): index for index, name in enumerate(self.names)}
        if len(self.numbers) < len(self.names):
            raise TrimodalError("task.classes names a class twice")
        if len(self.names) == 1 or len(self.names) > MAX_CLASSES:
            raise TrimodalError(
                f"a {settings.kind} task needs 2 to {MAX_CLASSES} classes, but the labels are "
                f"{some(self.names)}. Check the label column and task.kind."
            )

    @staticmethod
    def _found(written: Counter[str]) -> list[str]:
        # The commonest spelling names a class.
        ranked = sorted(written, key=lambda cell: (written[cell], cell))
        names = {label_key(cell): cell for cell in ranked if not is_missing(cell)}
        order = sorted(names, key=lambda key: (_number_or_none(key) or 0, key))
        return [names[key] if _number_or_none(key) is None else key for key in order]

    def number(self, cell: str) -> int | None:
        if label_key(cell) not in self.numbers and not is_missing(cell):
            raise ValueError(
                f"{cell!r} is not in task.classes ({some(self.names, 30)}). "
                "Add it there, or to corpus.merge or corpus.drop."
            )
        return self.numbers.get(label_key(cell))


def _one_class(manifest: Manifest, column: str, settings: TaskSettings) -> Encoded:
    classes = _Classes(Counter(_cells(manifest, column)), settings)
    return classes.names, np.array(_parsed(manifest, column, classes.number), np.float64)[:, None]


def _listed_classes(manifest: Manifest, column: str, settings: TaskSettings) -> Encoded:
    """One column that names each clip's classes, such as `happy|surprised`."""

    def parts(cell: str) -> list[str]:
        return [part.strip() for part in SEVERAL.split(cell)]

    written = Counter(part for cell in _cells(manifest, column) for part in parts(cell))
    classes = _Classes(written, settings)

    def ticks(cell: str) -> NDArray[np.float64]:
        present = [index for part in parts(cell) if (index := classes.number(part)) is not None]
        row = np.full(len(classes.names), 0.0 if present else np.nan)
        row[present] = 1
        return row

    return classes.names, np.stack(_parsed(manifest, column, ticks))
