"""The fitted and learned steps between a prepared feature and the fusion."""

import torch
from torch import Tensor, nn

from trimodal.features.tail import Tail
from trimodal.training.layout import Layout
from trimodal.training.moments import Moments
from trimodal.training.padded import Padded
from trimodal.training.preparation import pools_beforehand
from trimodal.training.settings import AdapterSettings

# Adam moves a parameter by about the learning rate per step: too slowly for a few softmax logits.
_MIX_SPEED = 10.0


class Adapter(nn.Module):
    """A tail, or else scaling and a mix of layers; then pooling and dropout."""

    offset: Tensor
    gain: Tensor

    def __init__(self, settings: AdapterSettings, layout: Layout, tail: Tail | None = None) -> None:
        super().__init__()
        self.settings = settings
        self.tail = tail
        self.scales = tail is None and settings.scale != "none"
        if self.scales:
            self.register_buffer("offset", torch.zeros(layout.shape))
            self.register_buffer("gain", torch.ones(layout.shape))
        layered = tail is None and len(layout.shape) == 2
        self.mix = nn.Parameter(torch.zeros(layout.shape[0])) if layered else None
        width = layout.shape[-1] if tail is None else tail.width
        self.pool = "none" if pools_beforehand(settings) else settings.pool
        # At zero, attention pooling starts as the mean.
        self.query = nn.Parameter(torch.zeros(width)) if self.pool == "attention" else None
        self.width = width
        self.dropout = nn.Dropout(settings.dropout)

    def fit(self, moments: Moments) -> None:
        """Take the scaling from the training clips."""
        if self.scales:
            standard = self.settings.scale == "standard"
            offset, gain = moments.standard() if standard else moments.maxabs()
            self.offset.copy_(torch.from_numpy(offset))
            self.gain.copy_(torch.from_numpy(gain))

    def forward(self, feature: Padded) -> Padded:
        """Map stored rows to (clips, rows, `width`), in float32 and zero on the padding."""
        values, mask, spans = feature
        if self.tail is not None:
            values = self.tail(values, mask)
        if self.scales:
            values = values.to(torch.float32, copy=True).sub_(self.offset).mul_(self.gain)
        if self.mix is not None:
            shares = (_MIX_SPEED * self.mix).softmax(0).expand(*mask.shape, 1, -1)
            values = (shares @ values.float()).squeeze(2)
        feature = Padded(torch.where(mask[..., None], values.float(), 0), mask, spans)
        if self.pool != "none":
            feature = self._pooled(feature)
        return feature._replace(values=self.dropout(feature.values))

    def _pooled(self, feature: Padded) -> Padded:
        values, mask, spans = feature
        present = mask.any(1, keepdim=True)
        scores = torch.zeros_like(mask, dtype=values.dtype)
        if self.query is not None:
            scores = (values @ self.query).float() * len(self.query) ** -0.5
        weights = scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(1)[..., None]
        row = (weights * values).sum(1, keepdim=True)
        span = torch.stack([spans[:, :1, 0], spans[..., 1].amax(1, keepdim=True)], -1)
        return Padded(row * present[..., None], present, span)
