"""Scores as papers print them."""

import math

from trimodal.training.evaluation.metrics import is_share
from trimodal.training.evaluation.spread import Spread


def figure(metric: str, value: float, sign: str = "") -> str:
    """A score as papers print it. A `sign` of "+" suits a difference."""
    if math.isnan(value):
        return "-"
    return f"{100 * value:{sign}z.1f}" if is_share(metric) else f"{value:{sign}z.3f}"


def with_spread(metric: str, found: Spread) -> str:
    """A mean, and the deviation where there are several seeds."""
    deviation = "" if math.isnan(found.std) else f" ± {figure(metric, found.std)}"
    return figure(metric, found.mean) + deviation


def interval(metric: str, low: float, high: float, sign: str = "") -> str:
    """Both ends."""
    return (
        "-" if math.isnan(low) else f"{figure(metric, low, sign)} to {figure(metric, high, sign)}"
    )
