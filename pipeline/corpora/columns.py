"""Turning a table's rows into entries, by the role of each column."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar, get_args

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.manifest import Entry, Manifest, Problem
from trimodal.pipeline.corpora.settings import CorpusSettings, Role
from trimodal.pipeline.corpora.tables import read_table
from trimodal.pipeline.messages import some

T = TypeVar("T")
ROLES: tuple[Role, ...] = get_args(Role)

_EARLY = 1.0  # seconds by which aligners put a first word before its file begins

# Each role's headers, of which the first one found is taken.
Headers = Mapping[Role, Sequence[str]]
USUAL_HEADERS: Headers = {role: (role,) for role in ROLES} | {
    "media": ("media", "video", "path", "file", "filename", "file name", "filepath", "file path"),
    "audio": ("audio", "audio path", "audio file", "wav"),
    "start": ("start", "start time"),
    "end": ("end", "end time"),
    "text": ("text", "transcript", "transcription", "utterance", "sentence"),
    "speaker": ("speaker", "speaker id", "actor", "participant", "participant id", "subject"),
    "group": ("group", "recording"),
    "split": ("split", "partition"),
}


class Columns:
    """A table whose columns have been given roles. Those without one are possible labels."""

    def __init__(
        self, path: Path, settings: CorpusSettings, headers: Headers, header: Sequence[str] = ()
    ) -> None:
        """`header` names the columns of a table that has no header of its own."""
        named = {role: cells.fold(header) for role, header in settings.columns.items()}
        wanted = {role: _spellings(names) for role, names in headers.items()}
        wanted |= {role: [header] for role, header in named.items()}
        known = {header for names in wanted.values() for header in names}
        known |= {"emotion", "sentiment"}
        self.table = table = read_table(path, known, settings.encoding, header)
        self.faults: dict[int, str] = {}
        self._check_header(named)
        free = set(table.header) - set(named.values())
        self.index: dict[Role, int] = {
            role: table.header.index(header)
            for role, names in wanted.items()
            for header in reversed(names)
            if header in free or role in named
        }
        taken = {index for role, index in self.index.items() if role != "label"}
        self.labels = {
            header: index
            for index, header in enumerate(table.header)
            if header and index not in taken
        }

    def _check_header(self, named: Mapping[Role, str]) -> None:
        table = self.table
        for role, header in named.items():
            if header not in table.header:
                raise TrimodalError(f"corpus.columns.{role} is {header!r}, but {self.listing()}")
        repeated = [name for name, count in Counter(table.header).items() if name and count > 1]
        if repeated:
            raise TrimodalError(f"{table.path} has two columns named {repeated[0]!r}. Rename one.")
        width = max((index + 1 for index, name in enumerate(table.header) if name), default=0)
        for row, (_, written) in enumerate(table.rows):
            if any(written[width:]):
                self.faults[row] = (
                    f"the row has more cells than the header's {width}. "
                    "Put quotes around a cell that holds the separator, or name the column."
                )

    def listing(self) -> str:
        """Say which columns there are, for a message about one that is not."""
        found = some([repr(name[:40]) for name in self.table.header if name], 20)
        return f"{self.table.path} has the columns {found}"

    def require(self, *roles: Role) -> None:
        """Fail unless there is a column for each role."""
        for role in roles:
            if role not in self.index:
                raise TrimodalError(
                    f"there is no column for {role}: {self.listing()}. "
                    f"Rename one, or name it in corpus.columns.{role}."
                )

    def read(self, role: Role, parse: Callable[[str], T]) -> list[T]:
        """The role's value in each row: that of an empty cell where there is no such column."""
        values = [parse("")] * len(self.table.rows)
        if (index := self.index.get(role)) is not None:
            for row, (_, written) in enumerate(self.table.rows):
                try:
                    values[row] = parse(written[index])
                except ValueError as error:
                    self.faults.setdefault(row, f"{self.table.header[index]} {error}")
        return values

    def spans(self) -> list[tuple[float | None, float | None]]:
        """Each row's start and end, as a span of its file."""
        spans = self._times()
        for row, (start, end) in enumerate(spans):
            if end is not None and end <= (start or 0):
                self.faults.setdefault(row, f"end {end:g} is not after start {start or 0:g}.")
        return spans

    def cuts(self) -> list[tuple[float, float] | None]:
        """Each row's start and end, as the place in a recording that its file was cut from."""
        return [None if end is None else (start or 0.0, end) for start, end in self._times()]

    def _times(self) -> list[tuple[float | None, float | None]]:
        def parse(cell: str) -> float | None:
            time = cells.seconds(self.table.pointed(cell))
            if time is not None and time < -_EARLY:
                raise ValueError(f"{cell!r} is before the file begins.")
            return time and max(time, 0.0)

        return list(zip(self.read("start", parse), self.read("end", parse), strict=True))

    def label_cells(self) -> list[tuple[str, ...]]:
        """Each row's cells in the label columns."""
        indices, pointed = list(self.labels.values()), self.table.pointed
        return [tuple([pointed(row[index]) for index in indices]) for _, row in self.table.rows]

    def entries(self, clips: Sequence[Clip]) -> list[Entry]:
        """Add each row's labels, speaker, place and split to its clip."""

        def known(cell: str) -> str:
            return "" if cells.is_missing(cell) else cells.name(cell)

        # NA may be someone's initials. Were it not, keeping those clips together leaks nothing.
        speakers = self.read("speaker", cells.name)
        if all(map(cells.is_missing, speakers)):
            speakers = [""] * len(speakers)
        return list(
            map(
                Entry,
                clips,
                self.label_cells(),
                speakers,
                self.read("group", cache(known)),
                self.read("position", lambda cell: cells.number(self.table.pointed(cell))),
                self.read("session", cache(known)),
                self.read("split", cells.split),
            )
        )

    def manifest(self, entries: Sequence[Entry]) -> Manifest:
        """The rows without a fault, and a problem for each of the others."""
        table = self.table
        problems = [
            Problem(
                entries[row].clip.id,
                "bad row",
                f"{table.path.name}, line {table.rows[row][0]}: {fault}",
            )
            for row, fault in sorted(self.faults.items())
        ]
        return Manifest(
            root=table.path.parent,
            label_columns=tuple(self.labels),
            entries=tuple(entry for row, entry in enumerate(entries) if row not in self.faults),
            targets=self._targets(),
            problems=tuple(problems),
        )

    def _targets(self) -> tuple[str, ...]:
        if "label" in self.index:
            return (self.table.header[self.index["label"]],)
        if prefixed := [name for name in self.labels if name.startswith("label")]:
            return tuple(prefixed)
        if len(usual := {"emotion", "sentiment", "class"}.intersection(self.labels)) == 1:
            return tuple(usual)
        ticks = ("", "0", "1", "0.0", "1.0")
        rows, indices = self.table.rows, self.labels.values()
        if len(indices) > 1 and all(row[index] in ticks for _, row in rows for index in indices):
            return tuple(self.labels)
        return ()


def _spellings(names: Sequence[str]) -> list[str]:
    return [name.replace(" ", space) for name in names for space in (" ", "_")]
