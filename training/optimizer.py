"""Adam, the fusion's own optimisers, the schedule and the weights' average, stepped as one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from trimodal.training.network import Network


class Optimizer:
    """Nothing in a step waits for the device."""

    def __init__(self, network: Network, steps_per_epoch: int) -> None:
        self.settings = settings = network.settings.train
        self.steps_per_epoch = steps_per_epoch
        self.steps = 0
        special = network.fusion.optimizers()
        taken = {each for other in special for g in other.param_groups for each in g["params"]}
        self.parameters = [each for each in network.parameters() if each.requires_grad]
        self.plain = [each for each in self.parameters if each not in taken]
        self.optimizers = [self._adam(network), *special]
        self.groups = [group for each in self.optimizers for group in each.param_groups]
        self.rates = [group["lr"] for group in self.groups]
        averaged = self.plain if settings.weight_averaging else []
        self.average = [each.detach().clone() for each in averaged]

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
        if self.average:
            # A plain mean at first, so that the random start does not linger in it.
            horizon = max(self.settings.weight_averaging * self.steps_per_epoch, 1)
            with torch.no_grad():
                torch._foreach_lerp_(self.average, [*self.plain], 1 / min(self.steps, horizon))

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

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Put the averaged weights in the network for a while, if there are any."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        with torch.no_grad():
            for parameter, average in zip(self.plain, self.average, strict=False):
                current = parameter.clone()
                parameter.copy_(average)
                average.copy_(current)

    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        states = [each.state_dict() for each in self.optimizers]
        return {"steps": self.steps, "optimizers": states, "average": self.average}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from `state_dict`."""
        self.steps = state["steps"]
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self.groups = [group for each in self.optimizers for group in each.param_groups]
        for average, saved in zip(self.average, state["average"], strict=True):
            average.copy_(saved)
