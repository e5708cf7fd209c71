"""A study's entries, ranked on validation, each beside what it must beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from trimodal.features.errors import TrimodalError
from trimodal.pipeline import terminal
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.results.folder import SCORED_SPLITS
from trimodal.pipeline.results.result import Entry, Result
from trimodal.pipeline.study import Study
from trimodal.training.evaluation.bootstrap import Bootstrap, intervals
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.ranking import rank
from trimodal.training.evaluation.settings import EvaluateSettings
from trimodal.training.evaluation.spread import Spread, over_seeds
from trimodal.training.task import Task


@dataclass(frozen=True)
class Scores:
    """One entry on the labelled clips of one split."""

    rows: Predictions
    settings: EvaluateSettings

    @property
    def clips(self) -> int:
        """How many different clips were scored."""
        return len(np.unique(self.rows.ids))

    @cached_property
    def spread(self) -> dict[str, Spread]:
        """Each metric over the seeds."""
        return over_seeds(self.rows)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """Each metric's interval."""
        return intervals(self.rows, self.settings)

    @cached_property
    def floor(self) -> dict[str, float]:
        """What the training labels' mean, or commonest class, scores here."""
        floor = {metric: each.mean for metric, each in over_seeds(self.rows.floor()).items()}
        # A constant correlates with nothing, though the constants of several folds would seem to.
        return floor | {metric: np.nan for metric in ("corr", "ccc") if metric in floor}


@dataclass(frozen=True)
class Standing:
    """One entry, with its scores by split."""

    entry: Entry
    splits: dict[str, Scores]

    @property
    def seeds(self) -> int:
        """Runs per fold."""
        return len(np.unique(self.splits["valid"].rows.seeds))


@dataclass(frozen=True)
class Leaderboard:
    """The best on validation comes first."""

    standings: Sequence[Standing]
    settings: EvaluateSettings
    scored: str = "clips"  # or "recordings"

    @classmethod
    def of(cls, results: Sequence[Result], settings: EvaluateSettings) -> Self:
        """Rank some results of one task."""
        if len({result.entry.task for result in results}) > 1:
            raise TrimodalError("the results are for different tasks. Run `dvc repro`.")
        standings = []
        for result in sorted(results, key=lambda each: rank(each.predictions)):
            rows = {split: result.predictions.scored(split) for split in SCORED_SPLITS}
            splits = {split: Scores(each, settings) for split, each in rows.items() if len(each)}
            standings.append(Standing(result.entry, splits))
        return cls(standings, settings)

    @classmethod
    def read(cls, study: Study, only: Sequence[str] = ()) -> Self:
        """Some entries of `params.yaml`, or all that have results. Other folders are ignored."""
        params, folder = study.params, study.root / "results"
        names = [*params.model_kinds, *params.ensembles]
        for name in set(only).difference(names):
            raise TrimodalError(f"params.yaml has no entry {name!r}. {not_among(name, names)}")
        names = list(only) or names
        found = [name for name in names if only or (folder / name / "details").is_dir()]
        if not found:
            raise TrimodalError(f"{folder} holds no results yet. Run `dvc repro`, or `dvc pull`.")
        if missing := [name for name in names if name not in found]:
            terminal.say(f"Left out, since they have no results yet: {', '.join(missing)}")
        results = [Result.read(folder / name, test=params.evaluate.test) for name in found]
        return cls.of(results, params.evaluate)

    @property
    def best(self) -> Standing:
        """The winner on validation."""
        return self.standings[0]

    @property
    def best_single(self) -> Standing | None:
        """The winner among the entries that read one modality."""
        return next((each for each in self.standings if len(each.entry.modalities) == 1), None)

    @property
    def task(self) -> Task:
        """What all entries predict."""
        return self.best.entry.task

    @property
    def split(self) -> str:
        """The split to show: test, unless it is withheld or has no labels."""
        return "test" if all("test" in each.splits for each in self.standings) else "valid"

    @property
    def folds(self) -> int:
        """More than one means cross-validation."""
        return len(np.unique(self.best.splits["valid"].rows.folds))

    @property
    def synthetic(self) -> bool:
        """Whether the corpus was made by a script."""
        return any(each.entry.synthetic for each in self.standings)

    def by_recording(self) -> Self | None:
        """The same ranking with a score per recording, where that is what was labelled."""
        standings = []
        for standing in self.standings:
            splits = {}
            for split, scores in standing.splits.items():
                if not (rows := scores.rows.by_recording()):
                    return None
                splits[split] = Scores(rows, self.settings)
            standings.append(Standing(standing.entry, splits))
        return type(self)(standings, self.settings, "recordings")

    def of_recordings(self) -> Self:
        """`by_recording`, for someone who asked for it."""
        if board := self.by_recording():
            return board
        raise TrimodalError(
            "this corpus is not labelled by recording. That takes a `group` for every clip, and "
            "one label for all clips of a group."
        )

    def choose_split(self, wanted: str | None) -> str:
        """The split that someone asked for, if it can be shown."""
        if wanted == "test" and self.split != "test":
            raise TrimodalError(
                "there are no test scores. They take labelled test clips, evaluate.test: true, "
                "and `dvc repro`."
            )
        return wanted or self.split
