"""The leaderboard for programs: `summary.json`, and the same figures as one long table."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from trimodal.pipeline.report.leaderboard import Leaderboard, Scores, Standing
from trimodal.pipeline.results.documents import csv_text, plain


def summary(board: Leaderboard) -> dict[str, Any]:
    """All figures are fractions."""
    entries = {each.entry.name: _entry(each) for each in board.standings}
    if recordings := board.by_recording():
        for each in recordings.standings:
            by_split = {split: _scores(scores) for split, scores in each.splits.items()}
            entries[each.entry.name]["recordings"] = by_split
    return dict(
        plain(
            {
                "best": board.best.entry.name,
                "best_single_modality": board.best_single and board.best_single.entry.name,
                "ranked_by": f"valid.{board.task.metrics[0]}",
                "task": board.task.kind,
                "folds": board.folds,
                "synthetic": board.synthetic,
                "confidence": board.settings.confidence,
                "entries": entries,
            }
        )
    )


def _entry(standing: Standing) -> dict[str, Any]:
    entry = standing.entry
    return {
        "model": entry.model,
        "modalities": entry.modalities,
        "seeds": standing.seeds,
        "normalised_by_speaker": entry.by_speaker,
        **{split: _scores(scores) for split, scores in standing.splits.items()},
        "paper": entry.paper,
    }


def _scores(scores: Scores) -> dict[str, Any]:
    estimates = scores.bootstrap.estimates
    return {
        **{metric: found.mean for metric, found in scores.spread.items()},
        "clips": scores.clips,
        "std": {metric: found.std for metric, found in scores.spread.items()},
        "interval": {metric: [found.low, found.high] for metric, found in estimates.items()},
        "resampled": {"unit": scores.bootstrap.unit, "units": scores.bootstrap.units},
        "floor": scores.floor,
    }


def long_csv(board: Leaderboard, split: str, metrics: Sequence[str] = ()) -> str:
    """A row for each entry and metric."""
    header = "entry split metric mean std low high floor best_single_modality paper seeds clips"
    flags = ["synthetic", "normalised_by_speaker"]
    return csv_text([*header.split(), *flags], _rows(board, split, metrics or board.task.metrics))


def _rows(board: Leaderboard, split: str, metrics: Sequence[str]) -> Iterator[Sequence[object]]:
    single = board.best_single
    for standing in board.standings:
        entry, scores = standing.entry, standing.splits[split]
        for metric in metrics:
            found, ends = scores.spread[metric], scores.bootstrap.estimates[metric]
            yield (
                *(entry.name, split, metric, found.mean, found.std, ends.low, ends.high),
                scores.floor[metric],
                single.splits[split].spread[metric].mean if single else math.nan,
                entry.paper.get(metric, math.nan) if split == "test" else math.nan,
                *(standing.seeds, scores.clips, entry.synthetic, entry.by_speaker),
            )
