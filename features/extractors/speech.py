"""Hidden states of a speech encoder: Whisper's, or wav2vec2 and its kin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.layers import (
    LAYERS,
    MODEL_FILES,
    PRECISION,
    RAW,
    check_layers,
    depth_of,
    framing_of,
    numbered,
    read_config,
    regular_spans,
    sample_windows,
    stored,
    tuned,
    windows,
)
from trimodal.features.extractors.mel import log_mel
from trimodal.features.media import RATE
from trimodal.features.settings import Precision, Settings, setting
from trimodal.features.weights import OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.sequences import SequenceNetwork
    from trimodal.features.tail import Tail

_WINDOW = 1500  # frames: 30 s, which is all that Whisper has positions for


@dataclass(frozen=True, kw_only=True)
class SpeechSettings(Settings):
    """A speech encoder's hidden states, for each 20 ms, for longer steps, or for the clip."""

    model: str = setting("openai/whisper-small", "A hub name or a folder.", hashed=False)
    layers: tuple[int, ...] = setting((-1,), LAYERS, min_length=1)
    pool: Literal["none", "mean"] = setting("none", "`mean` gives one row per clip.")
    average: int = setting(
        1,
        "Frames of 20 ms that are averaged into each row: 5 gives 10 rows a second.",
        ge=1,
        le=500,
    )
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, self.pool != "none" or self.average > 1)


@dataclass(frozen=True)
class Framing:
    """How an encoder takes its sound."""

    hop: int  # samples between frames
    field: int  # samples that a frame is made from
    bands: int  # of Whisper's spectrogram; 0 for an encoder of samples
    normalise: bool


class Speech(Extractor[SpeechSettings, NDArray[np.float32]]):
    """Runs on a clip's own length, in windows beyond 30 s."""

    settings_type = SpeechSettings
    chunk = 128

    @property
    def reads(self) -> Source:
        return "sound"

    def weights(self) -> Mapping[str, Weights]:
        files = (*MODEL_FILES, "preprocessor_config.json")
        return {"model": OnHub(self.settings.model, files=files)}

    def check(self) -> None:
        numbered(self.settings.layers, depth_of(self._config))

    def prepare(self, clip: Clip, upstream: Rows | None) -> NDArray[np.float32]:
        """Give samples, or for Whisper (frames, 2, bands) of log-mel values."""
        from trimodal.features.media.sound import read_sound

        framing = self._framing
        samples = read_sound(clip, least=framing.field)
        if framing.normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        if not framing.bands:
            return samples
        mels = whisper_mels(samples, framing.bands)
        return mels[: len(mels) // 2 * 2].reshape(-1, 2, framing.bands)

    def encode(self, prepared: Sequence[NDArray[np.float32]]) -> list[Rows]:
        framing = self._framing
        frames = [self._frames(sound) for sound in prepared]
        every = None if self.settings.pool == "mean" else self.settings.average
        if self.settings.layers == RAW:
            values = [np.ascontiguousarray(rows) for rows in frames]
        else:
            clips = [self._windows(sound, every or 1) for sound in prepared]
            states = self._network(clips, every, 1 if framing.bands else framing.hop)
            values = [stored(rows) for rows in states]
        results = []
        for rows, count in zip(values, map(len, frames), strict=True):
            step = (every or count) * framing.hop / RATE
            spans = regular_spans(len(rows), step, count * framing.hop / RATE)
            results.append(Rows(rows, spans))
        return results

    def tail(self, depth: int | None) -> "Tail":
        from trimodal.features.extractors.networks.pretrained import load_model
        from trimodal.features.extractors.networks.sequences import SequenceTail

        pooled = self.settings.pool != "none" or self.settings.average > 1
        first, last = tuned(self.settings.layers, depth_of(self._config), depth, pooled)
        hop = 0 if first or self._framing.bands else self._framing.hop
        return SequenceTail(load_model(self.fetch("model")), first, last, _WINDOW, hop)

    def _frames(self, sound: NDArray[np.float32]) -> NDArray[np.float32]:
        framing = self._framing
        return sound if framing.bands else sliding_window_view(sound, framing.field)[:: framing.hop]

    def _windows(self, sound: NDArray[np.float32], every: int) -> list[NDArray[np.float32]]:
        framing = self._framing
        if framing.bands:
            return [sound[first:last] for first, last in windows(len(sound), _WINDOW, every)]
        return sample_windows(sound, framing.hop, framing.field, _WINDOW, every)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return read_config(self.fetch("model") / "config.json")

    @cached_property
    def _framing(self) -> Framing:
        config = self._config
        given = read_config(self.fetch("model") / "preprocessor_config.json")
        normalise = bool(given.get("do_normalize", False))
        if config.get("model_type") == "whisper":
            return Framing(320, 400, config["num_mel_bins"], normalise)
        if "conv_stride" not in config or given.get("sampling_rate", RATE) != RATE:
            raise TrimodalError(
                f"{self.settings.model} is neither Whisper nor an encoder of 16 kHz samples, as "
                "wav2vec2, HuBERT and WavLM are. Choose one of those kinds."
            )
        return Framing(*framing_of(config["conv_kernel"], config["conv_stride"]), 0, normalise)

    @cached_property
    def _network(self) -> "SequenceNetwork":
        from trimodal.features.extractors.networks.pretrained import load_model
        from trimodal.features.extractors.networks.sequences import SequenceNetwork

        return SequenceNetwork(load_model(self.fetch("model")), self)


def whisper_mels(samples: NDArray[np.float32], bands: int) -> NDArray[np.float32]:
    """Whisper's input, as (frames of 10 ms, bands)."""
    mels = log_mel(samples, bands, hop=160, size=400)
    scaled: NDArray[np.float32] = (np.maximum(mels, mels.max() - 8) + 4) / 4
    return scaled
