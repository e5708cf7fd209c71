"""Late fusion with LSTMs or Transformers: the baselines LF-LSTM and LF-TRANS of QAP's tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from trimodal.features.settings import setting
from trimodal.training.fusion import Fusion, Output
from trimodal.training.models.sequences import at_least_one_row, last_row, masked_mean, shorten
from trimodal.training.models.transformer import Encoder, check_heads, with_positions
from trimodal.training.padded import Padded
from trimodal.training.settings import ModelSettings


@dataclass(frozen=True, kw_only=True)
class LateSettings(ModelSettings):
    """Each modality is encoded and classified alone, and the answers are added with weights."""

    encoder: Literal["lstm", "transformer"] = setting("transformer", "Each modality's encoder.")
    width: int = setting(64, "Width of the encoders.", ge=1)
    layers: int = setting(2, "Layers of each encoder.", ge=1)
    heads: int = setting(4, "Attention heads of a Transformer. They must divide `width`.", ge=1)
    max_length: int = setting(100, "Longer clips are averaged down to this many rows.", ge=1)
    dropout: float = setting(0.1, "Dropout on inputs and in the encoders.", ge=0, lt=1)

    def __post_init__(self) -> None:
        if self.encoder == "transformer":
            check_heads(self.width, self.heads)


class LstmBranch(nn.Module):
    """The last states of two LSTMs, one reading forwards and one backwards."""

    def __init__(self, settings: LateSettings, inputs: int, outputs: int) -> None:
        super().__init__()
        dropout = settings.dropout if settings.layers > 1 else 0.0
        self.lstms = nn.ModuleList(
            nn.LSTM(inputs, settings.width, settings.layers, batch_first=True, dropout=dropout)
            for _ in range(2)
        )
        self.out = nn.Linear(2 * settings.width, outputs)

    def forward(self, rows: Padded) -> Tensor:
        # Reversing each clip within its own length keeps the padding last. A packed sequence would
        # need the lengths on the host.
        values, mask, _ = rows
        places = mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)
        backwards = values.gather(1, places.clamp(min=0)[..., None].expand_as(values))
        states = [lstm(x)[0] for lstm, x in zip(self.lstms, (values, backwards), strict=True)]
        return self.out(last_row(torch.cat(states, dim=2), mask)[:, 0])  # type: ignore[no-any-return]


class TransformerBranch(nn.Module):
    """The mean row of a self-attention encoder."""

    def __init__(self, settings: LateSettings, inputs: int, outputs: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, settings.width)
        self.encoder = Encoder(settings.width, settings.heads, settings.layers, settings.dropout)
        self.out = nn.Linear(settings.width, outputs)

    def forward(self, rows: Padded) -> Tensor:
        encoded = self.encoder(rows._replace(values=with_positions(self.project(rows.values))))
        return self.out(masked_mean(encoded, rows.mask))  # type: ignore[no-any-return]


class Late(Fusion[LateSettings]):
    """The modalities meet only in the last sum."""

    settings_type = LateSettings

    def __init__(self, settings: LateSettings, widths: Mapping[str, int], outputs: int) -> None:
        super().__init__(settings, widths, outputs)
        branch = LstmBranch if settings.encoder == "lstm" else TransformerBranch
        self.inputs = dict(sorted(settings.inputs.items()))
        self.dropout = nn.Dropout(settings.dropout)
        self.branches = nn.ModuleDict(
            {m: branch(settings, widths[name], outputs) for m, name in self.inputs.items()}
        )
        self.weights = nn.Parameter(torch.full((len(self.inputs),), 1 / len(self.inputs)))

    def forward(self, features: Mapping[str, Padded]) -> Output:
        answers = []
        for modality, name in self.inputs.items():
            rows = at_least_one_row(shorten(features[name], self.settings.max_length))
            answers.append(self.branches[modality](rows._replace(values=self.dropout(rows.values))))
        return Output((torch.stack(answers, dim=2) * self.weights).sum(2))
