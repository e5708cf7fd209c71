"""A quantum state at each position of each clip, held in whichever form is cheapest.

Shapes: B clips, L positions, d the width. Every form has the same operations, so that Q-attention
is written once, as in the paper.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from trimodal.features.linear import linear

# From this many products on, a CPU is faster clip by clip: each then stays in its cache.
_LARGE = 50_000


class State(Protocol):
    """What Q-attention and measurement do with states."""

    def evolve(self, unitary: Tensor) -> Self:
        """Q-Linear: U rho Uᴴ."""

    def overlap(self, keys: Self, unitary: Tensor) -> Tensor:
        """tr(rho_j U key_i Uᴴ), as (B, j, i)."""

    def mix(self, weights: Tensor) -> Self:
        """The sum over i of weights[:, j, i] rho_i, at each new position j."""

    def average(self, other: Self) -> Self:
        """Half of each."""

    def average_evolved(self, unitary: Tensor) -> Self:
        """Half of rho, and half of U rho Uᴴ."""

    def pool(self, weights: Tensor) -> "State":
        """`mix` into a single position, by weights (B, L)."""

    def dense(self) -> "Dense":
        """The density matrices themselves."""


@dataclass(frozen=True)
class Dense:
    """Density matrices, each as d² real numbers: its real part plus its imaginary part.

    One part is symmetric and the other antisymmetric, so nothing is lost, and the trace of a
    product is a plain dot product.
    """

    packed: Tensor  # (B, L, d, d)

    def matrices(self) -> Tensor:
        """The complex matrices, (B, L, d, d)."""
        return torch.complex(self.packed + self.packed.mT, self.packed - self.packed.mT) / 2

    def evolve(self, unitary: Tensor) -> "Dense":
        # With R packed and U = P + iQ, the result is (PR + QRᵀ) Pᵀ + (QR - PRᵀ) Qᵀ.
        left = torch.complex(self.packed.mT, -self.packed) @ unitary.mT
        return Dense(_pairs(left.mT.contiguous()) @ _pairs(unitary).mT)

    def overlap(self, keys: "Dense", unitary: Tensor) -> Tensor:
        return self.packed.flatten(2) @ keys.evolve(unitary).packed.flatten(2).mT

    def mix(self, weights: Tensor) -> "Dense":
        return Dense((weights @ self.packed.flatten(2)).unflatten(2, self.packed.shape[2:]))

    def average(self, other: "Dense") -> "Dense":
        return Dense((self.packed + other.packed) / 2)

    def average_evolved(self, unitary: Tensor) -> "Dense":
        return self.average(self.evolve(unitary))

    def pool(self, weights: Tensor) -> "Dense":
        return self.mix(weights[:, None])

    def dense(self) -> "Dense":
        return self


class Term(NamedTuple):
    """At position j, the sum over n and r of weights[:, j, n] |kets[:, n, r]><kets[:, n, r]|."""

    weights: Tensor  # (B, L, n), real
    kets: Tensor  # (B, n, r, d), complex. Equation 13 doubles r, and leaves the weights' size


@dataclass(frozen=True)
class Factored:
    """Density matrices as weighted sums of kets that all positions share."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, kets: Tensor) -> "Factored":
        """The outer product of each of (B, L, d) with itself."""
        clips, length, _ = kets.shape
        weights = torch.eye(length, dtype=kets.dtype.to_real(), device=kets.device)
        return cls((Term(weights.expand(clips, -1, -1), kets[:, :, None]),))

    @property
    def length(self) -> int:
        """L."""
        return self.terms[0].weights.shape[1]

    @property
    def size(self) -> int:
        """Kets per clip."""
        return sum(kets.shape[1] * kets.shape[2] for _, kets in self.terms)

    def evolve(self, unitary: Tensor) -> "Factored":
        turn = _turning(unitary)
        return Factored(tuple(Term(weights, turn(kets)) for weights, kets in self.terms))

    def overlap(self, keys: "Factored", unitary: Tensor) -> Tensor:
        # Turning the queries back gives the same traces, and they may have fewer kets.
        fewer = self.size < keys.size
        queries, keys = (self.evolve(unitary.mH), keys) if fewer else (self, keys.evolve(unitary))
        rows = [
            torch.cat([_squared_products(query.kets, key.kets) for key in keys.terms], dim=2)
            for query in queries.terms
        ]
        return queries._weights() @ torch.cat(rows, dim=1) @ keys._weights().mT  # (8)

    def mix(self, weights: Tensor) -> "Factored":
        return Factored(tuple(Term(weights @ own, kets) for own, kets in self.terms))

    def average(self, other: "Factored") -> "Factored":
        return Factored(tuple(Term(w / 2, kets) for w, kets in self.terms + other.terms))

    def average_evolved(self, unitary: Tensor) -> "Factored":
        turn = _turning(unitary)
        return Factored(tuple(Term(w / 2, torch.cat([k, turn(k)], dim=2)) for w, k in self.terms))

    def pool(self, weights: Tensor) -> Dense:
        packed = [
            _outer_sum(k.flatten(1, 2), w[:, 0].repeat_interleave(k.shape[2], dim=1))
            for w, k in self.mix(weights[:, None]).terms
        ]
        return Dense(sum(packed[1:], packed[0])[:, None])

    def dense(self) -> Dense:
        packed = [Dense(_outer_sum(kets)).mix(w).packed for w, kets in self.terms]
        return Dense(sum(packed[1:], packed[0]))

    def _weights(self) -> Tensor:
        return torch.cat([term.weights for term in self.terms], dim=2)


