"""VGG16 on made-up crops of 112 pixels, 16 to a clip."""

import cv2
import numpy as np

from benchmarks.case import Case
from benchmarks.encoders import fast, model_for
from trimodal.features.clip import Rows


def run(device: str) -> list[Case]:
    """`fast`: bf16 against our fp32."""
    with model_for("vgg") as model:
        return [fast("vgg", device, clips(4 if device == "cpu" else 24), model=model)]


def clips(count: int) -> list[Rows]:
    """Smooth blotches of colour."""
    blotches = np.random.default_rng(0).integers(0, 255, (count, 16, 9, 9, 3), np.uint8)
    crops = [np.stack([cv2.resize(one, (112, 112)) for one in clip]) for clip in blotches]
    return [Rows(values, np.zeros((len(values), 2), np.float32)) for values in crops]
