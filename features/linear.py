"""Linear layers that multiply through oneDNN on the CPU.

torch sends fp32 products to MKL, which leaves the widest instructions unused on AMD's processors.
oneDNN, which torch also ships, uses them on every x86 processor.
"""

import platform
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)

_USABLE = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_FEWEST_ROWS = 16  # below this, setting up costs more than the product


def accelerate(module: M) -> M:
    """Switch every `nn.Linear` within a module over, in place. Its parameters stay as they are."""
    for part in module.modules():
        if type(part) is nn.Linear:
            part.__class__ = FastLinear
    return module


class FastLinear(nn.Linear):
    """`nn.Linear`, faster for many rows of fp32 on the CPU and the same elsewhere."""

    def forward(self, input: Tensor) -> Tensor:
        if input.numel() < _FEWEST_ROWS * self.in_features:
            return super().forward(input)
        return linear(input, self.weight, self.bias)


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, through oneDNN for fp32 on the CPU."""
    exact = values.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (_USABLE and values.is_cpu and exact):
        return nn.functional.linear(values, weight, bias)
    rows = values.reshape(-1, values.shape[-1])
    product: Tensor = _Product.apply(rows, weight, bias)  # type: ignore[no-untyped-call]
    return product.view(*values.shape[:-1], -1)


def _product(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(rows, weight)
        return _product(rows, weight, bias)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (rows, weight) = outer, context.saved_tensors
        for_rows, for_weight, for_bias = context.needs_input_grad
        return (
            _product(gradient, weight.T) if for_rows else None,
            _product(gradient.T, rows.T) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )
