"""`trimodal table`."""

from typing import Annotated, Literal

import typer

from trimodal.pipeline.commands.options import Recordings, ScoredSplit


def table(
    form: Annotated[
        Literal["text", "markdown", "csv", "latex"],
        typer.Option("--format", help="CSV holds fractions."),
    ] = "text",
    split: ScoredSplit = None,
    metrics: Annotated[
        list[str] | None, typer.Option("--metric", help="A column. Repeat it for several.")
    ] = None,
    recordings: Recordings = False,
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
    shown = board.choose_split(split)
    if form == "csv":
        print(long_csv(board, shown, metrics or ()), end="")
        return
    if form == "text" and not metrics:
        print_results(board, shown)
        return
    made = results_table(board, shown, metrics or ())
    if form == "text":
        made.print()
    else:
        print(made.latex() if form == "latex" else made.markdown(), end="")
