"""From a modality's features to a state vector per row (section 4.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.models.sequences import at_least_one_row, pool_onto, shorten
from trimodal.training.models.transformer import Encoder, with_positions
from trimodal.training.padded import Padded

# A density matrix cannot tell a ket from its negative. So all kets start near one common ket, where
# a measurement is almost linear in the features. From a random start, a small corpus is memorised.
SMALL_START = 0.1


class Phase(nn.Module):
    """Hand-crafted features through a Transformer encoder, then onto the amplitude's rows."""

    def __init__(self, settings: QapSettings, inputs: int) -> None:
        super().__init__()
        self.max_length = settings.max_length
        self.project = nn.Linear(inputs, settings.width)
        self.encoder = Encoder(
            settings.width, settings.heads, settings.phase_layers, settings.dropout
        )
        nn.init.constant_(self.encoder.norm.weight, SMALL_START)

    def forward(self, rows: Padded, spans: Tensor) -> Tensor:
        rows = shorten(rows, self.max_length)
        filled = at_least_one_row(rows)
        encoded = self.encoder(filled._replace(values=with_positions(self.project(filled.values))))
        return pool_onto(rows._replace(values=encoded), spans)


class Representation(nn.Module):
    """Equation 4. A clip without the amplitude's feature gets one learned amplitude."""

    def __init__(self, settings: QapSettings, amplitude: int, phase: int | None) -> None:
        super().__init__()
        self.max_length = settings.max_length
        self.dropout = nn.Dropout(settings.dropout)
        self.amplitude = nn.Linear(amplitude, settings.width)
        nn.init.ones_(self.amplitude.bias)
        self.amplitude.weight.detach().mul_(SMALL_START)
        self.phase = None if phase is None else Phase(settings, phase)
        # A linear layer on two joined vectors is the sum of one on each.
        concat = phase is not None and settings.combine == "concat"
        self.joined = nn.Linear(settings.width, settings.width, bias=False) if concat else None

    def forward(self, amplitude: Padded, phase: Padded | None) -> tuple[Tensor, Tensor]:
        """Unit kets, (clips, rows, width), and their mask."""
        amplitude = shorten(amplitude, self.max_length)
        values, mask, _ = at_least_one_row(amplitude)
        dtype = self.amplitude.weight.dtype  # undoes autocast
        r = self.amplitude(self.dropout(values)).to(dtype)
        theta = torch.zeros_like(r)
        if self.phase is not None:
            # That one row has no span of its own, and stands for the whole clip.
            start, end = amplitude.spans.unbind(2)
            spans = torch.stack([start, end.masked_fill(~amplitude.mask, torch.inf)], dim=2)
            encoded = self.phase(phase, spans)
            if self.joined is None:
                theta = encoded.to(dtype)
            else:
                r = r + self.joined(encoded)
        r = F.normalize(r, dim=2)  # by the norm, not the paper's square of it: the trace must be 1
        return torch.complex(r * theta.cos(), r * theta.sin()), mask
