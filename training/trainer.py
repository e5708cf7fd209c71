"""The one trainer, for every model and task."""

import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trimodal.features.errors import TrimodalError
from trimodal.features.files import atomic
from trimodal.features.hardware import cores
from trimodal.training.batches import Batch, Batches, Pieces
from trimodal.training.column import to_device
from trimodal.training.dataset import FoldData
from trimodal.training.evaluation.decisions import decide, fit_thresholds, labelled
from trimodal.training.evaluation.metrics import merit, score
from trimodal.training.history import Epoch, best_epoch, plateaus
from trimodal.training.inference import infer
from trimodal.training.network import Blueprint, Network
from trimodal.training.optimizer import Optimizer

# An epoch that ends sooner than this after a checkpoint is quicker to repeat than to save.
CHECKPOINT_SECONDS = 1.0

OnEpoch = Callable[[Sequence[Epoch]], None]


def run_threads(blueprint: Blueprint) -> int:
    """The CPU threads of one run. They never depend on how many other runs there are."""
    return blueprint.settings.train.threads or (cores() if blueprint.tails else 1)


@contextmanager
def arithmetic(blueprint: Blueprint) -> Iterator[None]:
    """Fix what decides a run's rounding, and flush the denormals that slow a CPU to a crawl."""
    threads = torch.get_num_threads()
    torch.set_num_threads(run_threads(blueprint))
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@dataclass(frozen=True)
class Trained:
    """A network with the weights of its best epoch."""

    network: Network
    history: Sequence[Epoch]
    thresholds: NDArray[np.float64]


class Trainer:
    """Prepares one fold's training and validation clips once, for any number of seeds."""

    def __init__(self, blueprint: Blueprint, data: FoldData, device: str = "cpu") -> None:
        for split, labels in (("training", data.train_labels), ("validation", data.valid_labels)):
            if not labelled(labels).any():
                raise TrimodalError(
                    f"fold {data.number} has no labelled {split} clip. Label some, or change split."
                )
        self.blueprint = blueprint
        self.data = data
        self.device = torch.device(device)
        self.train = Batches(data.train, blueprint.settings, self.device)
        self.valid = Batches(data.valid, blueprint.settings, self.device, self.train.layouts)

    def fit(
        self, seed: int, checkpoint: Path | None = None, on_epoch: OnEpoch = lambda _: None
    ) -> Trained:
        """Train one run, going on from `checkpoint` if it is there."""
        with arithmetic(self.blueprint):
            run = _Run(self, seed)
            if checkpoint:
                run.resume(checkpoint)
            saved = time.monotonic()
            while not run.over():
                run.epoch()
                if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    run.save(checkpoint)
                    saved = time.monotonic()
                on_epoch(run.history)
            return run.finish()


