"""Reading the CSV files that OpenFace writes."""

import csv
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Rows, Side
from trimodal.features.errors import EmptyError, UnreadableError
from trimodal.features.media import OVERRUN

_HEADER = re.compile(r"timestamp[\" ]*([,;\t|])", re.IGNORECASE)
_TITLE_LINES = 20  # that may stand above the header
_NEEDED = ("timestamp", "success")
_OPTIONAL = ("face_id", "pose_Tx")


@dataclass(frozen=True)
class Table:
    """The wanted columns of one file, with a row for each face in each frame."""

    path: Path
    times: NDArray[np.float64]
    found: NDArray[np.bool_]  # false where OpenFace lost the face
    people: NDArray[np.float64]  # all 0 in a file without face_id
    across: NDArray[np.float64]  # millimetres to the right of the camera's axis; 0 without pose
    values: NDArray[np.float32]

    def rows(self, start: float, end: float, side: Side | None) -> Rows:
        """The frames of a span in which one person was found: the one seen most, on `side`."""
        if not len(self.times):
            raise EmptyError("no face")
        instants = np.unique(self.times)
        step = float(np.median(np.diff(instants))) if len(instants) > 1 else 0.0
        last = instants[-1] + step
        if start > last or last + OVERRUN < end < math.inf:
            raise UnreadableError(f"the clip's span lies outside {self.path}, of {last:.2f} s")
        kept = self.found & (start <= self.times) & (self.times < end)
        if side:
            kept &= self.across <= 0 if side == "left" else self.across >= 0
        if not kept.any():
            raise EmptyError("no face")
        people, counts = np.unique(self.people[kept], return_counts=True)
        chosen = np.flatnonzero(kept & (self.people == people[counts.argmax()]))
        chosen = chosen[self.times[chosen].argsort(kind="stable")]
        spans = np.minimum(self.times[chosen, None] + [0, step], end) - start
        return Rows(self.values[chosen], spans.astype(np.float32))


def read_table(path: Path, columns: Sequence[str]) -> Table:
    """Read some columns, named in any case. A cell that is no number is an `UnreadableError`."""
    names = (*_NEEDED, *_OPTIONAL, *columns)
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            cells = np.array(array("d", _numbers(file, names, (*_NEEDED, *columns))))
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise UnreadableError(f"{path} is not as OpenFace writes it: {error}") from error
    table = cells.reshape(-1, len(names))
    times, success, people, across = table[:, :4].T
    return Table(path, times, success > 0, people, across, table[:, 4:].astype(np.float32))


def _numbers(file: TextIO, names: Sequence[str], needed: Sequence[str]) -> Iterator[float]:
    for above, line in enumerate(islice(file, _TITLE_LINES)):  # noqa: B007
        if header := _HEADER.search(line):
            break
    else:
        raise ValueError("it has no header with `timestamp` in it, or is not UTF-8")
    reader = csv.reader(chain([line], file), delimiter=header[1], skipinitialspace=True)
    titles = [title.strip().lower() for title in next(reader)]
    if absent := [name for name in needed if name.lower() not in titles]:
        raise ValueError(f"it has no column {absent[0]}. Run OpenFace with -aus -pose -gaze")
    places = [titles.index(name.lower()) if name.lower() in titles else None for name in names]
    width = max(at for at, title in enumerate(titles) if title) + 1
    for row in reader:
        where = f"line {above + reader.line_num}"
        if not any(cell.strip() for cell in row):
            continue
        if len(row) < width or any(cell.strip() for cell in row[len(titles) :]):
            raise ValueError(f"{where} has {len(row)} cells, and the header has {width}")
        success = titles.index("success")
        lost = not _number(row[success], f"{where}, success")
        for name, at in zip(names, places, strict=True):
            # Where the face was lost, the measures can be anything, and are never used.
            unused = at is None or (lost and name != "timestamp")
            yield 0.0 if unused else _number(row[at or 0], f"{where}, {name}")


def _number(cell: str, where: str) -> float:
    try:
        number = float(cell.replace(",", "."))  # a spreadsheet's decimal comma
    except ValueError:
        number = math.nan
    if not abs(number) < 1e30:
        raise ValueError(f"{where} is {cell[:30]!r}, which is not a finite number")
    return number
