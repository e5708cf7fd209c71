"""Hidden states of a text encoder, such as ALBERT or RoBERTa."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.layers import (
    LAYERS,
    MODEL_FILES,
    PRECISION,
    RAW,
    TOKENIZER_FILES,
    check_layers,
    depth_of,
    numbered,
    read_config,
    stored,
    tuned,
    windows,
)
from trimodal.features.extractors.words import lower, text_of_clip
from trimodal.features.settings import Precision, Settings, setting
from trimodal.features.weights import OnHub, Weights

if TYPE_CHECKING:
    from trimodal.features.extractors.networks.sequences import SequenceNetwork
    from trimodal.features.tail import Tail

_USUAL_WINDOW = 512  # tokens, for a model that states no limit


@dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    """A text encoder's hidden states, for each token or averaged over the clip."""

    model: str = setting("albert/albert-base-v2", "A hub name or a folder.", hashed=False)
    layers: tuple[int, ...] = setting((-1,), LAYERS, min_length=1)
    pool: Literal["none", "mean"] = setting(
        "none", "`mean` gives one row per clip, with the special tokens included."
    )
    case: Literal["auto", "keep", "lower"] = setting(
        "auto", "`auto` lowers a text that is all capitals, and keeps any other as it is."
    )
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, self.pool != "none")


@dataclass(frozen=True)
class Tokens:
    """A text cut into windows that fit the encoder, each with its own special tokens."""

    windows: list[NDArray[np.int32]]
    spans: NDArray[np.float32]


class Text(Extractor[TextSettings, Tokens]):
    """A row per token. Special tokens have empty spans at the ends of their window."""

    settings_type = TextSettings
    chunk = 1024

    @property
    def reads(self) -> Source:
        return "text"

    def weights(self) -> Mapping[str, Weights]:
        return {"model": OnHub(self.settings.model, files=MODEL_FILES + TOKENIZER_FILES)}

    def check(self) -> None:
        numbered(self.settings.layers, depth_of(self._config))

    def prepare(self, clip: Clip, upstream: Rows | None) -> Tokens:
        text, case = text_of_clip(clip), self.settings.case
        if case == "lower" or (case == "auto" and text.isupper()):
            text = lower(text)
        encoding = self._tokenizer.encode(text)
        ids = np.array(encoding.ids, np.int32)
        inner = [at for at, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
        if not inner:
            raise EmptyError("no words")
        before, after = ids[: inner[0]], ids[inner[-1] + 1 :]
        ids, offsets = ids[inner], np.array(encoding.offsets, np.float32)[inner]
        special = len(before) + len(after)
        count = -(-len(ids) // (self._window - special))
        parts, spans, first = [], [], 0
        for start, end in windows(len(ids) + count * special, self._window):
            last = first + end - start - special
            parts.append(np.concatenate([before, ids[first:last], after]))
            spans += [np.full((len(before), 2), offsets[first, 0]), offsets[first:last]]
            spans += [np.full((len(after), 2), offsets[last - 1, 1])]
            first = last
        return Tokens(parts, np.concatenate(spans))

    def encode(self, prepared: Sequence[Tokens]) -> list[Rows]:
        if self.settings.layers == RAW:
            return [Rows(np.concatenate(clip.windows), clip.spans) for clip in prepared]
        pooled = self.settings.pool == "mean"
        states = self._network([clip.windows for clip in prepared], None if pooled else 1)
        return [
            Rows(stored(values), clip.spans[[0, -1], [0, 1]][None] if pooled else clip.spans)
            for values, clip in zip(states, prepared, strict=True)
        ]

    def tail(self, depth: int | None) -> "Tail":
        from trimodal.features.extractors.networks.pretrained import load_model
        from trimodal.features.extractors.networks.sequences import SequenceTail

        pooled = self.settings.pool != "none"
        first, last = tuned(self.settings.layers, depth_of(self._config), depth, pooled)
        return SequenceTail(load_model(self.fetch("model")), first, last, self._window)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return read_config(self.fetch("model") / "config.json")

    @cached_property
    def _window(self) -> int:
        positions: int = self._config.get("max_position_embeddings", _USUAL_WINDOW)
        # RoBERTa and its kin have two positions that no token can take: 514 for 512 tokens.
        return positions - 2 if positions % 8 == 2 else positions

    @cached_property
    def _tokenizer(self) -> Any:
        from trimodal.features.extractors.networks.pretrained import load_tokenizer

        tokenizer = load_tokenizer(self.fetch("model")).backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def _network(self) -> "SequenceNetwork":
        from trimodal.features.extractors.networks.pretrained import load_model
        from trimodal.features.extractors.networks.sequences import SequenceNetwork

        return SequenceNetwork(load_model(self.fetch("model")), self)
