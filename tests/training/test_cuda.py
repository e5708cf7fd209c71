"""The trainer on a GPU. Nothing here needs more than a bare GPU node has."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.training.toy import FOLD, TASKS, TokenTail, blueprint, token_dataset, toy_dataset
from trimodal.features.settings import Runtime
from trimodal.training import column, trainer
from trimodal.training.batches import Batches
from trimodal.training.inference import answers
from trimodal.training.models import MODELS
from trimodal.training.models.probe import Probe
from trimodal.training.network import Network
from trimodal.training.optimizer import Optimizer
from trimodal.training.pool import train_runs
from trimodal.training.runs import WEIGHTS, Finished, Run
from trimodal.training.settings import AdapterSettings
from trimodal.training.trainer import Trainer

pytestmark = pytest.mark.cuda


def on_card(plan, dataset=None):
    return Trainer(plan, (dataset or toy_dataset(plan.task.kind)).fold(0, FOLD), "cuda:0")


@pytest.mark.parametrize("model", MODELS.builtin)
def test_a_model_learns_on_the_card_and_says_the_same_on_cpu(model, tmp_path):
    plan = blueprint(model=model, train={"epochs": 15, "lr": 0.05 if model == "probe" else 3e-3})
    data = toy_dataset().fold(0, FOLD)
    train_runs([Run(plan, data, 0, tmp_path)], Runtime())
    done = Finished.read(tmp_path)
    assert done.device.startswith(torch.cuda.get_device_name())
    assert max(epoch.merit for epoch in done.history) > 0.7
    network = Network(plan, done.layouts)
    network.load(tmp_path / WEIGHTS)
    batches = Batches(data.test, plan.settings, torch.device("cpu"), done.layouts)
    on_cpu = answers(network, batches).values
    np.testing.assert_allclose(done.answers["test"].values, on_cpu, atol=1e-4)


@pytest.mark.parametrize("held", [True, False], ids=["held", "streamed"])
@pytest.mark.parametrize(
    ("model", "kind"),
    [*(("probe", k) for k in TASKS), *((m, "multiclass") for m in MODELS.builtin)],
)
def test_no_step_waits_for_the_card(model, kind, held, monkeypatch):
    monkeypatch.setattr(column, "CARD_SHARE", column.CARD_SHARE * held)
    train = {"epochs": 1, "lr": 1e-3}
    prepared = on_card(
        blueprint(kind, model, train, adapters={"words": AdapterSettings(context=1)})
    )
    assert all(bool(each.held) == held for each in prepared.train.columns.values())
    step = Optimizer.step

    def watched(self, plateaus):
        step(self, plateaus)
        torch.cuda.set_sync_debug_mode("error" if self.steps < self.steps_per_epoch else "default")

    monkeypatch.setattr(Optimizer, "step", watched)
    try:
        assert len(prepared.fit(0).history) == 1
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("mixed", [True, False])
def test_only_training_is_in_reduced_precision(mixed):
    seen = set()

    class Watched(Probe):
        def forward(self, features):
            output = super().forward(features)
            seen.add((self.training, output.logits.dtype))
            return output

    on_card(replace(blueprint(train={"mixed_precision": mixed}), fusion=Watched)).fit(0)
    assert seen == {(True, torch.bfloat16 if mixed else torch.float32), (False, torch.float32)}


def test_a_run_with_a_tail_resumes_on_the_card(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    adapters = {"words": AdapterSettings(tail=1, tail_lr=0.01, pool="attention")}
    plan = blueprint(adapters=adapters, tails={"words": TokenTail})
    prepared = on_card(plan, token_dataset())

    def stop(history):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepared.fit(0, tmp_path / "checkpoint", stop)
    resumed, unbroken = prepared.fit(0, tmp_path / "checkpoint"), prepared.fit(0)
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict())


def test_a_batch_that_does_not_fit_is_cut():
    total, sizes = torch.cuda.mem_get_info()[1], []

    class Greedy(Probe):
        def forward(self, features):
            clips = len(features["words"].mask)
            torch.empty(2 * total if clips > 5 else 1, dtype=torch.uint8, device="cuda")
            sizes.append(clips)
            return super().forward(features)

    trained = on_card(replace(blueprint(train={"epochs": 10}), fusion=Greedy)).fit(0)
    assert max(sizes) <= 5
    assert max(epoch.merit for epoch in trained.history) > 0.7
