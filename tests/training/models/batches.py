"""Small random batches, and models that read them."""

import torch

from trimodal.training.models import MODELS
from trimodal.training.padded import Padded

WIDTHS = {"words": 7, "sound": 5, "faces": 6, "polarity": 3, "prosody": 4, "muscles": 2}
INPUTS = {"text": "words", "audio": "sound", "video": "faces"}
PHASES = {"text": "polarity", "audio": "prosody", "video": "muscles"}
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
