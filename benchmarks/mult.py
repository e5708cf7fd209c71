"""MulT's training against that of MMSA 2.2.1, and the pool of runs against runs in turn.

MMSA is no dependency. Put it anywhere, and name that folder in TRIMODAL_MMSA:

    pip install --no-deps --target /tmp/mmsa MMSA==2.2.1
"""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.case import Case, race
from trimodal.features.clip import Rows
from trimodal.features.hardware import cores
from trimodal.features.settings import Runtime
from trimodal.training.batches import Batches
from trimodal.training.dataset import Clips, Dataset, Fold
from trimodal.training.models.mult import Mult, MultSettings
from trimodal.training.models.transformer import Encoder
from trimodal.training.network import Blueprint
from trimodal.training.padded import Padded
from trimodal.training.pool import train_runs
from trimodal.training.runs import Run
from trimodal.training.settings import TrainSettings
from trimodal.training.task import Task

# MOSI as MMSA ships it. Its clips' lengths are about log-normal, with this deviation of the log.
WIDTHS = {"text": 768, "audio": 5, "video": 20}
PADDED = {"text": 50, "audio": 375, "video": 500}
MEAN = {"text": 14, "audio": 54, "video": 64}
SPREAD = 0.66
CLIPS = 1284
BATCH = 16
SETTINGS = MultSettings(inputs={m: m for m in WIDTHS}, future_mask=True)
LETTERS = {"text": "l", "audio": "a", "video": "v"}

Batch = dict[str, Padded]


def corpus(clips: int, full: bool = False) -> Dataset:
    """Random values at MOSI's spread of lengths, or all at full length."""
    random = np.random.default_rng(0)
    stretch = random.lognormal(-(SPREAD**2) / 2, SPREAD, clips)
    features = {}
    for name, width in WIDTHS.items():
        lengths = np.clip((stretch * MEAN[name]).round(), PADDED[name] if full else 1, PADDED[name])
        features[name] = [
            Rows(random.standard_normal((n, width), np.float32), np.zeros((n, 2), np.float32))
            for n in lengths.astype(int)
        ]
    ids, blank = [str(clip) for clip in range(clips)], [""] * clips
    labels = random.uniform(-3, 3, (clips, 1))
    return Dataset(Task("sentiment", ("y",)), ids, labels, features, blank, blank, [None] * clips)


def epoch(clips: Clips, device: str) -> list[Batch]:
    """The batches that our trainer would draw."""
    batches = Batches(clips, SETTINGS, torch.device(device))
    order = batches.shuffled(np.arange(len(clips.ids)), BATCH, np.random.default_rng(0))
    return list(batches.load(order))


def mmsa_model() -> nn.Module:
    """MMSA's MulT with our sizes and dropout. Only the model is imported, not the toolkit."""
    root = Path(os.environ.get("TRIMODAL_MMSA", "")) / "MMSA"
    if not root.is_dir():
        raise SystemExit(__doc__)
    for name in ("MMSA", "MMSA.models", "MMSA.models.singleTask", "MMSA.models.subNets"):
        package = sys.modules[name] = ModuleType(name)
        package.__path__ = [str(root.joinpath(*name.split(".")[1:]))]
        package.BertTextEncoder = None
    s = SETTINGS
    arguments = SimpleNamespace(
        use_bert=False,
        train_mode="regression",
        feature_dims=tuple(WIDTHS.values()),
        dst_feature_dim_nheads=(s.width, s.heads),
        nlevels=s.layers,
        attn_mask=s.future_mask,
        **{f"conv1d_kernel_size_{x}": getattr(s, f"{m}_kernel") for m, x in LETTERS.items()},
        **dict.fromkeys(("attn_dropout", "attn_dropout_a", "attn_dropout_v"), s.attention_dropout),
        **dict.fromkeys(("relu_dropout", "res_dropout", "embed_dropout"), s.dropout),
        text_dropout=s.text_dropout,
        output_dropout=s.output_dropout,
    )
    return import_module("MMSA.models.singleTask.MULT").MULT(arguments)


