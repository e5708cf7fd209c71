from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import RidgeClassifier

from tests.training.toy import (
    FOLD,
    TASKS,
    TokenTail,
    blueprint,
    rows,
    token_dataset,
    toy_dataset,
    with_rows,
)
from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.training import column, trainer
from trimodal.training.batches import Batches
from trimodal.training.evaluation.decisions import decide
from trimodal.training.evaluation.metrics import score
from trimodal.training.history import best_epoch
from trimodal.training.inference import answers
from trimodal.training.models.probe import Probe
from trimodal.training.network import Network
from trimodal.training.settings import AdapterSettings
from trimodal.training.trainer import Trainer


def fit(plan, dataset=None, fold=FOLD, seed=0, **options):
    dataset = dataset or toy_dataset(plan.task.kind)
    return Trainer(plan, dataset.fold(0, fold)).fit(seed, **options)


def predict(trained, dataset, chosen=FOLD.test):
    network = trained.network
    batches = Batches(dataset.clips(chosen), network.settings, torch.device("cpu"), network.layouts)
    return answers(network, batches, ablate=True)


def same_weights(first, second):
    ours, theirs = first.network.state_dict(), second.network.state_dict()
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize(
    ("kind", "metric", "least"),
    [
        ("regression", "ccc", 0.95),
        ("sentiment", "corr", 0.95),
        ("multiclass", "accuracy", 0.8),
        ("multilabel", "f1", 0.75),
    ],
)
def test_every_task_is_learned(kind, metric, least):
    dataset = toy_dataset(kind)
    trained = fit(blueprint(kind, train={"epochs": 15}))
    values = predict(trained, dataset).values
    decisions = decide(TASKS[kind], values, trained.thresholds)
    assert score(TASKS[kind], dataset.labels[FOLD.test], decisions)[metric] > least
    assert trained.network.adapter["words"].mix.argmax() == 1


def test_the_seed_decides_the_numbers():
    plan = blueprint(dropout=0.3)
    assert same_weights(fit(plan), fit(plan))
    assert not same_weights(fit(plan), fit(plan, seed=1))


def test_streamed_features_give_the_same_weights_as_held_ones(monkeypatch):
    adapters = {"words": AdapterSettings(pool="attention", context=1)}
    dataset = with_rows(toy_dataset(), "words", {3: Rows.empty("no words")})
    held = fit(blueprint(adapters=adapters), dataset)
    monkeypatch.setattr(column, "HELD_BYTES", 0)
    monkeypatch.setattr(column, "HELD_POOLED_BYTES", 0)
    assert same_weights(held, fit(blueprint(adapters=adapters), dataset))


