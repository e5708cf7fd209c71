import os
import resource
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from tests.training.toy import FOLD, blueprint, toy_dataset
from trimodal.features.errors import TrimodalError
from trimodal.features.isolation import python_command
from trimodal.features.settings import Runtime
from trimodal.training import pool, trainer
from trimodal.training.models.probe import Probe
from trimodal.training.runs import WEIGHTS, Finished, Run, Runner

TWO = Runtime(device="cpu", workers=2)


class Waiting(Probe):
    """In the second epoch, notes its process in $GATE, and waits until `open` is there too."""

    validations = 0

    def calibrate(self, output, loss):
        self.validations += 1
        if gate := os.environ.get("GATE"):
            trainer.CHECKPOINT_SECONDS = 0
        if gate and self.validations == 2:
            Path(gate, f"pid-{os.getpid()}").touch()
            until(Path(gate, "open").exists)
        return output


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def runs_in(folder, seeds=2, **train):
    plan = replace(blueprint(dropout=0.2, train=train), fusion=Waiting)
    data = toy_dataset().fold(0, FOLD)
    return [Run(plan, data, seed, folder / str(seed)) for seed in range(seeds)]


def weights(runs):
    return [(run.folder / WEIGHTS).read_bytes() for run in runs]


def train_in_gate():
    pool.START_SECONDS = 0
    pool.train_runs(runs_in(Path(os.environ["GATE"])), TWO)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    runs = runs_in(tmp_path_factory.mktemp("alone"))
    pool.train_runs(runs, Runtime(device="cpu", workers=1))
    return weights(runs)


@pytest.fixture
def waiting(tmp_path):
    """A pool and its helper, each in the middle of a run."""
    parent = subprocess.Popen(python_command(train_in_gate), env=os.environ | {"GATE": tmp_path})
    try:
        until(lambda: len(list(tmp_path.glob("pid-*"))) == 2)
        (helper,) = psutil.Process(parent.pid).children()
        yield parent, helper
    finally:
        parent.kill()
        parent.wait()


def test_two_workers_give_the_numbers_of_one(waiting, alone, tmp_path):
    (tmp_path / "open").touch()
    assert waiting[0].wait() == 0
    assert weights(runs_in(tmp_path)) == alone


def test_a_killed_pool_leaves_no_helper_and_resumes(waiting, alone, tmp_path):
    parent, helper = waiting
    parent.kill()
    parent.wait()
    until(lambda: not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE)
    runs, epochs = runs_in(tmp_path), []
    pool.train_runs(runs, TWO, epochs.append)
    assert epochs == [2, 1, 1] * 2  # each went on after its first epoch
    assert weights(runs) == alone
    assert not list(tmp_path.rglob("checkpoint*"))


@pytest.mark.long
def test_the_run_of_a_killed_helper_is_taken_over(waiting, alone, tmp_path):
    parent, helper = waiting
    helper.kill()
    (tmp_path / "open").touch()
    assert parent.wait() == 0
    assert weights(runs_in(tmp_path)) == alone


def test_a_locked_run_is_left_to_its_owner(tmp_path):
    (run,) = runs_in(tmp_path, 1)
    with FileLock(run.folder / "lock"):
        assert not Runner().attempt(run)
    assert not run.finished
    assert Runner().attempt(run)
    assert len(Finished.read(run.folder).history) == 4


def test_an_error_of_a_run_reaches_the_caller(tmp_path):
    with pytest.raises(TrimodalError, match=r"ower train\.lr"):
        pool.train_runs(runs_in(tmp_path, lr=1e38, clip=None), TWO)


def test_there_is_one_worker_per_card_or_per_run_of_threads(tmp_path, monkeypatch):
    runs = runs_in(tmp_path, 5, threads=3)
    assert pool.places(runs, Runtime(device="cpu", workers=7)) == ["cpu", "cpu"]
    monkeypatch.setattr(pool, "devices", lambda _: ["cuda:0", "cuda:1", "cuda:2"])
    assert pool.places(runs, Runtime(workers=16)) == ["cuda:0", "cuda:1", "cuda:2"]
    assert pool.places(runs[:2], Runtime()) == ["cuda:0", "cuda:1"]


@pytest.mark.parametrize("seconds", [0, 1000], ids=["checkpoint", "weights"])
def test_a_disk_without_room_is_named_and_leaves_nothing(seconds, alone, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", seconds)
    run = runs_in(tmp_path)[0]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            Runner().attempt(run)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name for path in run.folder.iterdir()} <= {"lock"}
    assert Runner().attempt(run)
    assert weights([run]) == alone[:1]
