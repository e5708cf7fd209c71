"""What the benchmarks of encoders share: their models, and the race between two precisions."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.case import Case, race
from trimodal.features.clip import Rows
from trimodal.features.extractor import AnyExtractor
from trimodal.features.extractors import EXTRACTORS
from trimodal.features.settings import Runtime

CORPORA = Path(__file__).parents[2] / "shared" / "corpora"
MODELS = {
    "text": "FacebookAI/roberta-large",
    "speech": "openai/whisper-small",
    "vgg": "timm/vgg16.tv_in1k",
}
WORDS = ["a", "and", "bad", "but", "film", "good", "it", "not", "so", "the", "very", "was"]


def build(name: str, device: str, **settings: Any) -> AnyExtractor:
    """An extractor by its registry name."""
    kind = EXTRACTORS[name]
    return kind(kind.settings_type(**settings), Runtime(device=device))


@contextmanager
def model_for(name: str) -> Iterator[str]:
    """The real model where it is on disk, or else a folder with random weights of its shape."""
    if build(name, "cpu", model=MODELS[name]).weights()["model"].on_disk():
        yield MODELS[name]
        return
    print(f"{MODELS[name]} is not on disk: using random weights of its shape", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        {"text": _roberta, "speech": _whisper, "vgg": _vgg}[name](Path(folder))
        yield folder


def fast(name: str, device: str, prepared: Sequence[Any], **settings: Any) -> Case:
    """Race bf16 against fp32 from prepared clips to rows in memory, and check that they agree."""
    ours, exact = (build(name, device, precision=p, **settings) for p in ("bf16", "fp32"))
    cosine = centred_cosine(ours.encode(prepared), exact.encode(prepared))
    where = "the CPU" if device == "cpu" else torch.cuda.get_device_name(device)
    print(f"{name}: centred cosine of bf16 with fp32 on {where}: {cosine:.4f}", file=sys.stderr)
    if settings["model"] == MODELS[name] and cosine < 0.99:
        raise SystemExit("bf16 does not compute the same thing")
    rounds = 3 if device == "cpu" else 9
    return race("fast", lambda: ours.encode(prepared), lambda: exact.encode(prepared), rounds)


def centred_cosine(ours: Sequence[Rows], exact: Sequence[Rows]) -> float:
    """The mean cosine of rows after taking away what all share, which would flatter it."""
    a, b = (torch.from_numpy(np.concatenate([r.values for r in side])) for side in (ours, exact))
    return float(torch.cosine_similarity(a - b.mean(0), b - b.mean(0), dim=-1).mean())


def _roberta(folder: Path) -> None:
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    config = RobertaConfig(
        hidden_size=1024,
        num_hidden_layers=24,
        num_attention_heads=16,
        intermediate_size=4096,
        max_position_embeddings=514,
    )
    RobertaModel(config).save_pretrained(folder)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *WORDS]
    tokenizer = Tokenizer(models.WordLevel({t: n for n, t in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


def _whisper(folder: Path) -> None:
    from transformers import WhisperConfig, WhisperModel

    config = WhisperConfig(
        d_model=768,
        encoder_layers=12,
        encoder_attention_heads=12,
        encoder_ffn_dim=3072,
        decoder_layers=1,
    )
    WhisperModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({}))


def _vgg(folder: Path) -> None:
    from safetensors.torch import save_file

    places = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    widths = (3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6)
    state = {}
    for n, inner, outer in zip(places, widths, widths[1:], strict=False):
        state[f"features.{n}.weight"] = torch.randn(outer, inner, 3, 3) / (4.5 * inner) ** 0.5
        state[f"features.{n}.bias"] = torch.zeros(outer)
    save_file(state, folder / "model.safetensors")
