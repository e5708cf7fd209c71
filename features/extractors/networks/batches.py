"""Running a network on inputs in batches of similar length, on any device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trimodal.features.errors import TrimodalError
from trimodal.features.settings import Precision

T = TypeVar("T")
R = TypeVar("R")

DTYPES: dict[Precision, torch.dtype] = {
    "fp32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
}

_CARD_FACTOR = 16  # a CPU is fastest on what fits its cache, and a card on far more


class Batcher:
    """Sorts inputs by size and fills batches up to a budget, which shrinks if a card runs out."""

    def __init__(self, device: str, budget: int, most: int | None) -> None:
        self.device = device
        self.budget = budget if device == "cpu" else budget * _CARD_FACTOR
        self.most = most

    def map(
        self, run: Callable[[list[T]], Sequence[R]], inputs: Sequence[T], sizes: Sequence[int]
    ) -> list[R]:
        """Give what `run` makes of each input, in the inputs' order."""
        order = sorted(range(len(inputs)), key=lambda at: -sizes[at])
        results: dict[int, R] = {}
        with torch.inference_mode(), _without_tf32():
            while len(results) < len(order):
                first = len(results)
                batch = order[first : first + self._count(len(order) - first, sizes[order[first]])]
                try:
                    results.update(zip(batch, run([inputs[at] for at in batch]), strict=True))
                except torch.OutOfMemoryError as error:
                    if len(batch) == 1:
                        raise TrimodalError(
                            f"{self.device} has too little free memory for even one input. Free "
                            "it, choose a smaller model or precision, or set runtime.device to cpu."
                        ) from error
                    self.budget = len(batch) // 2 * sizes[batch[0]]
        return [results[at] for at in range(len(inputs))]

    def _count(self, left: int, longest: int) -> int:
        count = max(min(self.budget // longest, self.most or left), 1)
        # Equal batches, so that the last is not a wasteful handful.
        return -(-left // -(-left // count))


def to_device(arrays: Sequence[NDArray[Any]], device: str) -> Tensor:
    """Join arrays along their first axis, and send them over in one copy."""
    joined = torch.from_numpy(np.concatenate(arrays))
    return joined if device == "cpu" else joined.pin_memory().to(device, non_blocking=True)


def to_numpy(values: Tensor) -> NDArray[np.float32]:
    """Bring results back as float32, whatever the precision that they were computed in."""
    if values.is_cpu:
        return values.float().numpy()
    pinned = torch.empty(values.shape, dtype=torch.float32, pin_memory=True)
    return pinned.copy_(values.float()).numpy()


@contextmanager
def _without_tf32() -> Iterator[None]:
    """cuDNN's default rounds fp32 convolutions to 10 bits, and a card would give other features."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
