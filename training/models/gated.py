"""A small model per modality, trusted as far as it does well on validation clips."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor, nn

from trimodal.features.settings import setting
from trimodal.training.fusion import Fusion, Output
from trimodal.training.models.sequences import at_least_one_row
from trimodal.training.padded import Padded
from trimodal.training.settings import ModelSettings

STEPS = 10  # the gates that are tried are multiples of 1 / STEPS
FLOOR = 1e-4  # a closed gate still opens for a clip that has no other modality


@dataclass(frozen=True, kw_only=True)
class GatedSettings(ModelSettings):
    """One to three modalities, each pooled and classified alone, then weighed on validation."""

    width: int = setting(128, "Width that each row is projected to.", ge=1)
    input_dropout: float = setting(0.1, "Dropout on the rows.", ge=0, lt=1)
    dropout: float = setting(0.2, "Dropout on the pooled statistics.", ge=0, lt=1)


class Expert(nn.Module):
    """A hidden layer on each row, the weighted mean and deviation of those, and a linear layer."""

    def __init__(self, settings: GatedSettings, inputs: int, outputs: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Dropout(settings.input_dropout), nn.Linear(inputs, settings.width), nn.GELU()
        )
        self.query = nn.Parameter(torch.zeros(settings.width))
        self.out = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(2 * settings.width, outputs)
        )

    def forward(self, rows: Padded) -> Tensor:
        values, mask, _ = at_least_one_row(rows)
        hidden = self.hidden(values).to(self.query.dtype)
        scores = (hidden * self.query).sum(2).masked_fill(~mask, -torch.inf)
        weights = scores.softmax(dim=1)[..., None]
        mean = (weights * hidden).sum(1)
        variance = (weights * (hidden - mean[:, None]).square()).sum(1)
        return self.out(torch.cat([mean, (variance + 1e-4).sqrt()], dim=1))  # type: ignore[no-any-return]


class Gated(Fusion[GatedSettings]):
    """A weighted mean of the answers of the modalities that a clip has.

    Each expert learns from its own loss alone, so a weak modality cannot spoil a strong one's.
    The gates are not trained: on training clips every expert looks perfect, and most of all the
    one that has only memorised them. `calibrate` picks them, and "one modality alone" is among its
    choices. The explanations are the gates, as `weight_text` and so on.
    """

    settings_type = GatedSettings
    gates: Tensor

    def __init__(self, settings: GatedSettings, widths: Mapping[str, int], outputs: int) -> None:
        super().__init__(settings, widths, outputs)
        self.inputs = dict(sorted(settings.inputs.items()))
        self.experts = nn.ModuleDict(
            {m: Expert(settings, widths[name], outputs) for m, name in self.inputs.items()}
        )
        self.register_buffer("gates", torch.full((len(self.inputs),), 1 / len(self.inputs)))

    def forward(self, features: Mapping[str, Padded]) -> Output:
        inputs = {m: features[name] for m, name in self.inputs.items()}
        answers = [self.experts[m](rows) for m, rows in inputs.items()]
        if len(answers) == 1:
            return Output(answers[0])
        present = torch.stack([rows.mask[:, 0] for rows in inputs.values()], dim=1)
        return self._combine(answers, present, self.gates)

    def calibrate(self, output: Output, loss: Callable[[Tensor], Tensor]) -> Output:
        if not output.auxiliary:
            return output
        answers = [answer for _, answer in output.auxiliary]
        present = torch.stack([output.explanations[f"weight_{m}"] for m in self.inputs], dim=1) > 0
        grid = [g for g in product(range(STEPS + 1), repeat=len(answers)) if sum(g) == STEPS]
        grid.sort(key=max)  # so that a tie goes to the most even gates
        choices = answers[0].new_tensor(grid) / STEPS
        losses = [loss(self._combine(answers, present, gates).logits) for gates in choices]
        best = choices[torch.stack(losses).argmin()]
        self.gates.copy_(best)
        return self._combine(answers, present, best)

    def _combine(self, answers: list[Tensor], present: Tensor, gates: Tensor) -> Output:
        present = present | ~present.any(dim=1, keepdim=True)  # with nothing, all give their prior
        weights = (gates + FLOOR) * present
        weights = weights / weights.sum(1, keepdim=True)
        return Output(
            (weights[..., None] * torch.stack(answers, dim=1).detach()).sum(1),
            {f"weight_{m}": weights[:, i] for i, m in enumerate(self.inputs)},
            tuple((1.0, answer) for answer in answers),
        )
