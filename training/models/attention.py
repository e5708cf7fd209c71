"""Scaled dot-product attention, by the fastest way that the device has."""

import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

BLOCK = 300_000  # attention weights at a time: few enough to stay in a core's cache
_DRAWS = 1 << 16  # dropout is decided by 16 random bits
# Not cuDNN's, which makes a plan for each new pair of lengths.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Index = tuple[slice, slice, slice, slice]


def attend(
    query: Tensor, key: Tensor, value: Tensor, allowed: Tensor, wanted: Tensor, dropout: float
) -> Tensor:
    """Map three of (clips, heads, rows, size) to one shaped like `query`.

    `allowed` is (clips, 1, 1 or query rows, key rows). `wanted` is the mask of the query's rows;
    the others come back with any finite value.
    """
    size = query.shape[-1]
    scale = size**-0.5
    if dropout and query.device.type == "cpu":
        # With the rows last, products over a head's few columns are four times as fast.
        inputs = (x.mT.contiguous() for x in (query * scale, key, value))
        blocks = _Blocks(allowed, wanted, dropout, seed=int(torch.randint(1 << 62, ())))
        return cast("Tensor", _Blockwise.apply(*inputs, blocks)).mT  # type: ignore[no-untyped-call]
    if query.is_cuda and size % 8:  # the fused kernels take only multiples of 8
        query, key, value = (F.pad(x, (0, -size % 8)) for x in (query, key, value))
    with sdpa_kernel(_KERNELS):
        mixed = F.scaled_dot_product_attention(query, key, value, allowed, dropout, scale=scale)
    return mixed[..., :size]


class _Blocks:
    """Cuts a batch into blocks without shared padding, and draws the same dropout every time."""

    def __init__(self, allowed: Tensor, wanted: Tensor, dropout: float, seed: int) -> None:
        self.allowed = allowed
        self.rows = wanted.sum(1).tolist()
        self.columns = allowed[:, 0, -1].sum(1).tolist()  # the last row may see every real one
        self.threshold = min(round(dropout * _DRAWS), _DRAWS - 1)
        self.kept = 1 - self.threshold / _DRAWS
        self.seed = seed

    def scores(self, query: Tensor, key: Tensor) -> Iterator[tuple[Index, Index, Tensor, Tensor]]:
        """For each block: its queries, its keys, their scores in bits, and 1 where one is kept."""
        random = np.random.SFC64(self.seed)
        query = query * math.log2(math.e)  # exp2 is four times as fast as exp
        for clips, heads in self._cut(query.shape[1]):
            rows, columns = max(self.rows[clips]), max(self.columns[clips])
            queries, keys = ((clips, heads, slice(None), slice(n)) for n in (rows, columns))
            scores = query[queries].mT @ key[keys]
            if self.allowed.shape[2] > 1 or min(self.columns[clips]) < columns:
                allowed = self.allowed[clips, :, :rows, :columns].view(torch.uint8)
                scores.add_(1 - allowed, alpha=-1e30)
            draws = random.random_raw(scores.numel() // 4 + 1).view(np.uint16)[: scores.numel()]
            keep = torch.from_numpy((draws >= self.threshold).view(np.uint8))
            yield queries, keys, scores, keep.view(scores.shape).to(scores.dtype)

    def _cut(self, heads: int) -> Iterator[tuple[slice, slice]]:
        """Several short clips at a time, or some of the heads of a long one."""
        sizes = [rows * columns for rows, columns in zip(self.rows, self.columns, strict=True)]
        first = 0
        while first < len(sizes):
            end = first + 1
            while (
                end < len(sizes) and (end + 1 - first) * heads * max(sizes[first : end + 1]) < BLOCK
            ):
                end += 1
            step = max(BLOCK // sizes[first], 1)
            for head in range(0, heads, step):
                yield slice(first, end), slice(head, head + step)
            first = end


class _Blockwise(torch.autograd.Function):
    """Attention with dropout, for which torch has no fused kernel on a CPU.

    As in FlashAttention, the weights are never kept: the backward pass makes them again. So memory
    grows with the length and not with its square. Tensors are (clips, heads, size, rows).
    """

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, blocks: _Blocks) -> Tensor:
        out = torch.zeros_like(query)
        log_sums = torch.zeros_like(query[:, :, :1])
        for queries, keys, scores, keep in blocks.scores(query, key):
            top = scores.amax(3, keepdim=True)
            sums = scores.sub_(top).exp2_().sum(3, keepdim=True)
            out[queries] = value[keys] @ keep.mul_(scores).mT / sums.mT
            log_sums[queries] = (top + sums.log2()).mT
        out /= blocks.kept
        ctx.save_for_backward(query, key, value, out, log_sums)
        ctx.blocks = blocks
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        query, key, value, out, log_sums = ctx.saved_tensors
        d_query, d_key, d_value = map(torch.zeros_like, (query, key, value))
        gradient = gradient.contiguous()
        shift = (gradient * out).sum(2, keepdim=True)  # what the softmax takes from every score
        gradient = gradient / ctx.blocks.kept
        for queries, keys, scores, keep in ctx.blocks.scores(query, key):
            weights = scores.sub_(log_sums[queries].mT).exp2_()
            kept = keep.mul_(weights)
            d_value[keys] = gradient[queries] @ kept
            d_scores = kept.mul_(gradient[queries].mT @ value[keys])
            d_scores.addcmul_(weights, shift[queries].mT, value=-1)
            d_query[queries] = key[keys] @ d_scores.mT
            d_key[keys] = query[queries] @ d_scores
        return d_query, d_key, d_value, None
