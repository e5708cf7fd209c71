"""Greedy transcription with Whisper."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from transformers import WhisperFeatureExtractor
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.networks.batches import DTYPES, Batches
from trimodal.features.extractors.networks.pretrained import load_model, load_tokenizer, quiet
from trimodal.features.linear import accelerate
from trimodal.features.media import RATE
from trimodal.features.settings import Precision

_WINDOW = 30 * RATE
_CLIPS = 8  # in a batch on the CPU
# Whisper's makers call a window silent where it is likely to be, and its words are unlikely.
_SILENCE = {"no_speech_threshold": 0.6, "logprob_threshold": -1.0, "temperature": 0.0}


class Transcriber:
    """Turns sound of any length into text."""

    def __init__(
        self,
        folder: Path,
        language: str | None,
        precision: Precision,
        device: str,
        most: int | None,
    ) -> None:
        model = load_model(folder, "WhisperForConditionalGeneration")
        self.model = accelerate(model).to(device, DTYPES[precision])
        self.tokenizer = load_tokenizer(folder)
        self.mels = WhisperFeatureExtractor.from_pretrained(folder)
        self.batches = Batches(device, _CLIPS * _WINDOW, most)
        code = language and TO_LANGUAGE_CODE.get(language.lower(), language.lower())
        tokens = getattr(model.generation_config, "lang_to_id", None) or ["<|en|>"]
        known = sorted(token.strip("<|>") for token in tokens)
        if code and code not in known:
            raise TrimodalError(
                f"Whisper has no language {language!r}; allowed: {', '.join(known)}"
            )
        self.prompt = {"language": code, "task": "transcribe"} if len(known) > 1 else {}

    def __call__(self, clips: Sequence[NDArray[np.float32]]) -> list[str]:
        # A long clip is decoded in another way, window after window, and so in a batch of its own.
        sizes = [_WINDOW if len(clip) <= _WINDOW else self.batches.budget for clip in clips]
        return self.batches.map(self._run, clips, sizes)

    def _run(self, clips: list[NDArray[np.float32]]) -> list[str]:
        long = len(clips[0]) > _WINDOW
        inputs = self.mels(
            clips,
            sampling_rate=RATE,
            truncation=False,
            padding="longest" if long else "max_length",
            return_attention_mask=True,
            return_tensors="pt",
        ).to(self.model.device, self.model.dtype)
        with quiet():
            ids = self.model.generate(**inputs, **self.prompt, **_SILENCE, return_timestamps=long)
        return [
            " ".join(self.tokenizer.decode(one, skip_special_tokens=True).split()) for one in ids
        ]
