"""Sharing runs among cores or cards.

There is no queue. This process and its helpers each go down the same list and take whichever run
is not locked, just as the tasks of a job array would. So a helper that fails or is killed costs
nothing but time: this process takes its run up at the checkpoint, and meets any error itself.
"""

import contextlib
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch

from trimodal.features.errors import TrimodalError
from trimodal.features.hardware import cores, devices
from trimodal.features.isolation import die_with_parent, python_command
from trimodal.features.settings import Runtime
from trimodal.training.history import Epoch
from trimodal.training.runs import Run, Runner
from trimodal.training.trainer import run_threads

# About what a helper takes to start. With less work than this in sight, none is started.
START_SECONDS = 4.0

_REPORT = struct.Struct("II")  # a run's place in the list, and the epochs that it has behind it


def train_runs(
    runs: Sequence[Run], runtime: Runtime, advance: Callable[[int], None] = lambda _: None
) -> None:
    """Finish the runs that are not finished. List those of one fold together.

    `advance` is told of epochs as they end. A run that stops early counts those that it skips.
    """
    runs = [run for run in runs if not run.finished]
    if not runs:
        return
    own, *others = places(runs, runtime)
    progress = _Progress(runs, advance)
    with contextlib.closing(_Helpers(runs, others, progress)) as helpers:
        runner = Runner(own)

        def on_epoch(number: int, history: Sequence[Epoch]) -> None:
            progress.reach(number, len(history))
            helpers.consider(number, len(history))

        waiting = list(range(len(runs)))
        while waiting:
            for number in list(waiting):
                if runner.attempt(runs[number], partial(on_epoch, number)):
                    progress.reach(number, runs[number].blueprint.settings.train.epochs)
                    waiting.remove(number)
            time.sleep(0.05 * bool(waiting))


def places(runs: Sequence[Run], runtime: Runtime) -> list[str]:
    """The device of each worker: one per card, or as many as the cores have room for."""
    found = devices(runtime.device)
    if found == ["cpu"]:
        threads = max(run_threads(run.blueprint) for run in runs)
        found *= max((runtime.workers or cores()) // threads, 1)
    return found[: runtime.workers][: len(runs)]


class _Progress:
    def __init__(self, runs: Sequence[Run], advance: Callable[[int], None]) -> None:
        self.epochs = [0] * len(runs)
        self.advance = advance
        self.lock = threading.Lock()

    def reach(self, number: int, epochs: int) -> None:
        with self.lock:
            if epochs > self.epochs[number]:
                self.advance(epochs - self.epochs[number])
                self.epochs[number] = epochs


class _Helpers:
    """Started from a thread of their own, since an epoch of the first run may take hours."""

    def __init__(self, runs: Sequence[Run], places: Sequence[str], progress: _Progress) -> None:
        self.runs = runs
        self.places = places
        self.progress = progress
        self.processes: list[subprocess.Popen[bytes]] = []
        self.decided = threading.Event()
        self.starting = threading.Lock()
        self.closed = False
        self.last_epoch = 0.0
        self.thread = threading.Thread(target=self._supervise, daemon=True)
        if places:
            self.thread.start()

    def consider(self, number: int, epochs: int) -> None:
        """Start them if, at the pace of the epoch just ended, the later runs take long enough."""
        now = time.monotonic()
        if epochs > 1 and self.last_epoch:
            later = [run.blueprint.settings.train for run in self.runs[number + 1 :]]
            expected = sum(min(each.epochs, 2 * (each.patience or each.epochs)) for each in later)
            if (now - self.last_epoch) * expected > START_SECONDS:
                self.decided.set()
        self.last_epoch = now

    def close(self) -> None:
        with self.starting:
            self.closed = True
        self.decided.set()
        for process in self.processes:
            process.kill()
            process.wait()
        if self.places:
            self.thread.join()

    def _supervise(self) -> None:
        self.decided.wait(START_SECONDS)
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as reports:
            # Without room for a helper, this process does all the runs.
            with self.starting, contextlib.suppress(OSError):
                if not self.closed:
                    self.processes.extend(self._start(device, writing) for device in self.places)
            os.close(writing)
            while report := reports.read(_REPORT.size):
                self.progress.reach(*_REPORT.unpack(report))

    def _start(self, device: str, reports: int) -> subprocess.Popen[bytes]:
        with tempfile.TemporaryFile() as work:
            pickle.dump((self.runs, device), work)
            work.seek(0)
            return subprocess.Popen(
                python_command(_help, reports, os.getpid()),
                stdin=work,
                stdout=sys.__stderr__,
                pass_fds=[reports],
                process_group=0,  # Ctrl-C is the parent's to handle
            )


def _help(reports: int, parent: int) -> None:
    die_with_parent(parent)
    runs, device = pickle.load(sys.stdin.buffer)  # from our parent, in a file without a name
    # The first optimiser imports for a second or two. No run should be held up meanwhile.
    torch.optim.SGD([torch.zeros(1)])
    runner = Runner(device)

    def on_epoch(number: int, history: Sequence[Epoch]) -> None:
        os.write(reports, _REPORT.pack(number, len(history)))

    with contextlib.suppress(TrimodalError, OSError):  # the parent will meet it, and report it
        for number, run in enumerate(runs):
            runner.attempt(run, partial(on_epoch, number))
