"""The leaderboard as a table."""

import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from trimodal.pipeline.report.leaderboard import Leaderboard, Standing
from trimodal.pipeline.report.notation import figure, interval, with_spread
from trimodal.pipeline.report.table import Row, Table
from trimodal.training.task import Task

SPLIT_TITLES = {"valid": "validation", "test": "test"}
_SECONDARY = ("ccc", "acc5", "acc2_has0", "f1_has0")


def headline(task: Task) -> tuple[str, ...]:
    """The metrics that fit a table, the main one first."""
    if task.kind != "sentiment":
        return task.metrics
    return tuple(metric for metric in task.metrics if metric not in _SECONDARY)


def marked(standing: Standing) -> str:
    """An entry's name, with a dagger if it read the other clips of the speakers it is scored on."""
    return standing.entry.name + " †" * standing.entry.by_speaker


def results_table(board: Leaderboard, split: str, metrics: Sequence[str] = ()) -> Table:
    """Entries with any published figures, then the floor and the best single modality."""
    metrics = metrics or headline(board.task)
    main = board.task.metrics[0]
    ranked = split != "valid"
    header = [
        "entry",
        *[f"valid {main}"] * ranked,
        metrics[0],
        f"{100 * board.settings.confidence:g}% interval",
        *metrics[1:],
    ]

    def reference(kind: Literal["paper", "reference"], name: str, found: dict[str, float]) -> Row:
        first, *rest = (figure(metric, found.get(metric, math.nan)) for metric in metrics)
        return Row(kind, [name, *[""] * ranked, first, "", *rest])

    rows = []
    for standing in board.standings:
        scores = standing.splits[split]
        first, *rest = (with_spread(metric, scores.spread[metric]) for metric in metrics)
        valid = figure(main, standing.splits["valid"].spread[main].mean)
        ends = scores.bootstrap.estimates[metrics[0]]
        around = interval(metrics[0], ends.low, ends.high)
        rows.append(Row("entry", [marked(standing), *[valid] * ranked, first, around, *rest]))
        if standing.entry.paper and (split, board.scored) == ("test", "clips"):
            rows.append(reference("paper", f"{standing.entry.name} (paper)", standing.entry.paper))
    if single := board.best_single:
        means = {metric: each.mean for metric, each in single.splits[split].spread.items()}
        rows.append(reference("reference", f"best single: {marked(single)}", means))
    floor = "floor: the mean" if board.task.numeric else "floor: the majority"
    rows.append(reference("reference", floor, board.best.splits[split].floor))
    title = (
        f"Scores on {board.best.splits[split].clips:,} {'synthetic ' * board.synthetic}"
        f"{SPLIT_TITLES[split]} {board.scored}{f', over {board.folds} folds' * (board.folds > 1)}"
    )
    return Table(title, header, rows, list(_notes(board, split)))


def print_results(board: Leaderboard, split: str) -> None:
    """Show as many metrics as the terminal has room for."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    metrics = headline(board.task)
    tables = [results_table(board, split, metrics[:count]) for count in range(len(metrics), 0, -1)]
    table = next((each for each in tables if each.width <= room), tables[-1])
    more = ["`trimodal table --format markdown` has more metrics."] * (table is not tables[0])
    replace(table, notes=[*table.notes, *more]).print()


def _notes(board: Leaderboard, split: str) -> Iterator[str]:
    drawn = board.best.splits[split].bootstrap
    spread = " ± is the deviation over seeds." * any(each.seeds > 1 for each in board.standings)
    yield f"Ranked by validation {board.task.metrics[0]}.{spread}"
    yield f"Intervals resample the seeds and {drawn.units:,} {drawn.unit}s."
    yield (
        "The best single is the best entry that reads one modality."
        if board.best_single
        else "No entry reads a single modality, so there is none to compare with."
    )
    if skipped := max(each.entry.skipped for each in board.standings):
        yield f"Unreadable clips that were skipped: {skipped:,}."
    if any(each.entry.by_speaker for each in board.standings):
        yield "† Normalised per speaker, which reads the other clips of the speakers being scored."
    if not board.settings.test:
        yield "Test scores are withheld (evaluate.test is false)."
    if board.synthetic:
        yield "The corpus is synthetic: these scores say nothing about real people."
