"""The cores and cards that this process may use."""

import os

from trimodal.features.errors import TrimodalError


def cores() -> int:
    """Count the cores that a scheduler or `taskset` has left to this process."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def devices(wanted: str) -> list[str]:
    """Turn `runtime.device` into torch device names: `["cpu"]`, or one name per card."""
    if wanted == "cpu":
        return ["cpu"]
    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if wanted == "auto":
        return cards or ["cpu"]
    chosen = [card for card in cards if wanted in ("cuda", card)]
    if not chosen:
        raise TrimodalError(
            f"runtime.device is {wanted}, but torch {torch.__version__} sees "
            f"{', '.join(cards) or 'no GPU'}. Set it to auto, or install a CUDA build of torch."
        )
    return chosen
