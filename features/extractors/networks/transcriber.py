"""Transcription with Whisper."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import WhisperFeatureExtractor
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.networks.batches import DTYPES, Batcher
from trimodal.features.extractors.networks.pretrained import load_model, load_tokenizer, quiet
from trimodal.features.linear import accelerate
from trimodal.features.media import RATE
from trimodal.features.settings import Precision

_WINDOW = 30 * RATE
_CLIPS = 8  # in a batch on the CPU
_SILENT = 0.6  # the probability of "no speech" above which Whisper's makers call a window silent
_LONG_FORM = {"no_speech_threshold": _SILENT, "logprob_threshold": -1.0, "temperature": 0.0}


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
        self.batches = Batcher(device, _CLIPS * _WINDOW, most)
        # An English-only model has no tokens for languages.
        tokens = getattr(model.generation_config, "lang_to_id", None) or {}
        self.languages = {token.strip("<|>"): number for token, number in tokens.items()}
        self.language = language and TO_LANGUAGE_CODE.get(language.lower(), language.lower())
        known = sorted(self.languages) or ["en"]
        if self.language and self.language not in known:
            raise TrimodalError(
                f"Whisper has no language {language!r}; allowed: {', '.join(known)}"
            )

    def __call__(self, clips: Sequence[NDArray[np.float32]]) -> list[str]:
        # A long clip is decoded in another way, window after window, and so in a batch of its own.
        sizes = [_WINDOW if len(clip) <= _WINDOW else self.batches.budget for clip in clips]
        with quiet():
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
        if long:
            return self._generate(self.language, **inputs, **_LONG_FORM, return_timestamps=True)
        return self._short(inputs.input_features)

    def _short(self, mels: torch.Tensor) -> list[str]:
        """Encode once. transformers would do so again for the language, and again for silence."""
        config = self.model.generation_config
        heard = self.model.get_encoder()(mels).last_hidden_state
        start = torch.full((len(mels), 1), config.decoder_start_token_id, device=mels.device)
        first = self.model(encoder_outputs=(heard,), decoder_input_ids=start).logits[:, 0].float()
        no_speech = config.no_timestamps_token_id - 1
        spoken = first.softmax(1)[:, no_speech] <= _SILENT
        if not spoken.any():
            return [""] * len(mels)
        language: str | list[str] | None = self.language
        if self.languages and not language:
            likeliest = first[spoken][:, list(self.languages.values())].argmax(1).tolist()
            language = [list(self.languages)[at] for at in likeliest]
        texts = iter(self._generate(language, encoder_outputs=BaseModelOutput(heard[spoken])))
        return [next(texts) if speech else "" for speech in spoken.tolist()]

    def _generate(self, language: str | list[str] | None, **inputs: Any) -> list[str]:
        prompt = {"language": language, "task": "transcribe"} if self.languages else {}
        ids = self.model.generate(**inputs, **prompt).long().tolist()
        texts = (self.tokenizer.decode(one, skip_special_tokens=True) for one in ids)
        return [" ".join(text.split()) for text in texts]
