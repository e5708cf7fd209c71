"""Killing real runs, and carrying on."""

import json
import os
import random
import signal
import time
from contextlib import suppress
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.pipeline.studies import Lab, features_of, prefect_ui, wait_until

KILLS = {
    "kill -9": lambda run: os.killpg(run.pid, signal.SIGKILL),
    "Ctrl-C": lambda run: os.killpg(run.pid, signal.SIGINT),
    "SIGTERM": lambda run: os.killpg(run.pid, signal.SIGTERM),
    "kill -9 of dvc alone": lambda run: run.kill(),
}
ONE_FEATURE = {"letters": None, "doubled": None}


def kill(lab, run, how):
    with suppress(ProcessLookupError):
        KILLS[how](run)
    said = run.communicate(timeout=60)[0]  # which ends once nothing holds the pipe
    wait_until(lambda: not lab.processes(), 30)
    return said


def states(address, kind):
    request = Request(f"{address}/api/{kind}/filter", b"{}", {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as answer:
        return [run["state_type"] for run in json.load(answer)]


def shards(lab):
    return len(list(lab.store.glob("*/*.h5")))


def test_extraction_carries_on_after_each_kind_of_kill(lab, prefect_server):
    lab.corpus(range(64))
    study = lab.study(features=ONE_FEATURE)
    for how in KILLS:
        before = shards(lab)
        run = lab.start("dvc", "repro", "extract", cwd=study, TRIMODAL_TOY_SECONDS=0.3)
        wait_until(lambda before=before, run=run: shards(lab) > before or run.poll())
        assert "Traceback" not in kill(lab, run, how)
    assert len(KILLS) <= shards(lab) < 8
    lab.repro(study, "extract")
    assert 64 <= lab.computed()["octets"] <= 64 + 8 * len(KILLS)
    for kind in ("flow_runs", "task_runs"):
        wait_until(lambda kind=kind: "RUNNING" not in states(prefect_server.address, kind), 30)

    unbroken = lab.study("unbroken", features=ONE_FEATURE)
    lab.extract(unbroken, TRIMODAL_STORE=lab.root / "another-store")
    assert features_of(study) == features_of(unbroken)


def test_without_a_server_none_is_left_behind_and_the_runs_show_up_later(tmp_path):
    lab = Lab.at(tmp_path, tmp_path / "prefect")
    lab.corpus(range(24))
    study = lab.study(features=ONE_FEATURE)
    profile = "active = 'far'\n[profiles.far]\nPREFECT_API_URL = 'http://127.0.0.1:9/api'\n"
    (tmp_path / "prefect").mkdir()
    (tmp_path / "prefect" / "profiles.toml").write_text(profile)
    run = lab.start("dvc", "repro", "extract", cwd=study, TRIMODAL_TOY_SECONDS=0.3)
    wait_until(lambda: shards(lab) or run.poll())
    assert any("_serve" in command and "prefect_server" in command for command in lab.processes())
    kill(lab, run, "kill -9")
    lab.repro(study, "extract")
    assert not lab.processes()
    with prefect_ui(tmp_path / "prefect") as address:
        assert sorted(states(address, "flow_runs")) == ["COMPLETED"] * 2 + ["CRASHED"] * 2
        assert states(address, "task_runs").count("COMPLETED") >= 2


@pytest.mark.long
def test_fifty_kills_at_random_moments_lose_nothing(lab):
    train = {"epochs": 12, "patience": None, "batch_size": 8}
    model = {"model": "mult", "layers": 1, "seeds": 2, "train": train}
    settings = {
        "models": {"both": {**model, "inputs": {"text": "letters", "audio": "doubled"}}},
        "ensembles": {"mean": {"members": ["both"]}},
    }
    lab.corpus(range(120))
    unbroken = lab.study("unbroken", **settings)
    began = time.monotonic()
    lab.repro(unbroken, TRIMODAL_TOY_SECONDS=0.1)
    whole = time.monotonic() - began

    chance, kills, rounds = random.Random(0), 0, 0
    while kills < 50:
        rounds += 1
        lab.computed()
        lab.env["TRIMODAL_STORE"] = str(lab.root / f"store-{rounds}")
        study, before = lab.study(f"broken-{rounds}", **settings), kills
        while True:
            run = lab.start("dvc", "repro", cwd=study, TRIMODAL_TOY_SECONDS=0.1)
            deadline = time.monotonic() + chance.uniform(0, whole / 3)
            wait_until(lambda run=run, at=deadline: run.poll() is not None or time.monotonic() > at)
            if run.returncode is not None:
                said = run.communicate()[0]
                assert run.returncode == 0, said
                break
            stored = set(lab.store.glob("*/*.h5"))
            kill(lab, run, chance.choice(list(KILLS)))
            assert stored <= set(lab.store.glob("*/*.h5"))
            kills += 1
        assert sum(lab.computed().values()) <= 3 * 120 + 8 * (kills - before)
        assert features_of(study) == features_of(unbroken)
        for file in ("both/predictions.csv", "both/metrics.json", "mean/metrics.json"):
            ours, right = (it / "results" / file for it in (study, unbroken))
            assert ours.read_bytes() == right.read_bytes()
