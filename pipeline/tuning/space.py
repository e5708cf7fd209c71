"""Which settings a search varies, and over what."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from trimodal.pipeline.params import parse_yaml
from trimodal.training.settings import ModelSettings

Space = Mapping[str, BaseDistribution]  # by dotted key within the model

_DROPOUTS = (0.0, 0.1, 0.2, 0.3, 0.5)
_FIXED = ("model", "inputs", "seeds", "paper")


def default_space(settings: ModelSettings) -> Space:
    """The rates, to a factor of ten around the present ones, and the regularisers."""

    def around(rate: float) -> BaseDistribution:
        return FloatDistribution(rate / 10, rate * 10, log=True)

    space = {
        "train.lr": around(settings.train.lr),
        "train.weight_decay": FloatDistribution(1e-3, 1.0, log=True),
    }
    if any(key.name == "dropout" for key in fields(settings)):
        space["dropout"] = CategoricalDistribution(_DROPOUTS)
    for feature in settings.features():
        space[f"adapters.{feature}.dropout"] = CategoricalDistribution(_DROPOUTS)
        if (adapter := settings.adapter(feature)).tail:
            space[f"adapters.{feature}.tail_lr"] = around(adapter.tail_lr)
    return space


def parse_space(written: Sequence[str]) -> Space:
    """Read `KEY=LOW..HIGH` and `KEY=A,B,C`. Raise `ValueError` for anything else."""
    space = {}
    for each in written:
        key, _, values = each.partition("=")
        if key.split(".")[0] in _FIXED:
            raise ValueError(f"{key} cannot be varied. Add another model to params.yaml instead.")
        if not key or not (".." in values or "," in values):
            raise ValueError(f"{each!r} should be like train.lr=1e-4..1e-2 or layers=1,2,4")
        space[key] = _range(each, values) if ".." in values else _choices(each, values)
    return space


def _range(written: str, values: str) -> BaseDistribution:
    ends = values.split("..")
    try:
        low, high = map(float, ends)
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise ValueError(f"{written!r} should have a lower number, two dots and a higher one")
    log = low > 0 and high >= 10 * low
    if all(end.isdigit() for end in ends):
        return IntDistribution(int(low), int(high), log=log)
    return FloatDistribution(low, high, log=log)


def _choices(written: str, values: str) -> BaseDistribution:
    choices = [parse_yaml(value, written) for value in values.split(",")]
    if not all(each is None or isinstance(each, bool | int | float | str) for each in choices):
        raise ValueError(f"{written!r} should list single values")
    return CategoricalDistribution(choices)
