"""Scaled dot-product attention, by the fastest way that the device has."""

from torch import Tensor
from torch.nn import functional as F


def attend(query: Tensor, key: Tensor, value: Tensor, allowed: Tensor, dropout: float) -> Tensor:
    """All are (clips, heads, rows, size). `allowed` is (clips, 1, 1 or query rows, key rows)."""
    size = query.shape[-1]
    if query.is_cuda and size % 8:  # the fused kernels take only multiples of 8
        query, key, value = (F.pad(x, (0, -size % 8)) for x in (query, key, value))
    mixed = F.scaled_dot_product_attention(query, key, value, allowed, dropout, scale=size**-0.5)
    return mixed[..., :size]
