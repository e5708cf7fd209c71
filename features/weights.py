"""Finding, downloading and checking the files that an extractor's values depend on."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Pin:
    """Exactly which weights a feature was made with."""

    digest: str
    revision: str | None = None  # the hub's commit, so that the same files can be fetched again


@dataclass(frozen=True)
class Weights:
    """A model's file or folder, by its hub name or its path."""

    name: str

    def on_disk(self) -> bool:
        """Whether it can be had without the network."""
        raise NotImplementedError

    def pin(self) -> Pin:
        """Identify it, downloading it first if it is not on disk."""
        raise NotImplementedError

    def fetch(self, pin: Pin | None = None) -> Path:
        """Find or download it. With a pin, give those very weights or fail."""
        raise NotImplementedError
