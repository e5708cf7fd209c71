"""`trimodal table`."""

from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    """How a table is written."""

    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"
    LATEX = "latex"


class Split(StrEnum):
    """The splits that are scored."""

    VALID = "valid"
    TEST = "test"


SplitOption = Annotated[
    Split | None, typer.Option(help="Default: test, unless its scores are withheld.")
]
RecordingsOption = Annotated[
    bool, typer.Option("--recordings", help="Score each recording once, where it holds the label.")
]


def table(
    form: Annotated[Format, typer.Option("--format", help="CSV holds fractions.")] = Format.TEXT,
    split: SplitOption = None,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", help="A column. Repeat it for several.")
    ] = None,
    recordings: RecordingsOption = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print all that summary.json has.")
    ] = False,
) -> None:
    """Print the study's results, beside the floor, the best single modality and the papers."""
    from trimodal.pipeline import terminal
    from trimodal.pipeline.messages import not_among
    from trimodal.pipeline.report.leaderboard import Leaderboard
    from trimodal.pipeline.report.standings import print_results, results_table
    from trimodal.pipeline.report.summary import long_csv, summary
    from trimodal.pipeline.study import Study

    board = Leaderboard.read(Study.open())
    if as_json:
        terminal.print_json(summary(board))
        return
    for metric in metrics or ():
        if metric not in board.task.metrics:
            message = f"{metric!r}. {not_among(metric, board.task.metrics)}"
            raise typer.BadParameter(message, param_hint="--metric")
    board = board.of_recordings() if recordings else board
    shown = board.choose_split(split and split.value)
    if form is Format.CSV:
        print(long_csv(board, shown, metrics or ()), end="")
        return
    if form is Format.TEXT and not metrics:
        print_results(board, shown)
        return
    made = results_table(board, shown, metrics or ())
    if form is Format.TEXT:
        made.print()
    else:
        print(made.latex() if form is Format.LATEX else made.markdown(), end="")
