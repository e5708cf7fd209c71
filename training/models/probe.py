"""A linear model on each clip's mean row: the control that any fusion must beat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn

from trimodal.features.settings import setting
from trimodal.training.fusion import Fusion, Output
from trimodal.training.models.sequences import masked_mean
from trimodal.training.padded import Padded
from trimodal.training.settings import ModelSettings


@dataclass(frozen=True, kw_only=True)
class ProbeSettings(ModelSettings):
    """A linear probe on the mean row of each input."""

    pooled: ClassVar[bool] = True

    dropout: float = setting(0.0, "Dropout on the joined means.", ge=0, lt=1)


class Probe(Fusion[ProbeSettings]):
    """Joins the means of the inputs. An input that a clip lacks adds nothing."""

    settings_type = ProbeSettings

    def __init__(self, settings: ProbeSettings, widths: Mapping[str, int], outputs: int) -> None:
        super().__init__(settings, widths, outputs)
        self.dropout = nn.Dropout(settings.dropout)
        self.linear = nn.Linear(sum(widths[name] for name in settings.features()), outputs)
        # The problem is convex, and random weights would stay as noise wherever there are more
        # columns than clips.
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def forward(self, features: Mapping[str, Padded]) -> Output:
        inputs = [features[name] for name in sorted(self.settings.features())]
        means = [masked_mean(rows.values, rows.mask) for rows in inputs]
        return Output(self.linear(self.dropout(torch.cat(means, dim=-1))))
