"""A table of text, for the terminal, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trimodal.pipeline import terminal

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
}


@dataclass(frozen=True)
class Row:
    """A line of the table. The first cell names it."""

    kind: Literal["entry", "paper", "reference"]
    cells: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Plain text throughout. Each format escapes it in its own way."""

    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str]
    words: Sequence[int] = (0,)  # the columns that hold text rather than figures

    @property
    def width(self) -> int:
        """The characters that a line takes on the terminal."""
        columns = zip(self.header, *(row.cells for row in self.rows), strict=True)
        return 1 + sum(3 + max(map(len, column)) for column in columns)

    def print(self) -> None:
        """Show it on the terminal."""
        print(self.title)
        terminal.print_table(self.header, [row.cells for row in self.rows])
        print("\n".join(self.notes))

    def markdown(self) -> str:
        """As GitHub draws it."""

        def escaped(text: str) -> str:
            return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))

        lines = [
            list(map(escaped, cells)) for cells in (self.header, *(r.cells for r in self.rows))
        ]
        lines.insert(1, ["---", *["---:"] * (len(self.header) - 1)])
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return f"{escaped(self.title)}\n\n{table}\n\n{escaped(' '.join(self.notes))}\n"

    def latex(self) -> str:
        """A float that needs the booktabs package."""

        def escaped(text: str) -> str:
            return " ".join(text.split()).translate(str.maketrans(_LATEX))

        def line(cells: Sequence[str]) -> str:
            return " & ".join(map(escaped, cells)) + r" \\"

        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escaped(' '.join([f'{self.title}.', *self.notes]))}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            r"\toprule",
            line(self.header),
            r"\midrule",
            *(line(row.cells) for row in self.rows if row.kind != "reference"),
            r"\midrule",
            *(line(row.cells) for row in self.rows if row.kind == "reference"),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"
