"""The one path from features to outputs: for validation, saved predictions and `predict`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from trimodal.features.errors import TrimodalError
from trimodal.training.batches import Batch, Batches, Pieces
from trimodal.training.column import to_device
from trimodal.training.evaluation.predictions import Answers
from trimodal.training.fusion import Output
from trimodal.training.network import Network
from trimodal.training.padded import Padded

# Without gradients, this many training batches take less memory than one step.
_BATCHES_AT_ONCE = 3


@dataclass(frozen=True)
class Inferred:
    """Outputs for every clip, in the clips' order."""

    output: Output
    without: Mapping[str, Tensor]  # the logits when each modality is hidden


def infer(network: Network, batches: Batches, *, ablate: bool = False) -> Inferred:
    """Run in full precision, so that a clip gets the same answer on any device and in any batch."""
    network.eval()
    order = batches.by_length(_BATCHES_AT_ONCE * network.settings.train.batch_size)
    pieces = Pieces()
    parts: list[Inferred] = []
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        for batch in batches.load(order):
            parts += pieces.run(batch, lambda cut: [_answer(network, x, ablate) for _, x in cut])
    inferred = _joined(parts, to_device(np.concatenate(order).argsort(), batches.device))
    if not (finite := inferred.output.logits.isfinite().all(1)).all():
        clip = batches.ids[int(finite.int().argmin())]
        raise TrimodalError(
            f"the model's output for clip {clip} is not finite. If it is being trained, lower "
            "train.lr, and keep train.clip and the adapters' scale on."
        )
    return inferred


def answers(network: Network, batches: Batches, *, ablate: bool = False) -> Answers:
    """Probabilities or numbers for every clip."""
    inferred = infer(network, batches, ablate=ablate)
    values = network.objective.values
    explanations = inferred.output.explanations
    return Answers(
        values(inferred.output.logits),
        {name: each.double().cpu().numpy() for name, each in explanations.items()},
        {modality: values(logits) for modality, logits in inferred.without.items()},
    )


def _answer(network: Network, batch: Batch, ablate: bool) -> Inferred:
    features = network.adapt(batch)
    output = network.fusion(features)
    without: dict[str, Tensor] = {}
    if ablate:
        for modality, names in network.settings.modalities().items():
            hidden = {name: Padded(*map(torch.zeros_like, features[name])) for name in names}
            without[modality] = network.fusion(features | hidden).logits
    return Inferred(output, without)


def _joined(parts: Sequence[Inferred], order: Tensor) -> Inferred:
    def join(tensors: Iterable[Tensor]) -> Tensor:
        return torch.cat(list(tensors))[order]

    def by_name(named: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
        return {name: join(each[name] for each in named) for name in named[0]}

    outputs = [part.output for part in parts]
    auxiliary = tuple(
        (weight, join(output.auxiliary[number][1] for output in outputs))
        for number, (weight, _) in enumerate(outputs[0].auxiliary)
    )
    logits = join(output.logits for output in outputs)
    explanations = by_name([output.explanations for output in outputs])
    return Inferred(
        Output(logits, explanations, auxiliary), by_name([part.without for part in parts])
    )
