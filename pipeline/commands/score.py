"""`trimodal score`."""

from pathlib import Path
from typing import Annotated

import typer

from trimodal.pipeline.commands.options import Json
from trimodal.training.task import TaskKind


def score(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS",
            exists=True,
            dir_okay=False,
            help="A table with `label` and `prediction` columns, or a pair of them per class.",
        ),
    ],
    task: Annotated[TaskKind, typer.Option(help="Which metrics to compute.")],
    split: Annotated[
        str | None, typer.Option(help="Of a table with several splits. Default: test.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1252. Default: Unicode.")] = None,
    as_json: Json = False,
) -> None:
    """Give anyone's predictions the metrics that a study's get."""
    from trimodal.pipeline import terminal
    from trimodal.pipeline.report.notation import with_spread
    from trimodal.pipeline.results.documents import plain
    from trimodal.pipeline.results.folder import flattened
    from trimodal.pipeline.results.foreign import read_predictions
    from trimodal.training.evaluation.metrics import is_share

    read = read_predictions(path, task, split, encoding)
    for doubt in read.doubts():
        terminal.say(doubt)
    found = read.spread()
    if as_json:
        about = {"clips": read.clips, "seeds": read.runs, "split": read.split}
        terminal.print_json(plain(flattened(found) | about))
        return
    clips = f"{read.clips:,} {read.split + ' ' if read.split else ''}clips"
    print(clips + f", mean and deviation of {read.runs} seeds" * (read.runs > 1))
    rows = [(name + " %" * is_share(name), with_spread(name, it)) for name, it in found.items()]
    terminal.print_table(["metric", "score"], rows)
