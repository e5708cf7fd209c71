"""A training step of QAP at the paper's sizes, against its dense equations."""

import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.case import Case, race
from tests.training.models.batches import INPUTS, PHASES, optimizers_of, padded
from tests.training.models.dense_qap import dense_qap
from trimodal.training.models.qap.model import Qap
from trimodal.training.models.qap.settings import QapSettings
from trimodal.training.padded import Padded

SIZE = 100  # length and width
WIDTHS = {"words": 768, "sound": 512, "faces": 512, "polarity": 3, "prosody": 25, "muscles": 35}
MEMORY_CAP = 12 << 30


class Step:
    """Forward, backward and both optimisers. The sides differ only in how states are computed."""

    def __init__(self, dense: bool, layers: int, device: str, length: int = SIZE) -> None:
        torch.manual_seed(0)
        # The paper's batch is 16, at which the dense equations need about 10 GB per layer.
        clips = 8 // layers if device == "cpu" else 16
        settings = QapSettings(inputs=INPUTS, phases=PHASES, width=SIZE, layers=layers, dropout=0)
        self.dense = dense
        self.model = Qap(settings, WIDTHS, 6).to(device)
        self.optimizers = optimizers_of(self.model, 3e-5)
        self.labels = torch.randint(2, (clips, 6)).float().to(device)
        self.features = {
            name: Padded(*(x.to(device) for x in padded([length] * clips, width, torch.float32)))
            for name, width in WIDTHS.items()
        }

    def __call__(self) -> Tensor:
        self.model.zero_grad()
        if self.dense:
            logits, _ = dense_qap(self.model, self.features)
        else:
            logits = self.model(self.features).logits
        F.binary_cross_entropy_with_logits(logits, self.labels).backward()
        for optimizer in self.optimizers:
            optimizer.step()
        return logits.detach().cpu()  # waits for a GPU


def seconds(layers: int, device: str) -> Case:
    """Time both sides, after checking that they agree."""
    ours, dense = Step(False, layers, device), Step(True, layers, device)
    torch.testing.assert_close(ours(), dense(), atol=1e-5, rtol=1e-4)
    return race(f"layers-{layers}", ours, dense)


def megabytes(dense: bool, layers: int, device: str) -> float:
    """How far one step raises the peak memory. It needs a process of its own."""
    Step(dense, layers, device, length=2)()  # loads the libraries' code and buffers
    step = Step(dense, layers, device)
    if device == "cpu":
        before = _status("VmRSS")
        step()
        return _status("VmHWM") - before
    before = torch.cuda.memory_allocated(device)
    step()
    return (torch.cuda.max_memory_allocated(device) - before) / 1e6


def run(device: str) -> list[Case]:
    """Every case."""
    cases = [_capped(device, seconds, layers) for layers in (1, 2, 3, 4)]
    for layers in (1, 2):
        sides = (_capped(device, megabytes, dense, layers) for dense in (False, True))
        cases.append(Case(f"memory-{layers}", *sides, unit="MB"))
    return cases


def _capped(device: str, measure: Callable, *arguments: object):
    """Measure in a fresh process, which fails rather than take all of the machine's memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        if device == "cpu":
            pool.submit(resource.setrlimit, resource.RLIMIT_DATA, (MEMORY_CAP,) * 2).result()
        return pool.submit(measure, *arguments, device).result()


def _status(key: str) -> float:
    """Megabytes, from Linux's account of this process."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) * 1024 / 1e6
