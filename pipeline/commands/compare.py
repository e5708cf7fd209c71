"""`trimodal compare`."""

from dataclasses import asdict
from typing import Annotated

import typer

from trimodal.pipeline.commands.options import Json, Recordings, ScoredSplit


def compare(
    first: Annotated[str, typer.Argument(help="A model or an ensemble.")],
    second: Annotated[str, typer.Argument(help="The one to compare it with.")],
    split: ScoredSplit = None,
    recordings: Recordings = False,
    as_json: Json = False,
) -> None:
    """Test whether two entries differ, on the same resamples of speakers or videos."""
    from trimodal.pipeline import terminal
    from trimodal.pipeline.report.comparison import Comparison
    from trimodal.pipeline.report.leaderboard import Leaderboard
    from trimodal.pipeline.results.documents import plain
    from trimodal.pipeline.study import Study

    if first == second:
        raise typer.BadParameter("name two different entries")
    board = Leaderboard.read(Study.open(), [first, second])
    board = board.of_recordings() if recordings else board
    comparison = Comparison.of(board, first, second, board.choose_split(split))
    if as_json:
        terminal.print_json(plain(asdict(comparison)))
    else:
        comparison.table().print()
