"""A part of the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trimodal.pipeline.report.plots import Plot
from trimodal.pipeline.report.table import Row, Table


@dataclass(frozen=True)
class Section:
    """A heading, a few sentences, and figures and tables. One without those is left out."""

    anchor: str
    title: str
    text: str
    parts: Sequence[Plot | Table]


def listing(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], words: Sequence[int] = (0,)
) -> Table:
    """A table without notes. `words` are the columns that hold text rather than figures."""
    return Table(title, header, [Row("entry", list(map(str, row))) for row in rows], (), words)