def check_same_function() -> None:
    """With our weights, MMSA's model must give our outputs on clips that have no padding."""
    ours, theirs = Mult(SETTINGS, WIDTHS, 1).eval(), mmsa_model().eval()
    pairs = [(theirs.proj1, ours.residual[0]), (theirs.proj2, ours.residual[3])]
    pairs += [(theirs.out_layer, ours.out)]
    for target, letter in LETTERS.items():
        pairs += [(getattr(theirs, f"proj_{letter}"), ours.convolutions[target])]
        _copy(ours.self_attention[target], getattr(theirs, f"trans_{letter}_mem"))
        for source in ours.sources[target]:
            encoder = getattr(theirs, f"trans_{letter}_with_{LETTERS[source]}")
            _copy(ours.cross_modal[f"{source}_to_{target}"], encoder)
    for copy, original in pairs:
        copy.load_state_dict(original.state_dict())
    values = {name: torch.randn(2, MEAN[name], width) for name, width in WIDTHS.items()}
    batch = {name: Padded(x, x[..., 0].isfinite(), x[..., :2]) for name, x in values.items()}
    # Our convolutions pad their input, and theirs do not.
    edges = [getattr(SETTINGS, f"{name}_kernel") // 2 for name in values]
    inputs = [F.pad(x, (0, 0, edge, edge)) for x, edge in zip(values.values(), edges, strict=True)]
    torch.testing.assert_close(ours(batch).logits, theirs(*inputs)["M"], atol=1e-4, rtol=1e-4)


def _copy(ours: Encoder, theirs: nn.Module) -> None:
    # MMSA leaves MulT's positions switched off. They are on for this check, and off in the race.
    positions = import_module("MMSA.models.subNets.transformers_encoder.position_embedding")
    theirs.embed_positions = positions.SinusoidalPositionalEmbedding(theirs.embed_dim)
    for own, other in zip(ours.layers, theirs.layers, strict=True):
        joined = torch.cat([own.query.weight, own.key_value.weight])
        other.self_attn.in_proj_weight.data = joined  # biases and norms start equal
        other.self_attn.out_proj.weight = own.out.weight
        other.fc1.weight, other.fc2.weight = own.feed_forward[1].weight, own.feed_forward[4].weight


def training(model: nn.Module, answer: Callable, batches: list, device: str) -> Callable[[], float]:
    """A pass over `batches` with L1 loss, clipping and fused Adam, warmed up on the first."""
    optimizer = torch.optim.Adam(model.to(device).train().parameters(), fused=True)

    def run(chosen: list = batches) -> float:
        for batch in chosen:
            optimizer.zero_grad()
            # Mixed precision on a GPU, as in our trainer, and for both sides.
            with torch.autocast("cuda", torch.bfloat16, enabled=device != "cpu"):
                loss = answer(batch).abs().mean()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.8, foreach=True)
            optimizer.step()
        return loss.item()  # waits for a GPU

    run(batches[:1])
    return run


def against_mmsa(case: str, ours: list[Batch], theirs: list[list[Tensor]], device: str) -> Case:
    """Seconds for an epoch. A side whose steps all have one shape runs a few, and is scaled up."""
    own, other = Mult(SETTINGS, WIDTHS, 1), mmsa_model()
    timed = race(
        case,
        training(own, lambda batch: own(batch).logits, ours, device),
        training(other, lambda batch: other(*batch)["M"], theirs, device),
        rounds=3 if len(ours) == 1 or device != "cpu" else 1,  # a whole epoch is long on a CPU
    )
    steps = -(-CLIPS // BATCH)
    return Case(case, timed.ours * steps / len(ours), timed.baseline * steps / len(theirs))


def seeds(device: str) -> Case:
    """Ten short runs in the pool, and one after the other with every core."""
    data = corpus(160).fold(0, Fold(np.arange(128), np.arange(128, 144), np.arange(144, 160)))

    def train(threads: int | None, workers: int | None) -> None:
        settings = replace(SETTINGS, train=TrainSettings(batch_size=16, epochs=3, threads=threads))
        blueprint = Blueprint(Mult, settings, Task("sentiment", ("y",)))
        with tempfile.TemporaryDirectory() as folder:
            runs = [Run(blueprint, data, seed, Path(folder, str(seed))) for seed in range(10)]
            train_runs(runs, Runtime(device=device, workers=workers))

    return race("seeds", lambda: train(None, None), lambda: train(cores(), 1), rounds=1)


def run(device: str) -> list[Case]:
    """Every case. In `mosi-unpadded` MMSA gets our batches, so it pads no more than we do."""
    torch.manual_seed(0)
    check_same_function()
    real = epoch(corpus(CLIPS).clips(np.arange(CLIPS)), device)
    few = BATCH * (1 if device == "cpu" else 20)
    full = epoch(corpus(few, full=True).clips(np.arange(few)), device)
    # Its time does not depend on the values, so padded clips cost it what full ones do.
    padded, unpadded = ([[b[name].values for name in WIDTHS] for b in x] for x in (full, real))
    mosi = against_mmsa("mosi-unpadded", real, unpadded, device)
    whole = against_mmsa("full", full, padded, device)
    return [Case("mosi", mosi.ours, whole.baseline), whole, mosi, seeds(device)]
