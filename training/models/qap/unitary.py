"""Unitary parameters, and the optimiser that keeps them unitary (appendix B)."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

REPAIR_EVERY = 50  # steps


class Matrices(nn.Module):
    """Square matrices that start as random unitary ones, or as orthogonal ones if not complex.

    They are stored as real numbers, (count, width, width, 2 or 1), so that casting, clipping and
    saving treat them like any other parameter.
    """

    def __init__(self, count: int, width: int, is_complex: bool) -> None:
        super().__init__()
        start = torch.linalg.qr(_numbers(torch.randn(count, width, width, 1 + is_complex))).Q
        self.weight = nn.Parameter(_stored(start).contiguous())

    def forward(self) -> Tensor:
        """(count, width, width), always of a complex type."""
        return _numbers(self.weight).to(self.weight.dtype.to_complex())


class Unitaries(Matrices):
    """Matrices that `Cayley` trains."""


class Cayley(torch.optim.Optimizer):
    """Gradient descent along the unitary group, for the weights of `Unitaries` of one width."""

    def __init__(self, weights: Iterable[nn.Parameter], learning_rate: float) -> None:
        super().__init__(weights, {"lr": learning_rate, "steps": 0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Take one step, in one batched solve."""
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            if not weights:
                continue
            u = _numbers(torch.cat(weights))
            g = _numbers(torch.cat([weight.grad for weight in weights]))
            # (20), as G Uᴴ - U Gᴴ. The paper's Gᴴ U - Uᴴ G is no direction of descent.
            half = (g @ u.mH) * (group["lr"] / 2)
            left = half - half.mH
            left.diagonal(dim1=1, dim2=2).add_(1)
            # (21), since (I + X)⁻¹ (I - X) = 2 (I + X)⁻¹ - I. I + X is never singular.
            u = 2 * torch.linalg.solve_ex(left, u).result - u
            group["steps"] += 1
            if group["steps"] % REPAIR_EVERY == 0:  # a Newton step undoes the rounding so far
                u = 1.5 * u - 0.5 * u @ (u.mH @ u)
            for weight, new in zip(weights, _stored(u).split(list(map(len, weights))), strict=True):
                weight.copy_(new)


def _numbers(stored: Tensor) -> Tensor:
    return torch.view_as_complex(stored) if stored.shape[-1] == 2 else stored[..., 0]


def _stored(numbers: Tensor) -> Tensor:
    return torch.view_as_real(numbers) if numbers.is_complex() else numbers[..., None]
