"""Adam, the fusion's own optimisers and the schedule, stepped as one."""

import math
from typing import Any

import torch
from torch import Tensor

from trimodal.training.network import Network


class Optimizer:
    """Nothing in a step waits for the device."""

    def __init__(self, network: Network, steps_per_epoch: int) -> None:
        self.settings = network.settings.train
        self.steps_per_epoch = steps_per_epoch
        self.steps = 0
        special = network.fusion.optimizers()
        taken = {each for other in special for g in other.param_groups for each in g["params"]}
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        self.plain = [each for each in self.parameters if each not in taken]
        self.optimizers = [self._adam(network), *special]
        self.groups = [group for each in self.optimizers for group in each.param_groups]
        self.rates = [group["lr"] for group in self.groups]

    def _adam(self, network: Network) -> torch.optim.Optimizer:
        tail_rates = {
            parameter: adapter.settings.tail_lr
            for adapter in network.adapter.values()
            if adapter.tail is not None
            for parameter in adapter.tail.parameters()
        }
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for parameter in self.plain:
            decay = self.settings.weight_decay if parameter.ndim > 1 else 0.0
            rate = tail_rates.get(parameter, self.settings.lr)
            groups.setdefault((rate, decay), []).append(parameter)
        return torch.optim.AdamW(
            [
                {"params": members, "lr": rate, "weight_decay": decay}
                for (rate, decay), members in groups.items()
            ],
            fused=all(each.is_floating_point() for each in self.plain),
        )

    def zero_grad(self) -> None:
        """Forget the gradients."""
        for parameter in self.parameters:
            parameter.grad = None

    def step(self, plateaus: int) -> None:
        """Apply the gradients, at the rate for this step and for the plateaus met so far."""
        if self.settings.clip:
            torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.clip, foreach=True)
        factor = self.rate_factor(plateaus)
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = rate * factor
        for optimizer in self.optimizers:
            optimizer.step()
        self.steps += 1

    def rate_factor(self, plateaus: int) -> float:
        """What the schedule makes of the learning rates at the coming step."""
        warmup = self.settings.warmup * self.steps_per_epoch
        if self.steps + 1 < warmup:
            return (self.steps + 1) / warmup
        if self.settings.schedule == "cosine":
            total = self.settings.epochs * self.steps_per_epoch
            return (
                1 + math.cos(math.pi * max(self.steps - warmup, 0) / max(total - warmup, 1))
            ) / 2
        return 0.1**plateaus if self.settings.schedule == "plateau" else 1.0

    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        states = [each.state_dict() for each in self.optimizers]
        return {"steps": self.steps, "optimizers": states}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from `state_dict`."""
        self.steps = state["steps"]
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self.groups = [group for each in self.optimizers for group in each.param_groups]
