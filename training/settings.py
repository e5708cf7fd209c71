"""The keys that every entry of `models` has. Each fusion adds its own."""

from dataclasses import dataclass
from typing import Literal

from trimodal.features.settings import Settings, required, setting

Modality = Literal["text", "audio", "video"]


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    """A model: which features it reads, how they are adapted, and how it is trained."""

    inputs: dict[Modality, str] = required("The feature for each modality.", min_length=1)
    seeds: int = setting(3, "Runs per fold, with seeds 0, 1, 2 and so on.", ge=1)

    def features(self) -> tuple[str, ...]:
        """The names of all the features that the model reads."""
        return tuple(dict.fromkeys(self.inputs.values()))
