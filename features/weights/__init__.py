"""Finding, downloading and checking the files that an extractor's values depend on."""

from trimodal.features.weights.hub import OnHub
from trimodal.features.weights.local import ASSETS_VARIABLE, InPackage, Pin, Weights
from trimodal.features.weights.maker import FromMaker

__all__ = ["ASSETS_VARIABLE", "FromMaker", "InPackage", "OnHub", "Pin", "Weights"]
