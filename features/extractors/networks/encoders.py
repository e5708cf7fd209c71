"""Text, speech and image encoders behind one call, from raw input or from a stored layer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.networks.stack import Packing, Stack
from trimodal.features.linear import accelerate

States = tuple[Tensor, list[int]]  # all inputs' rows end to end, and how many each has


class Encoder(nn.Module):
    """Gives chosen hidden states. No input's result depends on the others in its batch."""

    def forward(self, inputs: Sequence[Tensor], layers: Sequence[int]) -> States:
        """Map each input to rows of (layers, width)."""
        raise NotImplementedError


def encoder_of(model: Any, last: int, first: int = 0) -> Encoder:
    """Keep what leads from hidden state `first` to `last`. From 0, the input is the raw one."""
    kind = model.config.model_type
    if kind in _FAMILIES and not getattr(model.config, "is_decoder", False):
        stem, blocks, final = _FAMILIES[kind](model)
        stack = Stack(model.config, blocks, first, last, final)
        return _Packed(_Stored() if first else stem, stack)
    if first:
        raise TrimodalError(
            f"a {kind} model can be tuned only as a whole: store `layers: [0]`. "
            f"These can be tuned from any layer: {', '.join(_FAMILIES)}."
        )
    return _Plain(model)


class _Packed(Encoder):
    def __init__(self, stem: nn.Module, stack: Stack) -> None:
        super().__init__()
        self.stem, self.stack = stem, stack

    def forward(self, inputs: Sequence[Tensor], layers: Sequence[int]) -> States:
        padded, lengths = self.stem(inputs)
        packing = Packing(lengths, padded.device)
        return self.stack(packing.unpad(padded), packing, layers), lengths


class _Plain(Encoder):
    """Any other architecture: transformers' own call, on inputs of one length at a time."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = accelerate(model.get_encoder() if model.config.is_encoder_decoder else model)
        # While training, the first would renumber the layers and the second fail on short clips.
        model.config.layerdrop, model.config.apply_spec_augment = 0.0, False

    def forward(self, inputs: Sequence[Tensor], layers: Sequence[int]) -> States:
        alike = defaultdict(list)
        for at, one in enumerate(inputs):
            alike[one.shape].append(at)
        results: dict[int, Tensor] = {}
        for group in alike.values():
            batch = torch.stack([inputs[at] for at in group])
            batch = batch.to(self.model.dtype) if batch.is_floating_point() else batch
            states = self.model(batch, output_hidden_states=True).hidden_states
            # A convolutional network's positions become rows.
            kept = [states[n].flatten(2).mT if states[n].ndim == 4 else states[n] for n in layers]
            if len({state.shape for state in kept}) > 1:
                raise TrimodalError(f"layers {list(layers)} differ in shape. Choose one of them.")
            results.update(zip(group, torch.stack(kept, dim=2), strict=True))
        ordered = [results[at] for at in range(len(inputs))]
        return torch.cat(ordered), [len(rows) for rows in ordered]


# A stem maps inputs to hidden state 0, as (inputs, longest, width) and the real lengths.


def _padded(inputs: Sequence[Tensor]) -> States:
    lengths = [len(one) for one in inputs]
    return Packing(lengths, inputs[0].device).pad(torch.cat(list(inputs))), lengths


class _Stored(nn.Module):
    def forward(self, inputs: Sequence[Tensor]) -> States:
        return _padded(inputs)


class _Tokens(nn.Module):
    def __init__(self, *embeddings: nn.Module) -> None:
        super().__init__()
        self.embeddings = nn.Sequential(*embeddings)

    def forward(self, inputs: Sequence[Tensor]) -> States:
        ids, lengths = _padded(inputs)
        return self.embeddings(ids.long()), lengths


class _Patches(nn.Module):
    def __init__(self, embeddings: nn.Module, **options: bool) -> None:
        super().__init__()
        self.embeddings, self.options = embeddings, options

    def forward(self, images: Sequence[Tensor]) -> States:
        dtype = next(self.parameters()).dtype
        tokens = self.embeddings(torch.stack(list(images)).to(dtype), **self.options)
        return tokens, [tokens.shape[1]] * len(tokens)


class _Mels(nn.Module):
    """Whisper's convolutions on a clip's own length, from rows of two frames of log-mel values."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.conv1, self.conv2 = encoder.conv1, encoder.conv2
        self.positions = nn.Buffer(encoder.embed_positions.weight.detach())

    def forward(self, inputs: Sequence[Tensor]) -> States:
        # Zeros after a clip are the first convolution's own padding, and the second never reaches
        # past an even number of frames.
        mels = pad_sequence(list(inputs), batch_first=True).flatten(1, 2).mT
        hidden = F.gelu(self.conv2(F.gelu(self.conv1(mels.to(self.positions.dtype))))).mT
        return hidden + self.positions[: hidden.shape[1]], [len(one) for one in inputs]


class _Waves(nn.Module):
    """wav2vec2's convolutions, one clip at a time, since their normalisation spans time."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(*model.feature_extractor.conv_layers)
        self.projection = accelerate(model.feature_projection)
        self.positions = model.encoder.pos_conv_embed
        self.norm = nn.Identity() if model.config.do_stable_layer_norm else model.encoder.layer_norm

    def forward(self, waves: Sequence[Tensor]) -> States:
        dtype = next(self.parameters()).dtype
        frames = [self.convolutions(wave.to(dtype)[None, None])[0].T for wave in waves]
        lengths = [len(one) for one in frames]
        rows = self.projection(torch.cat(frames))
        rows = rows[0] if isinstance(rows, tuple) else rows
        return _padded(
            [self.norm(one + self.positions(one[None])[0]) for one in rows.split(lengths)]
        )


_Parts = tuple[nn.Module, Sequence[nn.Module], nn.Module | None]  # stem, layers, final norm


def _bert(model: Any) -> _Parts:
    return _Tokens(model.embeddings), model.encoder.layer, None


def _albert(model: Any) -> _Parts:
    groups, count = model.encoder.albert_layer_groups, model.config.num_hidden_layers
    shared = [groups[number * len(groups) // count] for number in range(count)]
    return _Tokens(model.embeddings, model.encoder.embedding_hidden_mapping_in), shared, None


def _whisper(model: Any) -> _Parts:
    return _Mels(model.encoder), model.encoder.layers, model.encoder.layer_norm


def _wav2vec2(model: Any) -> _Parts:
    return _Waves(model), model.encoder.layers, None


def _vision(model: Any, **options: bool) -> _Parts:
    layers = model.encoder.layer if hasattr(model, "encoder") else model.layers
    return _Patches(model.embeddings, **options), layers, None


_FAMILIES: dict[str, Callable[[Any], _Parts]] = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "camembert"], _bert),
    "albert": _albert,
    "whisper": _whisper,
    **dict.fromkeys(["wav2vec2", "hubert"], _wav2vec2),
    "dinov2": _vision,
    "vit": partial(_vision, interpolate_pos_encoding=True),
}
