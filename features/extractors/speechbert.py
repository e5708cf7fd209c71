"""SpeechBERT: RoBERTa over vq-wav2vec's codes, from fairseq's checkpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.layers import (
    LAYERS,
    PRECISION,
    RAW,
    check_layers,
    stored,
    tuned,
)
from trimodal.features.extractors.vq_wav2vec import (
    FAIRSEQ,
    FIELD,
    HOP,
    QUANTISER,
    WINDOW,
    Quantiser,
    quantiser_weights,
)
from trimodal.features.media import RATE
from trimodal.features.settings import Precision, Settings, setting
from trimodal.features.weights import FromMaker, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.sequences import SequenceNetwork
    from trimodal.features.tail import Tail

_CHECKPOINT, _DICTIONARY = _FILES = ("bert_kmeans.pt", "dict.txt")


@dataclass(frozen=True, kw_only=True)
class SpeechBertSettings(Settings):
    """SpeechBERT's hidden states, for each 10 ms or averaged over the clip."""

    model: str | None = setting(
        None, "A folder with `bert_kmeans.pt` and `dict.txt`. Default: fairseq's.", hashed=False
    )
    quantiser: str | None = setting(None, QUANTISER, hashed=False)
    layers: tuple[int, ...] = setting((-2,), LAYERS, min_length=1)
    pool: Literal["none", "mean"] = setting(
        "none", "`mean` gives one row per clip, with the special tokens included."
    )
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, self.pool != "none")


class SpeechBert(Extractor[SpeechBertSettings, NDArray[np.float32]]):
    """A row per code, between `<s>` and `</s>`, in windows beyond 20 s."""

    settings_type = SpeechBertSettings
    chunk = 64

    @property
    def reads(self) -> Source:
        return "sound"

    def weights(self) -> Mapping[str, Weights]:
        model: Weights = FromMaker(
            "fairseq/bert_kmeans", files=_FILES, url=f"{FAIRSEQ}/bert_kmeans.tar", archive=True
        )
        if self.settings.model:
            model = Weights(self.settings.model, files=_FILES)
        return {"quantiser": quantiser_weights(self.settings.quantiser), "model": model}

    def prepare(self, clip: Clip, upstream: Rows | None) -> NDArray[np.float32]:
        from trimodal.features.media.sound import read_sound

        return read_sound(clip, least=FIELD)

    def encode(self, prepared: Sequence[NDArray[np.float32]]) -> list[Rows]:
        clips = [list(map(self._tokens, self._quantiser.codes(samples))) for samples in prepared]
        pooled = self.settings.pool == "mean"
        if self.settings.layers == RAW:
            values: list[NDArray[Any]] = [np.concatenate(windows) for windows in clips]
        else:
            values = [stored(rows) for rows in self._network(clips, None if pooled else 1)]
        return [
            Rows(rows, spans[[0, -1], [0, 1]][None] if pooled else spans)
            for rows, spans in zip(values, map(_spans, clips), strict=True)
        ]

    def tail(self, depth: int | None) -> "Tail":
        from trimodal.features.extractors.networks.sequences import SequenceTail

        model, pooled = self._load(), self.settings.pool != "none"
        first, last = tuned(self.settings.layers, model.config.num_hidden_layers, depth, pooled)
        return SequenceTail(model, first, last, WINDOW + 2)

    def _tokens(self, codes: NDArray[np.int16]) -> NDArray[np.int32]:
        tokens = ["<s>", *("-".join(map(str, code)) for code in codes.tolist()), "</s>"]
        ids = self._dictionary
        return np.array([ids.get(token, ids["<unk>"]) for token in tokens], np.int32)

    def _load(self) -> Any:
        from trimodal.features.extractors.networks.fairseq import load_roberta

        folder = self.fetch("model")
        model = load_roberta(folder / _CHECKPOINT)
        if model.config.vocab_size != len(self._dictionary) + 1:  # fairseq adds <mask>
            raise TrimodalError(f"{folder / _DICTIONARY} is not the dictionary of {_CHECKPOINT}")
        if model.config.max_position_embeddings < WINDOW + 4:
            raise TrimodalError(f"{folder / _CHECKPOINT} has fewer than {WINDOW + 2} positions")
        return model

    @cached_property
    def _dictionary(self) -> dict[str, int]:
        from trimodal.features.extractors.networks.fairseq import read_dictionary

        return read_dictionary(self.fetch("model") / _DICTIONARY)

    @cached_property
    def _quantiser(self) -> Quantiser:
        return Quantiser(self.fetch("quantiser"), self.device)

    @cached_property
    def _network(self) -> "SequenceNetwork":
        from trimodal.features.extractors.networks.sequences import SequenceNetwork

        return SequenceNetwork(self._load(), self)


def _spans(windows: Sequence[NDArray[np.int32]]) -> NDArray[np.float32]:
    """Each code lasts one hop, and a special token no time."""
    lengths = np.concatenate([np.pad(np.ones(len(window) - 2), 1) for window in windows])
    ends: NDArray[np.float64] = lengths.cumsum()
    return np.array([ends - lengths, ends], np.float32).T * np.float32(HOP / RATE)
