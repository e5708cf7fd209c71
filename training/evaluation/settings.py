"""The keys of `ensembles.<name>` and of `evaluate`."""

from dataclasses import dataclass
from typing import Literal

from trimodal.features.settings import Settings, required, setting


@dataclass(frozen=True, kw_only=True)
class EnsembleSettings(Settings):
    """An average of runs that are already trained. It is made anew within each fold."""

    members: tuple[str, ...] = required("The models whose runs are averaged.", min_length=1)
    best: int | None = setting(
        None, "Take only this many runs of each member, ranked on validation. Default: all.", ge=1
    )
    paper: dict[str, float] = setting(
        {}, "Published test figures by metric, as fractions, shown beside ours.", hashed=False
    )

    def __post_init__(self) -> None:
        if len(set(self.members)) < len(self.members):
            raise ValueError("members names a model twice")


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings(Settings):
    """How results are scored. Changing it trains nothing."""

    test: bool = setting(True, "Score the test split. Set it to false while exploring.")
    resamples: int = setting(1000, "Resamples of the bootstrap.", ge=100, le=100_000)
    confidence: float = setting(0.95, "Coverage of the bootstrap interval.", gt=0, lt=1)
    unit: Literal["auto", "speaker", "group", "clip"] = setting(
        "auto",
        "What the bootstrap resamples. `auto` takes the first of speaker, group and clip of "
        "which the split has at least five.",
    )
