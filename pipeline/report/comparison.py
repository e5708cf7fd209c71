"""A paired test between two entries."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.notation import figure, interval
from trimodal.pipeline.report.standings import SPLIT_TITLES
from trimodal.pipeline.report.table import Row, Table
from trimodal.training.evaluation.bootstrap import compare
from trimodal.training.evaluation.metrics import merit
from trimodal.training.evaluation.predictions import on_shared_clips
from trimodal.training.evaluation.spread import over_seeds


@dataclass(frozen=True)
class Difference:
    """One metric of both entries, and the first minus the second."""

    first: float
    second: float
    difference: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Comparison:
    """Both are scored on the clips that both have. The main metric comes first."""

    first: str
    second: str
    split: str
    scored: str  # clips or recordings
    count: int
    unit: str
    units: int
    confidence: float
    synthetic: bool
    normalised_by_speaker: list[str]
    metrics: dict[str, Difference]

    @classmethod
    def of(cls, board: Leaderboard, first: str, second: str, split: str) -> Self:
        """Compare two entries of a leaderboard."""
        named = {each.entry.name: each for each in board.standings}
        pair = on_shared_clips([named[name].splits[split].rows for name in (first, second)])
        drawn = compare(pair[0], pair[1], board.settings)
        ours, theirs = map(over_seeds, pair)
        metrics = {
            name: Difference(ours[name].mean, theirs[name].mean, it.value, it.low, it.high, it.p)
            for name, it in drawn.estimates.items()
        }
        return cls(
            first=first,
            second=second,
            split=split,
            scored=board.scored,
            count=len(np.unique(pair[0].ids)),
            unit=drawn.unit,
            units=drawn.units,
            confidence=board.settings.confidence,
            synthetic=board.synthetic,
            normalised_by_speaker=[
                each for each in (first, second) if named[each].entry.by_speaker
            ],
            metrics=metrics,
        )

    def table(self) -> Table:
        """With a verdict on the main metric."""
        rows = [
            [
                *(name, figure(name, it.first), figure(name, it.second)),
                *(figure(name, it.difference, "+"), interval(name, it.low, it.high, "+")),
                "-" if math.isnan(it.p) else "<0.001" if it.p < 0.001 else f"{it.p:.3f}",
            ]
            for name, it in self.metrics.items()
        ]
        clips = f"{'synthetic ' * self.synthetic}{SPLIT_TITLES[self.split]} {self.scored}"
        ends = f"{100 * self.confidence:g}% interval"
        notes = [
            self.verdict(),
            f"Paired bootstrap over the seeds and {self.units:,} {self.unit}s. "
            "p is two-sided, and not corrected for the number of metrics or comparisons.",
            *(f"{name} is normalised per speaker." for name in self.normalised_by_speaker),
        ]
        return Table(
            f"{self.first} against {self.second}, on {self.count:,} {clips}",
            ["metric", self.first, self.second, "difference", ends, "p"],
            [Row("entry", cells) for cells in rows],
            notes,
        )

    def verdict(self) -> str:
        """What the test shows of the main metric, in a sentence."""
        metric, found = next(iter(self.metrics.items()))
        if not found.p < 1 - self.confidence:
            return f"These {self.scored} do not show that either is better in {metric}."
        winner = self.first if merit(metric, found.difference) > 0 else self.second
        return f"{winner} is better in {metric}."
