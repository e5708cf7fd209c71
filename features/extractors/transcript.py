"""The words that Whisper hears, for clips that come without any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.layers import MODEL_FILES, PRECISION, TOKENIZER_FILES
from trimodal.features.media import RATE
from trimodal.features.settings import Precision, Settings, setting
from trimodal.features.weights import OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.transcriber import Transcriber

_FILES = (*MODEL_FILES, *TOKENIZER_FILES, "preprocessor_config.json", "generation_config.json")
_SHORTEST = RATE // 10  # samples; no word is shorter, and Whisper would make one up


@dataclass(frozen=True, kw_only=True)
class TranscriptSettings(Settings):
    """Whisper's transcript, which the text extractors read wherever a clip has no text."""

    model: str = setting("openai/whisper-small", "A Whisper's hub name or folder.", hashed=False)
    language: str | None = setting(
        None, "The spoken language, as `en` or `english`. Default: detected for each clip."
    )
    precision: Precision = setting("fp32", PRECISION)


class Transcript(Extractor[TranscriptSettings, NDArray[np.float32]]):
    """A row per character, holding its code point and spanning the clip. See `text_of`."""

    settings_type = TranscriptSettings
    chunk = 32

    @property
    def reads(self) -> Source:
        return "sound"

    def weights(self) -> Mapping[str, Weights]:
        return {"model": OnHub(self.settings.model, files=_FILES)}

    def prepare(self, clip: Clip, upstream: Rows | None) -> NDArray[np.float32]:
        from trimodal.features.media.sound import read_sound

        return read_sound(clip, least=_SHORTEST)

    def encode(self, prepared: Sequence[NDArray[np.float32]]) -> list[Rows]:
        texts = self._transcriber(prepared)
        return [_rows(text, len(sound) / RATE) for text, sound in zip(texts, prepared, strict=True)]

    @cached_property
    def _transcriber(self) -> "Transcriber":
        from trimodal.features.extractors.networks.transcriber import Transcriber

        language, precision = self.settings.language, self.settings.precision
        return Transcriber(
            self.fetch("model"), language, precision, self.device, self.runtime.batch_size
        )


def text_of(rows: Rows) -> str:
    """The text that a transcript's rows hold."""
    return "".join(map(chr, rows.values.astype(int).ravel().tolist()))


def _rows(text: str, seconds: float) -> Rows:
    if not any(character.isalnum() for character in text):
        return Rows.empty("no words")
    points = np.array([[ord(character)] for character in text], np.int32)
    return Rows(points, np.tile(np.array([0, seconds], np.float32), (len(points), 1)))