class _Run:
    """A run under way. Each epoch seeds its own randomness, so a checkpoint needs none of it."""

    def __init__(self, trainer: Trainer, seed: int) -> None:
        self.trainer = trainer
        self.seed = seed
        self.task = trainer.blueprint.task
        self.settings = trainer.blueprint.settings.train
        self.history: list[Epoch] = []
        self.best: dict[str, Tensor] = {}
        self.pieces = Pieces()
        self.network = network = Network(trainer.blueprint, trainer.train.layouts, seed)
        for name, column in trainer.train.columns.items():
            network.adapter[name].fit(column.moments)
        network.objective.fit(trainer.data.train_labels)
        network.to(trainer.device)
        self.wanted = network.objective.targets(trainer.data.train_labels)
        self.valid_wanted = network.objective.targets(trainer.data.valid_labels)
        self.clips = np.flatnonzero(labelled(trainer.data.train_labels))
        self.optimizer = Optimizer(network, math.ceil(len(self.clips) / self.settings.batch_size))
        self.mixed = (
            self.settings.mixed_precision
            and trainer.device.type == "cuda"
            and torch.cuda.get_device_capability(trainer.device)[0] >= 8
        )

    def over(self) -> bool:
        done = len(self.history)
        waited = done - 1 - best_epoch(self.history) if done else 0
        return done >= self.settings.epochs or waited >= (self.settings.patience or math.inf)

    def epoch(self) -> None:
        train_loss = self._train()
        if not math.isfinite(train_loss):
            raise TrimodalError(
                f"the loss is {train_loss} in epoch {len(self.history) + 1} of seed {self.seed}. "
                "Lower train.lr, and keep train.clip and the adapters' scale on."
            )
        self.history.append(Epoch(train_loss, *self._validate()))
        if best_epoch(self.history) == len(self.history) - 1:
            self.best = {name: each.clone() for name, each in self.network.state_dict().items()}

    def _train(self) -> float:
        trainer = self.trainer
        random = np.random.default_rng([self.seed, trainer.data.number, len(self.history)])
        torch.manual_seed(int(random.integers(2**63)))
        order = trainer.train.shuffled(self.clips, self.settings.batch_size, random)
        wanted = self.wanted[to_device(np.concatenate(order), trainer.device)]
        met = plateaus(self.history, self.settings.plateau)
        self.network.train()
        total = torch.zeros((), device=trainer.device)
        sizes = [len(chosen) for chosen in order]
        for batch, batch_wanted in zip(trainer.train.load(order), wanted.split(sizes), strict=True):
            total += self._backward(batch, batch_wanted)
            self.optimizer.step(met)
        return total.item() / len(self.clips)

    def _backward(self, batch: Batch, wanted: Tensor) -> Tensor:
        """Leave the gradients of the batch's mean loss, and return its summed loss."""

        def work(pieces: list[tuple[slice, Batch]]) -> Tensor:
            self.optimizer.zero_grad()
            total = wanted.new_zeros(())
            for at, piece in pieces:
                with torch.autocast(wanted.device.type, torch.bfloat16, enabled=self.mixed):
                    output = self.network(piece)
                loss = main = self.network.objective.loss(output.logits, wanted[at]).sum()
                for weight, logits in output.auxiliary:
                    loss = loss + weight * self.network.objective.loss(logits, wanted[at]).sum()
                (loss / len(wanted)).backward()
                total += main.detach()
            return total

        return self.pieces.run(batch, work)

    def _validate(self) -> tuple[float, float | None]:
        labels = self.trainer.data.valid_labels
        objective = self.network.objective
        clips = int(labelled(labels).sum())

        def mean_loss(logits: Tensor) -> Tensor:
            return objective.loss(logits, self.valid_wanted).sum() / clips

        output = infer(self.network, self.trainer.valid).output
        logits = self.network.fusion.calibrate(output, mean_loss).logits.detach()
        loss = mean_loss(logits).item()
        if self.settings.select == "loss":
            return loss, -loss
        metric = self.task.metrics[0] if self.settings.select == "auto" else self.settings.select
        values = objective.values(logits)
        decisions = decide(self.task, values, fit_thresholds(self.task, labels, values))
        found = merit(metric, score(self.task, labels, decisions, values)[metric])
        return loss, found if math.isfinite(found) else None

    def finish(self) -> Trained:
        network = self.network
        self.optimizer.zero_grad()
        network.load_state_dict(self.best)
        logits = infer(network, self.trainer.valid).output.logits
        if self.task.kind == "multiclass":
            network.objective.calibrate(logits, self.valid_wanted)
        values = network.objective.values(logits)
        thresholds = fit_thresholds(self.task, self.trainer.data.valid_labels, values)
        return Trained(network, self.history, thresholds)

    def save(self, path: Path) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "best": self.best,
            "history": [astuple(epoch) for epoch in self.history],
        }
        with atomic(path) as scratch, scratch.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # behind which torch hides a full disk
                raise error.__context__ or error from None

    def resume(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return  # missing or damaged: starting over ends with the same result
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.best = state["best"]
        self.history = [Epoch(*epoch) for epoch in state["history"]]
