"""A run's folder: locked while the run is trained, and kept once it is finished."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
import torch
from filelock import FileLock, Timeout

from trimodal.features.errors import TrimodalError
from trimodal.features.files import PARTIAL, atomic, write_text
from trimodal.training.batches import Batches
from trimodal.training.dataset import FoldData
from trimodal.training.evaluation.decisions import Floats
from trimodal.training.evaluation.predictions import Answers, under
from trimodal.training.history import Epoch
from trimodal.training.inference import answers
from trimodal.training.layout import Layout
from trimodal.training.network import Blueprint
from trimodal.training.trainer import OnEpoch, Trained, Trainer, arithmetic

WEIGHTS = "weights.safetensors"
_ANSWERS = "answers.npz"
_RECORD = "run.json"  # written last
_CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class Run:
    """One model, fold and seed. The folder's name must stand for all that defines it."""

    blueprint: Blueprint
    data: FoldData
    seed: int
    folder: Path

    @property
    def finished(self) -> bool:
        """Whether `Finished.read` can read it."""
        return all((self.folder / name).exists() for name in (_RECORD, _ANSWERS, WEIGHTS))


@dataclass(frozen=True)
class Finished:
    """What a run leaves beside its weights."""

    answers: Mapping[str, Answers]  # by split
    thresholds: Floats
    history: Sequence[Epoch]
    layouts: Mapping[str, Layout]
    parameters: int
    device: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Open a finished run."""
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            with np.load(folder / _ANSWERS) as arrays:
                said = {each: Answers.from_arrays(under(each, arrays)) for each in record["splits"]}
            return cls(
                said,
                np.array(record["thresholds"]),
                [Epoch(**epoch) for epoch in record["history"]],
                {k: Layout(tuple(v["shape"]), v["dtype"]) for k, v in record["layouts"].items()},
                record["parameters"],
                record["device"],
            )
        except (ValueError, KeyError, EOFError, BadZipFile) as error:
            raise TrimodalError(
                f"the run in {folder} is damaged ({error}). Delete that folder to train it again."
            ) from None


class Runner:
    """Trains runs on one device, and keeps a fold's batches for as long as its seeds come."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self._trainer: Trainer | None = None
        self._test: Batches | None = None

    def attempt(self, run: Run, on_epoch: OnEpoch = lambda _: None) -> bool:
        """See a run to its end. False means that another process is at it."""
        run.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(run.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        try:
            if not run.finished:
                for leftover in run.folder.glob(f".*{PARTIAL}"):
                    leftover.unlink()
                self._train(run, on_epoch)
            (run.folder / _CHECKPOINT).unlink(missing_ok=True)
        finally:
            lock.release()
        return True

    def _train(self, run: Run, on_epoch: OnEpoch) -> None:
        trainer = self._trainer
        if not (trainer and trainer.data is run.data and trainer.blueprint is run.blueprint):
            trainer = self._trainer = self._test = None  # free the last fold's memory first
            trainer = Trainer(run.blueprint, run.data, self.device)
            # Now rather than after training, so that a bad test clip costs no time.
            self._test = Batches(
                run.data.test, run.blueprint.settings, trainer.device, trainer.train.layouts
            )
            self._trainer = trainer
        trained = trainer.fit(run.seed, run.folder / _CHECKPOINT, on_epoch)
        with arithmetic(run.blueprint):
            said = {
                split: answers(trained.network, batches, ablate=True)
                for split, batches in (("valid", trainer.valid), ("test", self._test))
                if batches and batches.ids
            }
        _write(run.folder, trained, said, trainer.device)


def _write(folder: Path, trained: Trained, said: dict[str, Answers], device: torch.device) -> None:
    trained.network.save(folder / WEIGHTS)
    arrays = {f"{split}/{k}": v for split, each in said.items() for k, v in each.arrays().items()}
    with atomic(folder / _ANSWERS) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    record = {
        "splits": list(said),
        "thresholds": trained.thresholds.tolist(),
        "history": [asdict(epoch) for epoch in trained.history],
        "layouts": {name: asdict(layout) for name, layout in trained.network.layouts.items()},
        "parameters": sum(parameter.numel() for parameter in trained.network.parameters()),
        "device": f"{hardware}, torch {torch.__version__}",
    }
    write_text(folder / _RECORD, json.dumps(record))