@pytest.mark.parametrize("model", ["mult", "qap", "gated"])
def test_a_stopped_run_resumes_to_the_very_same_result(model, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    train = {"epochs": 3, "lr": 1e-2, "batch_size": 36, "schedule": "cosine"}
    plan = blueprint(model=model, train=train, width=10)

    def stop(history):
        if len(history) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(plan, checkpoint=tmp_path / "checkpoint", on_epoch=stop)
    epochs = []
    resumed = fit(
        plan, checkpoint=tmp_path / "checkpoint", on_epoch=lambda h: epochs.append(len(h))
    )
    unbroken = fit(plan)
    assert epochs == [3]
    assert resumed.history == unbroken.history
    assert same_weights(resumed, unbroken)


def test_a_damaged_checkpoint_means_starting_over(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"PK\3\4 cut short")
    assert same_weights(fit(blueprint(), checkpoint=tmp_path / "checkpoint"), fit(blueprint()))


def test_it_stops_early_and_keeps_the_best_epoch():
    dataset = toy_dataset("sentiment")
    trained = fit(blueprint("sentiment", train={"epochs": 200, "patience": 3, "lr": 0.3}))
    best = best_epoch(trained.history)
    assert len(trained.history) == best + 4
    error = np.abs(predict(trained, dataset, FOLD.valid).values - dataset.labels[FOLD.valid]).mean()
    assert error == pytest.approx(min(-epoch.merit for epoch in trained.history))


def test_hiding_the_telling_modality_hurts_and_equals_an_empty_one():
    dataset = toy_dataset()
    trained = fit(blueprint(train={"epochs": 10}))
    without = predict(trained, dataset).without
    right = {k: (v.argmax(1) == dataset.labels[FOLD.test, 0]).mean() for k, v in without.items()}
    assert right["audio"] > 0.8 > 0.6 > right["text"]
    silent = with_rows(dataset, "words", dict.fromkeys(FOLD.test, Rows.empty("no words")))
    np.testing.assert_allclose(predict(trained, silent).values, without["text"], atol=1e-6)


def test_a_tail_learns_at_its_own_rate():
    def moved(rate):
        adapters = {"words": AdapterSettings(tail="all", tail_lr=rate)}
        trained = fit(blueprint(adapters=adapters, tails={"words": TokenTail}), token_dataset())
        return (trained.network.adapter["words"].tail.embedding.weight - 0.5).abs().max()

    assert 0 < moved(1e-5) < 1e-3 < 1e-2 < moved(1e-2)


def test_token_ids_are_not_trained_on_as_numbers():
    with pytest.raises(TrimodalError, match=r"adapters\.words\.tail"):
        fit(blueprint(), token_dataset())


def test_saved_weights_give_the_same_answers(tmp_path):
    plan = blueprint("regression", "mult", train={"epochs": 1}, width=10)
    trained = fit(plan)
    trained.network.save(tmp_path / "weights")
    loaded = Network(plan, trained.network.layouts, seed=9)
    loaded.load(tmp_path / "weights")
    assert same_weights(trained, replace(trained, network=loaded))


def test_running_out_of_memory_cuts_the_batch_and_not_the_gradient():
    class Cramped(Probe):
        def forward(self, features):
            if len(features["words"].mask) > 5:
                raise torch.OutOfMemoryError
            return super().forward(features)

    whole, cut = fit(blueprint()), fit(replace(blueprint(), fusion=Cramped))
    torch.testing.assert_close(whole.network.state_dict(), cut.network.state_dict())


@pytest.mark.parametrize("loss", ["cross_entropy", "squared"])
def test_calibration_changes_the_confidence_and_no_decision(loss):
    dataset = toy_dataset()
    trained = fit(blueprint(train={"lr": 0.02, "class_loss": loss}))
    calibrated = predict(trained, dataset).values
    trained.network.objective.temperature.fill_(1)
    plain = predict(trained, dataset).values
    labels = dataset.labels[FOLD.test, 0].astype(int)
    assert (plain.argmax(1) == calibrated.argmax(1)).all()
    assert np.log(calibrated[range(24), labels]).mean() > np.log(plain[range(24), labels]).mean()


def test_a_probe_with_the_squared_loss_is_least_squares():
    dataset = toy_dataset()
    train = {"class_loss": "squared", "class_weights": False, "select": "loss", "patience": None}
    train |= {"epochs": 200, "batch_size": 72, "lr": 0.1, "clip": None, "schedule": "cosine"}
    plan = blueprint(
        inputs={"text": "words"}, adapters={"words": AdapterSettings(layer=1)}, train=train
    )
    trained = fit(plan, dataset, FOLD._replace(valid=FOLD.train))
    means = np.stack([each.values[:, 1].mean(0) for each in dataset.features["words"]])
    ridge = RidgeClassifier(alpha=1e-6).fit(means[FOLD.train], dataset.labels[FOLD.train, 0])
    ours = np.log(predict(trained, dataset).values) * trained.network.objective.temperature.item()
    expected = 4 * ridge.decision_function(means[FOLD.test])  # its targets lie 2 apart, and ours 8
    np.testing.assert_allclose(np.diff(ours), np.diff(expected), atol=0.02)


class TestAwkwardData:
    @pytest.mark.parametrize("bad", [np.nan, np.inf])
    def test_a_feature_that_is_not_finite_is_named_with_its_clip(self, bad):
        dataset = with_rows(toy_dataset(), "sound", {9: rows([[0, 1, bad, 3]])})
        plan = blueprint(adapters={"sound": AdapterSettings(context=1, lookahead=1)})
        with pytest.raises(TrimodalError, match=r"sound holds NaN or infinity .* clip9\."):
            fit(plan, dataset)

    def test_a_loss_that_is_not_finite_stops_the_run(self):
        train = {"lr": 1e30, "clip": None, "loss": "l2"}
        with pytest.raises(TrimodalError, match=r"loss is (nan|inf) in epoch 1.*train\.lr"):
            fit(blueprint("sentiment", train=train))

    @pytest.mark.parametrize("model", ["probe", "mult", "qap"])
    def test_batches_of_one_and_clips_with_every_modality_empty(self, model):
        dataset = toy_dataset()
        for name in dataset.features:
            dataset = with_rows(dataset, name, dict.fromkeys([0, 72, 96], Rows.empty("nothing")))
        small = {} if model == "probe" else {"width": 10}
        plan = blueprint(model=model, train={"batch_size": 1, "epochs": 1, "lr": 1e-3}, **small)
        trained = fit(plan, dataset, FOLD._replace(train=np.arange(5), valid=np.arange(72, 75)))
        assert predict(trained, dataset, FOLD.test[:2]).values.sum(1) == pytest.approx(1)

    def test_a_column_that_was_constant_in_training_is_ignored(self):
        def with_column(test_value):
            dataset = toy_dataset()
            for number, each in enumerate(dataset.features["sound"]):
                each.values[:, 0] = test_value if number in FOLD.test else 0.1
            return dataset

        trained = fit(blueprint(model="mult", width=10, train={"epochs": 1}), with_column(0.1))
        usual, wild = (predict(trained, with_column(value)).values for value in (0.1, 1e6))
        np.testing.assert_array_equal(usual, wild)

    @pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
    @pytest.mark.parametrize("split", ["train", "valid"])
    def test_a_class_may_be_missing_from_a_split(self, kind, split):
        dataset = toy_dataset(kind)
        sad = dataset.labels[:, 0] == 2 if kind == "multiclass" else dataset.labels[:, 2] == 1
        part = getattr(FOLD, split)
        trained = fit(blueprint(kind), dataset, FOLD._replace(**{split: part[~sad[part]]}))
        assert max(epoch.merit for epoch in trained.history) > 0.5
        assert np.isfinite([epoch.valid_loss for epoch in trained.history]).all()

    @pytest.mark.parametrize("kind", TASKS)
    def test_unlabelled_clips_teach_and_score_nothing(self, kind):
        dataset = toy_dataset(kind)
        dataset.labels[[*range(60, 72), *range(90, 96)]] = np.nan
        adapters = dict.fromkeys(dataset.features, AdapterSettings(scale="none"))
        plan = blueprint(kind, adapters=adapters)
        fewer = FOLD._replace(train=np.arange(60), valid=np.arange(72, 90))
        assert same_weights(fit(plan, dataset), fit(plan, dataset, fewer))

    def test_a_split_without_labels_or_rows_is_refused(self):
        dataset = toy_dataset()
        silent = with_rows(dataset, "sound", dict.fromkeys(FOLD.train, Rows.empty("no sound")))
        with pytest.raises(TrimodalError, match="sound is empty for every training clip"):
            fit(blueprint(), silent)
        dataset.labels[FOLD.valid] = np.nan
        with pytest.raises(TrimodalError, match="no labelled validation clip"):
            fit(blueprint(), dataset)