@dataclass(frozen=True)
class Pure:
    """Table 3's variant: one unit vector per position, so that sums are superpositions."""

    kets: Tensor  # (B, L, d), complex

    def evolve(self, unitary: Tensor) -> "Pure":
        return Pure(self.kets @ unitary.mT)

    def overlap(self, keys: "Pure", unitary: Tensor) -> Tensor:
        return _squared_products(self.kets[:, :, None], keys.evolve(unitary).kets[:, :, None])

    def mix(self, weights: Tensor) -> "Pure":
        return Pure(F.normalize(weights.to(self.kets.dtype) @ self.kets, dim=2))

    def average(self, other: "Pure") -> "Pure":
        return Pure(F.normalize(self.kets + other.kets, dim=2))

    def average_evolved(self, unitary: Tensor) -> "Pure":
        return self.average(self.evolve(unitary))

    def pool(self, weights: Tensor) -> "Pure":
        return self.mix(weights[:, None])

    def dense(self) -> Dense:
        return Dense(_outer_sum(self.kets[:, :, None]))


def cheapest(query: State, source: State, width: int) -> tuple[State, State]:
    """Both states in one form: kets until their number, doubled by each layer, costs more."""
    if isinstance(query, Factored) and isinstance(source, Factored):
        # Multiplications per clip, over the width: all pairs of kets, or four Q-Linears.
        if 4 * query.size * source.size <= 12 * width**2 * (query.length + source.length):
            return query, source
    elif isinstance(query, Pure):
        return query, source
    return query.dense(), source.dense()


def _pairs(numbers: Tensor) -> Tensor:
    """Complex (..., d) as real (..., 2d)."""
    return torch.view_as_real(numbers.resolve_conj()).flatten(-2)


def _turning(unitary: Tensor) -> Callable[[Tensor], Tensor]:
    """Multiplies kets by U, as one real product, which a CPU does twice as fast."""
    conjugate = unitary.conj()
    real = _pairs(torch.stack([conjugate, 1j * conjugate], dim=1)).flatten(0, 1)
    return lambda kets: torch.view_as_complex(linear(_pairs(kets), real).unflatten(-1, (-1, 2)))


class _SquareSum(torch.autograd.Function):
    """(B, n, r, m, s) to (B, n, m). Its gradient takes one pass, where autograd's takes three."""

    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        ctx.save_for_backward(values)
        rows = values.unbind(2)
        total = rows[0].square()
        for row in rows[1:]:
            total.addcmul_(row, row)
        return total @ total.new_ones(total.shape[3])  # `sum` is slow over so few

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        values: Tensor = ctx.saved_tensors[0]
        return values * (2 * gradient)[:, :, None, :, None].expand_as(values[:, :, :1]).contiguous()


def _squared_products(bras: Tensor, kets: Tensor) -> Tensor:
    """(B, n, r, d) and (B, m, s, d) to (B, n, m): |<bra|ket>|², summed over r and s."""
    # As real numbers, a bra's products with a ket and with i times it are the two parts.
    left, right = (_pairs(x.flatten(1, 2)) for x in (bras, torch.cat([kets, 1j * kets], dim=2)))
    products: Iterable[Tensor]
    if left.is_cpu and left.shape[1] * right.shape[1] >= _LARGE:
        products = map(linear, left, right)
    else:
        products = [left @ right.mT]
    shape = (-1, *bras.shape[1:3], kets.shape[1], 2 * kets.shape[2])
    return torch.cat([_SquareSum.apply(each.view(shape)) for each in products])  # type: ignore[no-untyped-call]


def _outer_sum(kets: Tensor, weights: Tensor | None = None) -> Tensor:
    """(..., r, d) to (..., d, d): the sum over r of weight |ket><ket|, packed as in `Dense`."""
    # For a ket a + ib that is (a + b) aᵀ + (b - a) bᵀ.
    a, b = (part.contiguous() for part in torch.view_as_real(kets).unbind(-1))
    u, v = (a, b) if weights is None else (a * weights[..., None], b * weights[..., None])
    return (a + b).mT @ u + (b - a).mT @ v
