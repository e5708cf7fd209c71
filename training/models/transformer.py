"""MulT's pre-norm Transformer encoder, which QAP's phases and late fusion use too."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trimodal.training.models.attention import attend
from trimodal.training.models.sequences import last_row
from trimodal.training.padded import Padded


def check_heads(width: int, heads: int) -> None:
    """For the settings of a model that has an `Encoder`."""
    if width % heads:
        raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")


def with_positions(values: Tensor) -> Tensor:
    """Scale (clips, rows, width) by the root of the width, and add sinusoids of rows 1, 2..."""
    _, length, width = values.shape
    dtype = torch.promote_types(values.dtype, torch.float32)
    rates = torch.logspace(0, -4, (width + 1) // 2, dtype=dtype, device=values.device)
    angles = torch.arange(1, length + 1, device=values.device)[:, None] * rates
    sinusoids = torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
    return torch.add(sinusoids, values, alpha=math.sqrt(width))


def _linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(linear.weight, gain)
    nn.init.zeros_(linear.bias)
    return linear


class Layer(nn.Module):
    """Attention from `target` to `source`, then a feed-forward block."""

    def __init__(self, width: int, heads: int, dropout: float, attention_dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.attention_dropout = attention_dropout
        self.attention_norm = nn.LayerNorm(width)
        # The gains give both the spread of one (3 width, width) matrix, as in the original.
        self.query = _linear(width, width, gain=math.sqrt(2 / 4))
        self.key_value = _linear(width, 2 * width, gain=math.sqrt(3 / 4))
        self.out = _linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            _linear(width, 4 * width),
            nn.ReLU(),
            nn.Dropout(dropout),
            _linear(4 * width, width),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, target: Tensor, source: Tensor, allowed: Tensor, wanted: Tensor) -> Tensor:
        target = target + self.dropout(self._attend(target, source, allowed, wanted))
        return target + self.dropout(self.feed_forward(target))  # type: ignore[no-any-return]

    def _attend(self, target: Tensor, source: Tensor, allowed: Tensor, wanted: Tensor) -> Tensor:
        dropout = self.attention_dropout if self.training else 0.0
        normed = self.attention_norm(source)
        key, value = self.key_value(normed).unflatten(2, (2, self.heads, -1)).unbind(2)
        if source.shape[1] == 1:  # a pooled feature: every weight is 1, whatever the query
            weights = value.new_ones(*target.shape[:2], self.heads, 1)
            mixed = F.dropout(weights, dropout) * value
        else:
            query = self.query(normed if target is source else self.attention_norm(target))
            query = query.unflatten(2, (self.heads, -1))
            query, key, value = (x.transpose(1, 2) for x in (query, key, value))
            mixed = attend(query, key, value, allowed, wanted, dropout).transpose(1, 2)
        return self.out(mixed.flatten(2))  # type: ignore[no-any-return]


class Encoder(nn.Module):
    """A stack of layers. Its inputs come `with_positions`, and have a real row for every clip."""

    def __init__(
        self,
        width: int,
        heads: int,
        layers: int,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        future_mask: bool = False,
    ) -> None:
        super().__init__()
        self.future_mask = future_mask
        self.layers = nn.ModuleList(
            Layer(width, heads, dropout, attention_dropout) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, target: Padded, source: Padded | None = None) -> Tensor:
        """Self-attention; or cross-modal attention, whose keys and values stay `source`'s own."""
        allowed = self._allowed(target.mask, (source or target).mask)
        rows = target.values
        for layer in self.layers:
            rows = layer(rows, rows if source is None else source.values, allowed, target.mask)
        return self.norm(rows)  # type: ignore[no-any-return]

    def last(self, target: Padded) -> Tensor:
        """The last real row of self-attention, (clips, width). The top layer computes no other."""
        *lower, top = self.layers
        allowed = self._allowed(target.mask, target.mask)
        rows = target.values
        for layer in lower:
            rows = layer(rows, rows, allowed, target.mask)
        last = top(
            last_row(rows, target.mask), rows, target.mask[:, None, None], target.mask[:, :1]
        )
        return self.norm(last[:, 0])  # type: ignore[no-any-return]

    def _allowed(self, target: Tensor, source: Tensor) -> Tensor:
        """From the two masks, which rows may be attended to: (clips, 1, 1 or target, source)."""
        allowed = source[:, None, None]
        if not self.future_mask:
            return allowed
        # The original's rule for unequal lengths, on each clip's own lengths.
        lead = (source.sum(1) - target.sum(1)).abs()[:, None, None, None]
        rows, columns = (torch.arange(m.shape[1], device=m.device) for m in (target, source))
        return allowed & (columns <= rows[:, None] + lead)
