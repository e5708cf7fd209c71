"""Anyone's table of labels and predictions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.labels import MAX_CLASSES
from trimodal.pipeline.corpora.tables import Table, read_table
from trimodal.pipeline.messages import some
from trimodal.training.evaluation.decisions import Floats, labelled, targets
from trimodal.training.evaluation.metrics import score
from trimodal.training.evaluation.spread import Spread, spread
from trimodal.training.task import Task, TaskKind

T = TypeVar("T")
Encoded = tuple[Sequence[str], Floats, Floats]  # the outputs' names, the labels, the predictions

_KNOWN = ("id", "split", "fold", "seed", "label", "prediction")
_SIDES = ("label", "prediction")


@dataclass(frozen=True)
class Foreign:
    """The labelled rows of one split."""

    task: Task
    split: str | None
    labels: Floats
    decisions: Floats
    probabilities: Floats | None
    seeds: NDArray[np.str_]
    unlabelled: int  # rows of the split that were left out

    @property
    def runs(self) -> int:
        """How many seeds there are."""
        return len(set(self.seeds))

    @property
    def clips(self) -> int:
        """The rows of one seed."""
        return max(Counter(self.seeds).values())

    def doubts(self) -> Iterator[str]:
        """What may be meant, and may be a slip."""
        if self.unlabelled:
            yield f"Rows left out, since they have no label: {self.unlabelled:,}"
        if not self.task.numeric:
            occurs = (targets(self.task, self.labels) == 1).any(0)
            if never := [name for name, it in zip(self.task.names, occurs, strict=True) if not it]:
                yield f"Classes that are nobody's label: {some(never)}"

    def spread(self) -> dict[str, Spread]:
        """Each metric over the seeds."""
        values = self.probabilities
        scores = [
            score(
                self.task,
                self.labels[at],
                self.decisions[at],
                None if values is None else values[at],
            )
            for at in (self.seeds == seed for seed in np.unique(self.seeds))
        ]
        return spread(scores)


def read_predictions(
    path: Path, kind: TaskKind, split: str | None = None, encoding: str | None = None
) -> Foreign:
    """Rows without a label are left out. A label without a prediction is an error."""
    columns, split = _one_split(_Columns(read_table(path, _KNOWN, encoding)), split)
    if kind in ("regression", "sentiment"):
        columns.refuse_totals()
    names, labels, decisions = _encode(columns, kind)
    unanswered = (np.isnan(decisions) & ~np.isnan(labels)).any(1)
    if unanswered.any():
        columns.fail(int(unanswered.argmax()), "there is a label, but no prediction. Fill it in.")
    if not (kept := labelled(labels)).any():
        raise TrimodalError(f"{path} has no row with a label")
    probabilities = None
    if kind == "multilabel" and all(f"p_{name}" in columns.header for name in names):
        probabilities = columns.numbers("p", names, cells.number)[kept]
    seeds = columns.read("seed", cells.label_key) if "seed" in columns.header else [""] * len(kept)
    task = Task(kind, tuple(names))
    return Foreign(
        task,
        split,
        labels[kept],
        decisions[kept],
        probabilities,
        np.array(seeds)[kept],
        int((~kept).sum()),
    )


class _Columns:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.header = [re.sub(r"^(label|prediction|p) ", r"\1_", name) for name in table.header]
        width = max((index + 1 for index, name in enumerate(self.header) if name), default=0)
        for row, (_, written) in enumerate(table.rows):
            if len(written) > len(self.header) and any(written[width:]):
                self.fail(row, "it has more cells than the header. Quote those with a separator.")

    def fail(self, row: int, cause: str) -> NoReturn:
        raise TrimodalError(f"{self.table.path}, line {self.table.rows[row][0]}: {cause}")

    def refuse_totals(self) -> None:
        for _, written in self.table.rows[-1:]:
            if cells.is_summary(word := written[0]):
                self.fail(-1, f"{word!r} looks like a summary, and not a clip. Delete the row.")

    def read(self, name: str, parse: Callable[[str], T]) -> list[T]:
        if self.header.count(name) != 1:
            found = some([repr(each[:40]) for each in self.header if each], 20)
            raise TrimodalError(
                f"{self.table.path} needs one column named {name}, but has: {found}. Rename one."
            )
        index, parse, values = self.header.index(name), cache(parse), []
        for row, (_, written) in enumerate(self.table.rows):
            try:
                values.append(parse(self.table.pointed(written[index])))
            except ValueError as error:
                self.fail(row, f"{name} {error}")
        return values

    def numbers(
        self, prefix: str, names: Sequence[str], parse: Callable[[str], float | None]
    ) -> Floats:
        """(rows, names). The name "" stands for the column that is just the prefix."""
        headers = [f"{prefix}_{name}" if name else prefix for name in names]
        return np.array([self.read(header, parse) for header in headers], np.float64).T


def _one_split(columns: _Columns, wanted: str | None) -> tuple[_Columns, str | None]:
    def name(cell: str) -> str:
        return cells.SPLIT_NAMES.get(cells.fold(cell), cells.fold(cell))

    if "split" not in columns.header and wanted is None:
        return columns, None
    splits = columns.read("split", name)
    found = sorted(set(splits))
    if len(found) > 1 and "" in found:
        columns.fail(splits.index(""), "the split is empty. Fill it in, or delete the row.")
    if len(found) > 1 and not wanted and (odd := set(found) - set(cells.SPLIT_NAMES)):
        cause = f"the split {min(odd)!r} is not train, valid or test. Correct it, or give --split."
        columns.fail(splits.index(min(odd)), cause)
    chosen = name(wanted) if wanted else found[0] if len(found) == 1 else "test"
    if found and chosen not in found:
        raise TrimodalError(
            f"{columns.table.path} has no {chosen} rows. Choose with --split from: {some(found)}"
        )
    rows = [row for row, split in zip(columns.table.rows, splits, strict=True) if split == chosen]
    return _Columns(replace(columns.table, rows=rows)), chosen or None


def _encode(columns: _Columns, kind: TaskKind) -> Encoded:
    if kind == "multiclass":
        return _classes(columns)
    outputs = [
        [h.partition("_")[2] for h in columns.header if h.startswith(f"{s}_")] for s in _SIDES
    ]
    paired = kind != "sentiment" and set(outputs[0]) & set(outputs[1])
    names = list(dict.fromkeys(outputs[0] + outputs[1])) if paired else [""]
    if kind != "multilabel":
        return names, *(columns.numbers(side, names, cells.number) for side in _SIDES)  # type: ignore[return-value]
    if not paired:
        return _listed_classes(columns)
    labels = columns.numbers("label", names, cells.intensity)
    present = np.where(np.isnan(labels), np.nan, labels > 0)
    return names, present, columns.numbers("prediction", names, _decision)


def _decision(cell: str) -> float | None:
    if (value := cells.intensity(cell)) not in (0, 1, None):
        raise ValueError(f"{cell!r} is not 0 or 1. Apply thresholds chosen on validation first.")
    return value


def _class(cell: str) -> str | None:
    return None if cells.is_missing(cell) else cells.label_key(cell)


def _class_names(columns: _Columns, labels: set[str], predictions: set[str]) -> list[str]:
    fractions = any(re.fullmatch(r"-?\d+\.\d+", each) for each in predictions - labels)
    unrelated = labels and predictions and not labels & predictions
    mixed = {each.isdigit() for each in labels} != {each.isdigit() for each in predictions}
    if fractions or (unrelated and mixed) or len(labels | predictions) > MAX_CLASSES:
        raise TrimodalError(
            f"in {columns.table.path}, the labels ({some(sorted(labels))}) and the predictions "
            f"({some(sorted(predictions))}) are not the same classes. Name the classes alike in "
            "both columns, or choose another --task."
        )
    return sorted(labels | predictions)


def _classes(columns: _Columns) -> Encoded:
    sides = [columns.read(side, _class) for side in _SIDES]
    names = _class_names(columns, *({each for each in side if each} for side in sides))
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    labels, decisions = (np.array([numbers.get(each) for each in side], float) for side in sides)
    return names, labels[:, None], decisions[:, None]


def _listed_classes(columns: _Columns) -> Encoded:
    """Cells such as `happy|surprised`. An empty one is no class, and `NA` is no label."""

    def listed(cell: str) -> set[str] | None:
        if cell and cells.is_missing(cell):
            return None
        parts = (part.strip(" []'\"") for part in cells.SEVERAL.split(cell))
        return {cells.label_key(part) for part in parts if part}

    sides = [columns.read(side, listed) for side in _SIDES]
    names = _class_names(columns, *({c for each in side for c in each or ()} for side in sides))
    if set(names) <= {"0", "1"}:
        raise TrimodalError(
            f"{columns.table.path} names no classes. Write them as in happy|sad, or give each "
            "a label_<class> and a prediction_<class> column of 0 and 1."
        )
    labels, decisions = (
        np.array(
            [[np.nan if row is None else name in row for name in names] for row in side], float
        )
        for side in sides
    )
    return names, labels, decisions
