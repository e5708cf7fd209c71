"""Emotion and sentiment recognition from video, sound and text.

The names below are the public API. Each is imported on first use, and none needs DVC or Prefect.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trimodal.features.clip import Clip, Rows
    from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
    from trimodal.features.extractor import Extractor
    from trimodal.features.media.sound import read_sound
    from trimodal.features.settings import Settings, setting
    from trimodal.pipeline.loose import extract
    from trimodal.pipeline.notebook import FeatureDataset, build_model
    from trimodal.pipeline.prediction import Prediction, Predictor
    from trimodal.training.fusion import Fusion, Output
    from trimodal.training.padded import Padded
    from trimodal.training.settings import ModelSettings

__version__ = "0.1.0"
__all__ = [
    "Clip",
    "EmptyError",
    "Extractor",
    "FeatureDataset",
    "Fusion",
    "ModelSettings",
    "Output",
    "Padded",
    "Prediction",
    "Predictor",
    "Rows",
    "Settings",
    "TrimodalError",
    "UnreadableError",
    "build_model",
    "extract",
    "read_sound",
    "setting",
]

_HOMES = {
    "features.clip": ("Clip", "Rows"),
    "features.errors": ("EmptyError", "TrimodalError", "UnreadableError"),
    "features.extractor": ("Extractor",),
    "features.media.sound": ("read_sound",),
    "features.settings": ("Settings", "setting"),
    "pipeline.loose": ("extract",),
    "pipeline.notebook": ("FeatureDataset", "build_model"),
    "pipeline.prediction": ("Prediction", "Predictor"),
    "training.fusion": ("Fusion", "Output"),
    "training.padded": ("Padded",),
    "training.settings": ("ModelSettings",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
