"""Acoustic descriptors from openSMILE."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.media import RATE
from trimodal.features.settings import Settings, setting

_LOUDEST = 32767 / 32768  # anything above wraps round in the package's 16-bit samples


@dataclass(frozen=True, kw_only=True)
class OpenSmileSettings(Settings):
    """openSMILE's descriptors of pitch, loudness, voice quality and spectrum."""

    set: Literal["eGeMAPSv02", "GeMAPSv01b", "ComParE_2016", "emobase"] = setting(
        "eGeMAPSv02", "The set of descriptors."
    )
    level: Literal["frames", "functionals"] = setting(
        "frames", "A row every 10 ms, or one row of statistics per clip."
    )


class OpenSmile(Extractor[OpenSmileSettings, Rows]):
    """The `opensmile` package's own values, under its own column names."""

    settings_type = OpenSmileSettings
    chunk = 512

    @property
    def reads(self) -> Source:
        return "sound"

    def libraries(self) -> Sequence[str]:
        return ("opensmile",)

    def columns(self) -> Sequence[str]:
        return list(self._smile.feature_names)

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        from trimodal.features.media.sound import read_sound

        samples = read_sound(clip).clip(-1, _LOUDEST)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Segment too short")
            starts, ends, values = self._smile.process(samples, RATE)
        if np.isnan(values).all():
            raise EmptyError("too little sound")
        seconds = len(samples) / RATE
        spans = np.stack([starts.total_seconds(), ends.total_seconds()], axis=1).clip(0, seconds)
        spans[0, 0], spans[-1, 1] = 0, seconds
        return Rows(values.astype(np.float32), spans.astype(np.float32))

    @cached_property
    def _smile(self) -> Any:
        import opensmile

        level = "lld" if self.settings.level == "frames" else "func"
        chosen = opensmile.FeatureSet[self.settings.set]
        return opensmile.Smile(chosen, opensmile.FeatureLevel(level))
