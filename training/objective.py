"""What a fusion's outputs mean for a task: their loss, and the values that they stand for."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from trimodal.training.evaluation.decisions import prior, targets
from trimodal.training.settings import TrainSettings
from trimodal.training.task import Task

_NUMERIC_LOSSES = {"l1": F.l1_loss, "l2": F.mse_loss}
_MARGIN = 8.0  # how far the squared loss wants the right logit above the others


class Objective(nn.Module):
    """Numeric targets are learned standardised, so that no setting depends on their unit."""

    offset: Tensor
    scale: Tensor
    weights: Tensor
    temperature: Tensor

    def __init__(self, task: Task, settings: TrainSettings) -> None:
        super().__init__()
        self.task = task
        self.settings = settings
        self.register_buffer("offset", torch.zeros(len(task.outputs)))
        self.register_buffer("scale", torch.ones(len(task.outputs)))
        self.register_buffer("weights", torch.ones(len(task.outputs)))
        self.register_buffer("temperature", torch.ones(()))

    def fit(self, labels: NDArray[np.float64]) -> None:
        """Take the targets' scale, or the classes' weights, from the training labels."""
        mean = prior(self.task, labels)[self.task.outputs]
        if self.task.numeric:
            deviation = np.sqrt(prior(self.task, (labels - mean) ** 2))
            self.offset.copy_(torch.from_numpy(mean))
            self.scale.copy_(torch.from_numpy(np.where(deviation > 1e-12, deviation, 1)))
        elif self.settings.class_weights:
            seen = (mean > 0) & (mean < 1)
            share = 1 - mean if self.task.kind == "multilabel" else 1 / max(seen.sum(), 1)
            weights = np.divide(share, mean, out=np.ones_like(mean), where=seen)
            self.weights.copy_(torch.from_numpy(weights))

    def targets(self, labels: NDArray[np.float64]) -> Tensor:
        """Labels as `loss` takes them: (clips, outputs), and NaN where there is none."""
        wanted = torch.from_numpy(targets(self.task, labels)[:, self.task.outputs])
        wanted = wanted.to(self.offset.device)
        return ((wanted - self.offset) / self.scale).float()

    def loss(self, logits: Tensor, wanted: Tensor) -> Tensor:
        """The loss of each clip. An output without a label adds nothing."""
        known = ~wanted.isnan()
        logits, wanted = logits.float(), wanted.nan_to_num()
        smoothing = self.settings.label_smoothing
        if self.task.kind == "multiclass":
            if self.settings.class_loss == "squared":
                losses = (logits - _MARGIN * (wanted - 1 / wanted.shape[1])).square().mean(1)
            else:
                losses = F.cross_entropy(
                    logits, wanted, reduction="none", label_smoothing=smoothing
                )
            return losses * (wanted * self.weights).sum(1)
        if self.task.kind == "multilabel":
            wanted = wanted * (1 - smoothing) + smoothing / 2
            losses = F.binary_cross_entropy_with_logits(
                logits, wanted, pos_weight=self.weights, reduction="none"
            )
        else:
            losses = _NUMERIC_LOSSES[self.settings.loss](logits, wanted, reduction="none")
        return (losses * known).mean(1)

    def values(self, logits: Tensor) -> NDArray[np.float64]:
        """Probabilities, or numbers in the labels' unit."""
        logits = logits.double()
        if self.task.numeric:
            logits = logits * self.scale + self.offset
        elif self.task.kind == "multiclass":
            logits = (logits / self.temperature).softmax(1)
        else:
            logits = logits.sigmoid()
        values = np.zeros((len(logits), len(self.task.names)))
        values[:, self.task.outputs] = logits.cpu().numpy()
        return values

    def calibrate(self, logits: Tensor, wanted: Tensor) -> None:
        """Choose the temperature under which the validation labels are likeliest."""
        known = ~wanted.isnan().any(1)
        logits, wanted = logits[known], wanted[known]
        # As in Platt scaling, n labels prove no more than (n + 1) / (n + 2). Without this, a
        # validation split with no error would drive the temperature to zero.
        doubt = 1 / (len(wanted) + 2)
        tried = torch.logspace(-1, 1, 81, device=logits.device)
        losses = [F.cross_entropy(logits / each, wanted, label_smoothing=doubt) for each in tried]
        self.temperature.copy_(tried[torch.stack(losses).argmin()])
