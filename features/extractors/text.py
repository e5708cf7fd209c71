"""Hidden states of a text encoder, such as ALBERT or RoBERTa."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError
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
    pool: Literal["none", "mean", "hypothesis"] = setting(
        "none",
        "`mean` gives one row per clip, with the special tokens included. `hypothesis` leaves the "
        "text's own tokens out of that mean.",
    )
    case: Literal["auto", "keep", "lower"] = setting(
        "auto", "`auto` lowers a text that is all capitals, and keeps any other as it is."
    )
    hypothesis: str | None = setting(
        None,
        "A sentence that is read after each text, as its pair. An encoder trained on entailment "
        "then weighs whether the text implies it.",
        max_length=200,
    )
    precision: Precision = setting("fp32", PRECISION)

    def __post_init__(self) -> None:
        check_layers(self.layers, self.pool != "none")
        if self.pool == "hypothesis" and not self.hypothesis:
            raise ValueError("pool is hypothesis, but there is none. Give one, or set pool to mean")


@dataclass(frozen=True)
class Tokens:
    """A text cut into windows that fit the encoder, each with its own special tokens."""

    windows: list[NDArray[np.int32]]
    spans: NDArray[np.float32]
    added: NDArray[np.bool_]  # true for special tokens and those of the hypothesis


class Text(Extractor[TextSettings, Tokens]):
    """A row per token. Those that are not the text's have empty spans at their window's ends."""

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
        encoding = self._tokenizer.encode(text, self._hypothesis)
        ids = np.array(encoding.ids, np.int32)
        inner = [at for at, sequence in enumerate(encoding.sequence_ids) if sequence == 0]
        if not inner:
            raise EmptyError("no words")
        before, after = ids[: inner[0]], ids[inner[-1] + 1 :]
        ids, offsets = ids[inner], np.array(encoding.offsets, np.float32)[inner]
        special = len(before) + len(after)
        if 2 * special > self._window:
            raise TrimodalError("the hypothesis takes over half of the encoder's room. Shorten it.")
        count = -(-len(ids) // (self._window - special))
        parts, spans, added, first = [], [], [], 0
        for start, end in windows(len(ids) + count * special, self._window):
            last = first + end - start - special
            parts.append(np.concatenate([before, ids[first:last], after]))
            spans += [np.full((len(before), 2), offsets[first, 0]), offsets[first:last]]
            spans += [np.full((len(after), 2), offsets[last - 1, 1])]
            added += [True] * len(before) + [False] * (last - first) + [True] * len(after)
            first = last
        return Tokens(parts, np.concatenate(spans), np.array(added))

    def encode(self, prepared: Sequence[Tokens]) -> list[Rows]:
        if self.settings.layers == RAW:
            return [Rows(np.concatenate(clip.windows), clip.spans) for clip in prepared]
        pool, results = self.settings.pool, []
        states = self._network([clip.windows for clip in prepared], None if pool == "mean" else 1)
        for values, clip in zip(states, prepared, strict=True):
            rows = values[clip.added].mean(0, keepdims=True) if pool == "hypothesis" else values
            spans = clip.spans if pool == "none" else clip.spans[[0, -1], [0, 1]][None]
            results.append(Rows(stored(rows), spans))
        return results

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
    def _hypothesis(self) -> str | None:
        if self.settings.hypothesis and self._config.get("type_vocab_size", 0) > 1:
            raise TrimodalError(
                f"{self.settings.model} tells a pair's sentences apart by token types, which are "
                "not supported. Set hypothesis to null, or use a RoBERTa."
            )
        return self.settings.hypothesis or None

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
