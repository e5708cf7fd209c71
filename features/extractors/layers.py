"""What the extractors with layers share: their files, their numbering and their windows."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError

MODEL_FILES = (
    "model.safetensors|model.safetensors.index.json model-*.safetensors|pytorch_model.bin",
    "config.json",
)
TOKENIZER_FILES = (
    "tokenizer.json|vocab.json merges.txt|vocab.txt|*.model",
    "tokenizer_config.json|",
)
RAW = (0,)

LAYERS = (
    "Hidden states to keep, numbered as in transformers, with negatives counted from the top. "
    "`[0]` alone keeps the raw input, for tuning the whole encoder."
)
PRECISION = "`bf16` and `fp16` are faster where the hardware has them, and slightly less exact."


def read_config(path: Path) -> dict[str, Any]:
    """Read one of a model's JSON files without importing transformers."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise TrimodalError(f"{path} is damaged: {error}. Get it again.") from error


def depth_of(config: dict[str, Any]) -> int:
    """The number of an encoder's top hidden state."""
    for key in "encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers", "depths":
        if key in config:
            return len(config[key]) if key == "depths" else int(config[key])
    raise TrimodalError(f"a {config.get('model_type')} model is not an encoder with layers")


def check_layers(layers: Sequence[int], pooled: bool) -> None:
    """Refuse settings that no model could follow."""
    if len(set(layers)) < len(layers):
        raise ValueError(f"layers has a repeat: {list(layers)}")
    if tuple(layers) == RAW and pooled:
        raise ValueError("layers [0] is the raw input, which cannot be averaged")


def numbered(layers: Sequence[int], top: int) -> tuple[int, ...]:
    """Turn negative layers into positive ones."""
    for layer in layers:
        if not -top - 1 <= layer <= top:
            raise TrimodalError(
                f"there is no layer {layer}; allowed: 0 to {top}, and -1 to -{top + 1} from the top"
            )
    return tuple(layer % (top + 1) for layer in layers)


def tuned(layers: Sequence[int], top: int, depth: int | None, pooled: bool) -> tuple[int, int]:
    """The stored layer, and the one that a tail of `depth` layers ends at."""
    if len(layers) > 1 or pooled:
        raise TrimodalError(
            "a tail needs one whole layer to start from. Give its feature a single entry in "
            "`layers`, and no pooling or averaging (`pool: none`)."
        )
    (first,) = numbered(layers, top)
    if first == 0 and tuple(layers) != RAW:
        raise TrimodalError("to tune a whole encoder, store `layers: [0]`")
    last = top if depth is None else first + depth
    if not first < last <= top:
        raise TrimodalError(
            f"layer {first} is stored, and the encoder has {top - first} above it: too few for "
            "the tail. Store a lower layer."
        )
    return first, last


def windows(rows: int, most: int, step: int = 1) -> list[tuple[int, int]]:
    """Cut `rows` into the fewest, nearly equal ranges of at most `most`, at multiples of `step`.

    The cuts follow from the count alone, so a tail finds them again from stored rows.
    """
    steps = -(-rows // step)
    count = -(-steps // (most // step))
    cuts = [min(steps * part // count * step, rows) for part in range(count + 1)] if rows else []
    return list(pairwise(cuts))


def sample_windows(
    samples: NDArray[np.float32], hop: int, field: int, most: int, step: int = 1
) -> list[NDArray[np.float32]]:
    """Cut sound as `windows` cuts its frames, which take `field` samples and lie `hop` apart."""
    cuts = windows((len(samples) - field) // hop + 1, most, step)
    ends = [(last - 1) * hop + field for _, last in cuts[:-1]] + [len(samples)]
    return [samples[first * hop : end] for (first, _), end in zip(cuts, ends, strict=True)]


def framing_of(kernels: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The hop and the field, in samples, of convolutions applied in turn."""
    reach = [(kernel - 1) * math.prod(strides[:n]) for n, kernel in enumerate(kernels)]
    return math.prod(strides), 1 + sum(reach)


def stored(states: NDArray[np.float32]) -> NDArray[np.float32]:
    """Drop the axis of layers where only one is kept."""
    return states[:, 0] if states.shape[1] == 1 else states


def regular_spans(rows: int, step: float, end: float) -> NDArray[np.float32]:
    """Consecutive spans of `step` seconds, within a clip that ends at `end`."""
    return np.minimum((np.arange(rows)[:, None] + [0, 1]) * step, end).astype(np.float32)
