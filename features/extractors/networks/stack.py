"""transformers' layers, run on sequences that lie end to end, so that padding costs nothing.

Everything in a layer but attention works row by row. Attention alone is given padded sequences,
through the hook that transformers offers for it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AttentionInterface

from trimodal.features.linear import accelerate

_PACKED = "trimodal_packed"


class Packing:
    """Where each sequence lies among the rows. Layers hand it on in place of a mask."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.shape = (len(lengths), max(lengths))
        self.mask: Tensor | None = None
        if min(lengths) < max(lengths):
            real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
            self.mask = real[:, None, None].to(device)
            self.source = (real.flatten().cumsum(0) - 1).to(device)
            self.real = real.flatten().nonzero()[:, 0].to(device)

    def pad(self, rows: Tensor) -> Tensor:
        """(rows, ...) to (sequences, longest, ...). Padding repeats a sequence's last row."""
        padded = rows if self.mask is None else rows.index_select(0, self.source)
        return torch.unflatten(padded, 0, self.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        """(sequences, longest, ...) to (rows, ...)."""
        rows = padded.flatten(0, 1)
        return rows if self.mask is None else rows.index_select(0, self.real)


def _attend(
    _: nn.Module,
    query: Tensor,  # (1, heads, rows, width), as are the keys and values
    key: Tensor,
    value: Tensor,
    attention_mask: Packing,
    dropout: float = 0.0,
    scaling: float | None = None,
    **__: object,
) -> tuple[Tensor, None]:
    packing = attention_mask
    query, key, value = (
        packing.pad(part[0].transpose(0, 1)).transpose(1, 2) for part in (query, key, value)
    )
    mixed = F.scaled_dot_product_attention(query, key, value, packing.mask, dropout, scale=scaling)
    return packing.unpad(mixed.transpose(1, 2))[None], None


AttentionInterface.register(_PACKED, _attend)


class Stack(nn.Module):
    """The layers `first` + 1 to `last` of an encoder, numbered as its hidden states are."""

    def __init__(
        self,
        config: Any,
        blocks: Iterable[nn.Module],
        first: int,
        last: int,
        final: nn.Module | None = None,  # what the encoder's top hidden state has been through
    ) -> None:
        super().__init__()
        config._attn_implementation = _PACKED
        every = list(blocks)
        self.first = first
        # ALBERT's layers are one module, which must be held once or it would be saved many times.
        distinct = list(dict.fromkeys(every[first:last]))
        self.order = [distinct.index(block) for block in every[first:last]]
        self.blocks = accelerate(nn.ModuleList(distinct))
        self.final = final if final and last == len(every) else nn.Identity()

    def forward(self, rows: Tensor, packing: Packing, layers: Sequence[int]) -> Tensor:
        """Map (rows, width) to (rows, layers, width)."""
        hidden = rows[None]
        kept = {self.first: hidden}
        for number, at in enumerate(self.order, self.first + 1):
            hidden = self.blocks[at](hidden, packing)
            if number in layers:
                kept[number] = hidden
        kept[self.first + len(self.order)] = self.final(hidden)
        return torch.stack([kept[number][0] for number in layers], dim=1)
