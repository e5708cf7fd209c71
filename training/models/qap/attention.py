"""Q-attention (section 4.2)."""

import math

import torch
from torch import Tensor, nn

from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.models.qap.states import State, cheapest
from trimodal.training.models.qap.unitary import Unitaries


class QAttention(nn.Module):
    """Equation 14: `query` is updated layer by layer, and `source` stays the keys and values."""

    log_scales: Tensor

    def __init__(self, settings: QapSettings) -> None:
        super().__init__()
        self.width = settings.width
        self.unitaries = Unitaries(4 * settings.layers, settings.width, settings.is_complex())
        if settings.learn_temperature:  # unrelated states score about 1/width
            self.log_scales = nn.Parameter(torch.full((settings.layers,), math.log(self.width)))
        else:
            self.register_buffer("log_scales", torch.zeros(settings.layers))

    def forward(
        self, source: State, source_mask: Tensor, query: State, pooling: Tensor | None = None
    ) -> State:
        """The fused state at each of the query's positions; or their sum, weighted by `pooling`."""
        unitaries = self.unitaries().unbind()
        for layer, scale in enumerate(self.log_scales.exp()):
            u_key, u_value, u_query, u_out = unitaries[4 * layer : 4 * layer + 4]
            query, source = cheapest(query, source, self.width)
            scores = query.overlap(source, u_query.mH @ u_key)  # (5), (7), (9)
            scores = (scale * scores).masked_fill(~source_mask[:, None], -torch.inf)
            alpha = scores.softmax(dim=2)  # (10)
            if pooling is not None and layer == len(self.log_scales) - 1:
                # All that follows is linear, so one position can stand for them all.
                query, attended = query.pool(pooling), source.pool((pooling[:, None] @ alpha)[:, 0])
            else:
                attended = source.mix(alpha)  # (11)
            query = attended.evolve(u_value).average(query.evolve(u_query))  # (6), (7), (12)
            query = query.average_evolved(u_out)  # (13)
        return query
