"""The multimodal Transformer of Tsai et al. (2019), with padding masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast, get_args

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trimodal.features.settings import setting
from trimodal.training.fusion import Fusion, Output
from trimodal.training.models.sequences import at_least_one_row, shorten
from trimodal.training.models.transformer import Encoder, check_heads, with_positions
from trimodal.training.padded import Padded
from trimodal.training.settings import Modality, ModelSettings


@dataclass(frozen=True, kw_only=True)
class MultSettings(ModelSettings):
    """MulT on one, two or three modalities. The sizes default to those published for MOSI."""

    targets: tuple[Modality, ...] = setting(
        (), "The modalities that attend to the others and feed the output. Default: all."
    )
    width: int = setting(40, "Width that every modality is projected to.", ge=1)
    heads: int = setting(10, "Attention heads. They must divide `width`.", ge=1)
    layers: int = setting(4, "Layers of each encoder; self-attention has at least 3.", ge=1)
    text_kernel: int = setting(1, "Rows that the text's convolution spans.", ge=1)
    audio_kernel: int = setting(3, "Rows that the sound's convolution spans.", ge=1)
    video_kernel: int = setting(3, "Rows that the picture's convolution spans.", ge=1)
    max_length: int = setting(500, "Longer clips are averaged down to this many rows.", ge=1)
    future_mask: bool = setting(False, "Hide later rows from attention, as the original does.")
    text_dropout: float = setting(0.2, "Dropout on the text's input.", ge=0, lt=1)
    attention_dropout: float = setting(0.2, "Dropout on attention weights.", ge=0, lt=1)
    dropout: float = setting(0.0, "Dropout on each layer's branches and ReLU.", ge=0, lt=1)
    output_dropout: float = setting(0.1, "Dropout in the output block.", ge=0, lt=1)

    def __post_init__(self) -> None:
        check_heads(self.width, self.heads)
        if len(set(self.targets) & set(self.inputs)) < len(self.targets):
            raise ValueError(
                f"targets is {list(self.targets)}; allowed, each once: {', '.join(self.inputs)}"
            )


class Mult(Fusion[MultSettings]):
    """Each target attends to every other modality, then to itself. Its last row is classified."""

    settings_type = MultSettings

    def __init__(self, settings: MultSettings, widths: Mapping[str, int], outputs: int) -> None:
        super().__init__(settings, widths, outputs)
        width, layers = settings.width, settings.layers
        modalities: list[Modality] = [m for m in get_args(Modality) if m in settings.inputs]
        self.sources = {
            target: [source for source in modalities if source != target]
            for target in modalities
            if target in (settings.targets or modalities)
        }
        kernels = {
            "text": settings.text_kernel,
            "audio": settings.audio_kernel,
            "video": settings.video_kernel,
        }
        self.convolutions = nn.ModuleDict(
            {
                m: nn.Conv1d(widths[settings.inputs[m]], width, kernels[m], bias=False)
                for m in modalities
            }
        )
        self.cross_modal = nn.ModuleDict(
            {
                f"{source}_to_{target}": self._encoder(width, layers)
                for target, sources in self.sources.items()
                for source in sources
            }
        )
        joined = width * max(len(modalities) - 1, 1)
        self.self_attention = nn.ModuleDict(
            {target: self._encoder(joined, max(layers, 3)) for target in self.sources}
        )
        total = joined * len(self.sources)
        self.residual = nn.Sequential(
            nn.Linear(total, total),
            nn.ReLU(),
            nn.Dropout(settings.output_dropout),
            nn.Linear(total, total),
        )
        self.out = nn.Linear(total, outputs)

    def forward(self, features: Mapping[str, Padded]) -> Output:
        rows = {m: self._embed(m, features[name]) for m, name in self.settings.inputs.items()}
        last = torch.cat([self._reinforce(target, rows) for target in self.sources], dim=1)
        return Output(self.out(last + self.residual(last)))

    def _encoder(self, width: int, layers: int) -> Encoder:
        s = self.settings
        return Encoder(width, s.heads, layers, s.dropout, s.attention_dropout, s.future_mask)

    def _embed(self, modality: Modality, rows: Padded) -> Padded:
        values, mask, spans = at_least_one_row(shorten(rows, self.settings.max_length))
        if modality == "text":
            values = F.dropout(values, self.settings.text_dropout, self.training)
        convolution = cast("nn.Conv1d", self.convolutions[modality])
        (kernel,) = convolution.kernel_size
        # Zeros on both sides keep every row, so that a clip of one row still has one.
        windows = F.pad(values, (0, 0, (kernel - 1) // 2, kernel // 2)).unfold(1, kernel, 1)
        # As a plain product, since convolution libraries make a plan for each new length.
        values = F.linear(windows.flatten(2), convolution.weight.flatten(1))
        return Padded(with_positions(values), mask, spans)

    def _reinforce(self, target: Modality, rows: Mapping[Modality, Padded]) -> Tensor:
        own = rows[target]
        if sources := self.sources[target]:
            crossed = [self.cross_modal[f"{s}_to_{target}"](own, rows[s]) for s in sources]
            own = own._replace(values=with_positions(torch.cat(crossed, dim=2)))
        return cast("Encoder", self.self_attention[target]).last(own)
