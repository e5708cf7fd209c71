"""Reducing padded sequences, so that padding never reaches a result."""

from torch import Tensor


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(clips, rows, width) to (clips, width): the mean of the real rows, or zeros without any."""
    return (values * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
