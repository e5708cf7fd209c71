"""Calling an extractor as the engine does, and small models with random weights."""

import json

import torch
from safetensors.torch import save

from trimodal.features.extractors import EXTRACTORS
from trimodal.features.settings import Runtime


def build(name, device="cpu", batch_size=None, **settings):
    kind = EXTRACTORS[name]
    return kind(kind.settings_type(**settings), Runtime(device=device, batch_size=batch_size))


def extract(extractor, *clips, upstream=None):
    return extractor.encode([extractor.prepare(clip, upstream) for clip in clips])


def through_tail(tail, clips):
    """Pad clips' rows into one batch with an empty clip, and give each one's rows back."""
    values = [torch.from_numpy(rows.values) for rows in clips]
    padded = torch.nn.utils.rnn.pad_sequence([*values, values[0][:0]], batch_first=True)
    mask = torch.arange(padded.shape[1]) < torch.tensor([*map(len, clips), 0])[:, None]
    assert save(tail.state_dict())  # refuses tensors that are shared or scattered
    result = tail.eval()(padded, mask)
    assert result.shape == (*mask.shape, tail.width)
    assert not tail(padded[-1:], mask[-1:]).any()
    result.square().sum().backward()
    assert sum(p.grad is not None and bool(p.grad.any()) for p in tail.parameters()) > 1
    return [rows[: len(clip)].detach().numpy() for rows, clip in zip(result, clips, strict=False)]


def random_model(folder, kind, preprocessor=None, **config):
    """Save a small model of one of transformers' architectures, and give it."""
    from transformers import AutoConfig, AutoModel

    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes = {} if "depths" in config else sizes
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, **(sizes | config))).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor or {}))
    return model
