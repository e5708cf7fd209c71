"""Reducing and aligning padded sequences, so that padding never reaches a result."""

import torch
from torch import Tensor

from trimodal.training.padded import Padded


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(clips, rows, width) to (clips, width): the mean of the real rows, or zeros without any."""
    return (values * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def last_row(values: Tensor, mask: Tensor) -> Tensor:
    """(clips, rows, width) to (clips, 1, width). Every clip must have a real row."""
    last = mask.sum(1) - 1
    return values.gather(1, last[:, None, None].expand(-1, 1, values.shape[2]))


def at_least_one_row(rows: Padded) -> Padded:
    """Give each empty clip one row of zeros, which a model learns to read as "missing"."""
    mask = rows.mask.clone()
    mask[:, 0] = True
    return Padded(rows.values * rows.mask[..., None], mask, rows.spans)


def shorten(rows: Padded, limit: int) -> Padded:
    """Average neighbouring rows of each clip that has more than `limit`. Nothing is cut off."""
    clips, length, width = rows.values.shape
    if length <= limit:
        return rows
    counts = rows.mask.sum(1, keepdim=True)
    bins = torch.arange(length, device=counts.device) * limit // counts.clamp(min=limit)
    bins = bins.masked_fill(~rows.mask, limit)  # padding goes to a spare bin

    def reduce(column: Tensor, how: str) -> Tensor:
        empty = column.new_zeros(clips, limit + 1)
        return empty.scatter_reduce(1, bins, column, how, include_self=False)[:, :limit]

    values = rows.values.to(torch.promote_types(rows.values.dtype, torch.float32))
    sums = values.new_zeros(clips, limit + 1, width)
    sums = sums.scatter_add(1, bins[..., None].expand_as(values), values)[:, :limit]
    sizes = reduce(rows.mask.to(values.dtype), "sum")
    spans = [reduce(rows.spans[..., 0], "amin"), reduce(rows.spans[..., 1], "amax")]
    return Padded(sums / sizes.clamp(min=1)[..., None], sizes > 0, torch.stack(spans, dim=-1))


def pool_onto(rows: Padded, spans: Tensor) -> Tensor:
    """One row for each of `spans` (clips, n, 2): the mean of `rows`, weighted by their overlap.

    A span that overlaps nothing, such as an instant, takes the nearest row. An empty clip gives
    zeros.
    """
    start = torch.maximum(spans[:, :, None, 0], rows.spans[:, None, :, 0])
    end = torch.minimum(spans[:, :, None, 1], rows.spans[:, None, :, 1])
    real = rows.mask[:, None]
    overlap = (end - start).masked_fill(~real, -torch.inf)  # where negative, it is the gap
    best = overlap.amax(-1, keepdim=True)
    weights = torch.where(best > 0, overlap.clamp(min=0), (overlap == best) & real)
    weights = weights / weights.sum(-1, keepdim=True).clamp(min=1e-12)
    return weights.to(rows.values.dtype) @ rows.values
