"""How far a score might move on other speakers, and with other seeds.

Clips of one speaker or video are alike, so whole speakers or videos are resampled. Corpora have
few of them, and the bootstrap's percentiles would then be too close together: its standard error
goes into Student's t instead, with one degree of freedom less than there are units.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from trimodal.features.errors import TrimodalError
from trimodal.training.evaluation.decisions import Floats
from trimodal.training.evaluation.metrics import Tally, from_sums, is_share, tally
from trimodal.training.evaluation.predictions import Predictions, on_shared_clips
from trimodal.training.evaluation.settings import EvaluateSettings
from trimodal.training.evaluation.spread import over_seeds

_FEWEST_UNITS = 5
_COUNTS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Estimate:
    """A score or a difference of scores. `p` is two-sided, for the hypothesis that it is zero."""

    value: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Bootstrap:
    """Estimates by metric, and what was resampled for them."""

    estimates: dict[str, Estimate]
    unit: str
    units: int


def intervals(rows: Predictions, settings: EvaluateSettings) -> Bootstrap:
    """The interval of each metric's mean over seeds, for the labelled rows of one split."""
    unit, units, (resampled,) = _resample([rows], settings)
    estimates = {}
    for metric, found in over_seeds(rows).items():
        least = -1.0 if metric in ("corr", "ccc") else 0.0
        most = math.inf if metric == "mae" else 1.0
        estimates[metric] = _estimate(found.mean, resampled[metric], units, settings, least, most)
        if is_share(metric) and found.mean in (0, 1) and units > 1:
            # Every resample of a perfect score is perfect, so take the exact binomial bound.
            bound = ((1 - settings.confidence) / 2) ** (1 / len(np.unique(rows.ids)))
            low, high = (bound, 1.0) if found.mean else (0.0, 1 - bound)
            estimates[metric] = replace(estimates[metric], low=low, high=high)
    return Bootstrap(estimates, unit, units)


def compare(first: Predictions, second: Predictions, settings: EvaluateSettings) -> Bootstrap:
    """A paired test of `first` minus `second`: both are scored on the same resamples."""
    first, second = on_shared_clips([first, second])
    if not len(first):
        raise TrimodalError("the two entries share no labelled clip. Run `dvc repro` first.")
    unit, units, (ours, theirs) = _resample([first, second], settings)
    ours_mean, theirs_mean = over_seeds(first), over_seeds(second)
    estimates = {
        metric: _estimate(
            ours_mean[metric].mean - theirs_mean[metric].mean,
            ours[metric] - theirs[metric],
            units,
            settings,
        )
        for metric in ours
    }
    return Bootstrap(estimates, unit, units)


def _estimate(
    value: float,
    resampled: Floats,
    units: int,
    settings: EvaluateSettings,
    least: float = -math.inf,
    most: float = math.inf,
) -> Estimate:
    defined = resampled[~np.isnan(resampled)]
    if units < 2 or len(defined) < 2 or math.isnan(value):
        return Estimate(value, math.nan, math.nan, math.nan)
    error = float(defined.std(ddof=1)) * math.sqrt(units / (units - 1))
    reach = float(stdtrit(units - 1, (1 + settings.confidence) / 2)) * error
    p = 2 * float(stdtr(units - 1, -abs(value) / max(error, 1e-12)))
    return Estimate(value, max(value - reach, least), min(value + reach, most), p)


def _names(rows: Predictions, unit: str) -> NDArray[np.str_]:
    return {"speaker": rows.speakers, "group": rows.groups, "clip": rows.ids}[unit]


def _unit(rows: Predictions, wanted: str) -> str:
    known = [unit for unit in ("speaker", "group") if (_names(rows, unit) != "").all()]
    if wanted == "auto":
        enough = (unit for unit in known if len(np.unique(_names(rows, unit))) >= _FEWEST_UNITS)
        return next(enough, "clip")
    if wanted not in (*known, "clip"):
        raise TrimodalError(
            f"evaluate.unit is {wanted}, but some clips have no {wanted}. "
            "Fill in that column of the manifest, or set it to auto."
        )
    return wanted


def _resample(
    tables: Sequence[Predictions], settings: EvaluateSettings
) -> tuple[str, int, list[dict[str, Floats]]]:
    unit = _unit(tables[0], settings.unit)
    names = np.unique(_names(tables[0], unit))
    found = []
    for number, table in enumerate(tables):
        seeds = [_unit_sums(rows, unit, names) for rows in table.by_seed()]
        drawn = [
            [from_sums(table.task, {k: counts @ v for k, v in sums.items()}) for sums in seeds]
            for counts in _counts(len(names), settings.resamples, seed=0)
        ]
        # The seeds of two entries have nothing to do with each other, so each draws its own.
        weights = np.vstack(list(_counts(len(seeds), settings.resamples, seed=1 + number)))
        scores = {
            metric: np.vstack([np.stack([each[metric] for each in part], 1) for part in drawn])
            for metric in table.task.metrics
        }
        found.append({k: (v * weights).sum(1) / len(seeds) for k, v in scores.items()})
    return unit, len(names), found


def _unit_sums(rows: Predictions, unit: str, names: NDArray[np.str_]) -> Tally:
    places = np.searchsorted(names, _names(rows, unit))
    return {
        name: np.stack([np.bincount(places, column, len(names)) for column in term.T], 1)
        for name, term in tally(rows.task, rows.labels, rows.decisions, rows.values).items()
    }


def _counts(units: int, resamples: int, seed: int) -> Iterator[Floats]:
    """How often each resample draws each unit, a few resamples at a time."""
    random = np.random.default_rng(seed)
    step = max(_COUNTS_AT_ONCE // units, 1)
    for first in range(0, resamples, step):
        size = min(step, resamples - first)
        yield random.multinomial(units, np.full(units, 1 / units), size).astype(np.float64)
