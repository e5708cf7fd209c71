"""Small random batches, models that read them, and a bare training loop."""

import torch
from torch.nn import functional as F

from trimodal.training.models import MODELS
from trimodal.training.padded import Padded

WIDTHS = {"words": 7, "sound": 5, "faces": 6, "polarity": 3, "prosody": 4, "muscles": 2}
INPUTS = {"text": "words", "audio": "sound", "video": "faces"}
PHASES = {"text": "polarity", "audio": "prosody", "video": "muscles"}
ORDERS = ("t-v-a", "t-a-v", "v-a-t", "v-t-a", "a-t-v", "a-v-t")
LABELS = torch.tensor([0, 1, 2, 0])
# Four clips: a full one, a short one, one that lacks some features and one that lacks all.
LENGTHS = {
    "words": (5, 2, 0, 0),
    "sound": (3, 6, 1, 0),
    "faces": (4, 1, 3, 0),
    "polarity": (3, 2, 2, 0),
    "prosody": (9, 11, 0, 0),
    "muscles": (4, 3, 5, 0),
}


def padded(lengths, width, dtype=torch.float64):
    """Random rows that divide each clip's one second evenly."""
    counts = torch.tensor(lengths)[:, None]
    places = torch.arange(max(1, *lengths))
    mask = places < counts
    spans = torch.stack([places / counts.clamp(min=1), (places + 1) / counts.clamp(min=1)], dim=2)
    values = torch.randn(*mask.shape, width, dtype=dtype)
    return Padded(values * mask[..., None], mask, spans * mask[..., None])


def batch(lengths=LENGTHS, dtype=torch.float64, seed=0):
    torch.manual_seed(seed)
    return {name: padded(counts, WIDTHS[name], dtype) for name, counts in lengths.items()}


def alone(features, clip):
    """One clip of a batch, without the padding that the others caused."""
    return {
        name: Padded(*(x[clip : clip + 1, : max(1, int(rows.mask[clip].sum()))] for x in rows))
        for name, rows in features.items()
    }


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


SMALL = {
    "qap": {"phases": PHASES, "width": 8, "heads": 2},
    "mult": {"width": 8, "heads": 2, "layers": 1},
    "late": {"width": 8, "heads": 2},
    "gated": {"width": 8},
    "probe": {},
}


def build(name, dtype=torch.float64, seed=0, **settings):
    """A small model with three outputs, in evaluation mode."""
    torch.manual_seed(seed)
    kind = MODELS[name]
    settings = kind.settings_type(**{"inputs": INPUTS, **SMALL[name], **settings})
    return kind(settings, WIDTHS, 3).to(dtype).eval()


def loss_of(output, labels=LABELS):
    answers = [(1.0, output.logits), *output.auxiliary]
    return sum(w * F.cross_entropy(answer, labels, reduction="sum") for w, answer in answers)


def optimizers_of(model, rate=0.01):
    own = model.optimizers()
    taken = {id(p) for optimizer in own for p in optimizer.param_groups[0]["params"]}
    return [*own, torch.optim.Adam([p for p in model.parameters() if id(p) not in taken], rate)]


def train(model, features, steps):
    optimizers = optimizers_of(model)
    for _ in range(steps):
        model.zero_grad()
        loss_of(model.train()(features)).backward()
        for optimizer in optimizers:
            optimizer.step()
    return model.eval()


def gradients(model):
    found = [torch.zeros_like(p) if p.grad is None else p.grad for p in model.parameters()]
    model.zero_grad()
    return torch.cat([gradient.flatten() for gradient in found])
