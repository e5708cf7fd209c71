"""vq-wav2vec and RoBERTa, read from fairseq's checkpoints without fairseq."""

import argparse
import ast
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.layers import framing_of
from trimodal.features.extractors.networks.pretrained import fill, load_checkpoint

_SPECIAL = ("<s>", "<pad>", "</s>", "<unk>")
_CONVOLUTIONS = [(512, 10, 5), (512, 8, 4), *[(512, 4, 2)] * 3, *[(512, 1, 1)] * 3]
# Training statistics in older checkpoints. They are read as bare attributes, and never run.
_METERS = [
    f"fairseq.{module}.{meter}Meter"
    for module in ("meters", "logging.meters")
    for meter in ("Average", "Time", "Stopwatch")
]
_RENAMED = {
    r"embed_tokens": "embeddings.word_embeddings",
    r"embed_positions": "embeddings.position_embeddings",
    r"emb_layer_norm|layernorm_embedding": "embeddings.LayerNorm",
    r"^layers": "encoder.layer",
    r"self_attn\.q_proj": "attention.self.query",
    r"self_attn\.k_proj": "attention.self.key",
    r"self_attn\.v_proj": "attention.self.value",
    r"self_attn\.out_proj": "attention.output.dense",
    r"self_attn_layer_norm": "attention.output.LayerNorm",
    r"fc1": "intermediate.dense",
    r"fc2": "output.dense",
    r"final_layer_norm": "output.LayerNorm",
}


class VqWav2vec(nn.Module):
    """The convolutions and the k-means quantiser of Baevski et al. (2020)."""

    def __init__(self, path: Path, hop: int, field: int) -> None:
        super().__init__()
        with _reading(path, "k-means vq-wav2vec") as (options, state):
            shapes = ast.literal_eval(options.get("conv_feature_layers", str(_CONVOLUTIONS)))
            if framing_of([s[1] for s in shapes], [s[2] for s in shapes]) != (hop, field):
                raise ValueError(f"its frames are not {field} samples, {hop} apart")
            activation = {"relu": nn.ReLU, "gelu": nn.GELU}[options.get("activation", "relu")]
            affine = not options.get("non_affine_group_norm")
            self.conv_layers, width = nn.ModuleList(), 1
            for wider, kernel, stride in shapes:
                convolution = nn.Conv1d(width, wider, kernel, stride, bias=False)
                norm = nn.GroupNorm(1, wider, affine=affine)
                self.conv_layers.append(
                    nn.Sequential(convolution, nn.Identity(), norm, activation())
                )
                width = wider
            codebook = state["vector_quantizer.embedding"].float()  # (codes, 1 or groups, width)
            groups = width // codebook.shape[2]
            self.codebook = nn.Buffer(codebook.expand(-1, groups, -1).transpose(0, 1).contiguous())
            self.projection = nn.Sequential(
                nn.Conv1d(width, width, 1, groups=groups, bias=False), nn.GroupNorm(groups, width)
            )
        fill(self.conv_layers, state, path, "feature_extractor.conv_layers.")
        fill(self.projection, state, path, "vector_quantizer.projection.")
        self.skips = bool(options.get("skip_connections_feat"))
        self.skip_scale = math.sqrt(options.get("residual_scale", 0.5))
        self.compresses = bool(options.get("log_compression", True))

    def forward(self, samples: Tensor) -> Tensor:
        """Map one clip to (frames, groups) of codes. Padding it would change them."""
        hidden = samples[None, None]
        for layer in self.conv_layers:
            before, hidden = hidden, layer(hidden)
            if self.skips and before.shape[1] == hidden.shape[1]:
                frames = hidden.shape[2]
                thinned = before[..., :: before.shape[2] // frames][..., :frames]
                hidden = (hidden + thinned) * self.skip_scale
        if self.compresses:
            hidden = (hidden.abs() + 1).log()
        groups = self.projection(hidden)[0].unflatten(0, (len(self.codebook), -1)).mT
        # In fp32, a product of matrices would settle near ties differently from fairseq.
        return torch.cdist(groups.double(), self.codebook.double()).argmin(2).T


def load_roberta(path: Path) -> Any:
    """Give a fairseq RoBERTa as transformers' `RobertaModel`."""
    from transformers import RobertaConfig, RobertaModel

    with _reading(path, "RoBERTa") as (options, state):
        renamed = dict(_as_transformers(state))
        words, width = renamed["embeddings.word_embeddings.weight"].shape
        renamed["embeddings.token_type_embeddings.weight"] = torch.zeros(1, width)
        config = RobertaConfig(
            vocab_size=words,
            hidden_size=width,
            num_hidden_layers=sum(key.endswith("intermediate.dense.bias") for key in renamed),
            num_attention_heads=options.get("encoder_attention_heads", 12),
            intermediate_size=len(renamed["encoder.layer.0.intermediate.dense.bias"]),
            hidden_act={"gelu": "gelu", "relu": "relu"}[options.get("activation_fn", "gelu")],
            max_position_embeddings=len(renamed["embeddings.position_embeddings.weight"]),
            type_vocab_size=1,
            layer_norm_eps=1e-5,
        )
        if "layer_norm.weight" in renamed:
            raise ValueError("it normalises before each layer")
    model = RobertaModel(config, add_pooling_layer=False)
    fill(model, renamed, path)
    return model.eval()


def read_dictionary(path: Path) -> dict[str, int]:
    """The ids of a fairseq `dict.txt`: four special tokens, then the file's own in order."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    tokens = [*_SPECIAL, *(line.split()[0] for line in lines if line.strip())]
    return {token: number for number, token in enumerate(tokens)}


def _as_transformers(state: Mapping[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    for key, value in state.items():
        # Older checkpoints say `decoder` for `encoder`, and join the query, key and value.
        _, found, name = key.partition("coder.sentence_encoder.")
        parts = {name: value} if found else {}
        if ".in_proj_" in name:
            thirds = zip("qkv", value.chunk(3), strict=True)
            parts = {name.replace("in_proj_", f"{part}_proj."): third for part, third in thirds}
        for name, part in parts.items():
            for old, new in _RENAMED.items():
                name = re.sub(old, new, name)
            yield name, part


@contextmanager
def _reading(path: Path, what: str) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """Give a checkpoint's settings and weights, and name the file if the block cannot use them."""
    checkpoint = load_checkpoint(path, inert=_METERS)
    try:
        options = checkpoint.get("args") or checkpoint["cfg"]["model"]
        options = vars(options) if isinstance(options, argparse.Namespace) else options
        yield options, checkpoint["model"]
    except (KeyError, TypeError, ValueError, AttributeError, SyntaxError) as error:
        raise TrimodalError(f"{path} is not fairseq's {what}: {error!r}") from error
