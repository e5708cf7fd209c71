import numpy as np
import pytest
from sklearn import metrics

from tests.pipeline.results.toy_study import BOTH, MODELS, QUICK, ToyStudy
from tests.training.toy import FOLD, TASKS, toy_dataset
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.stages import report, train
from trimodal.training.dataset import Fold

ONLY = {"models": {"both": MODELS["both"]}, "ensembles": {}}


def test_metrics_are_those_of_the_saved_predictions(studies):
    study = studies["multiclass"]
    rows = [row for row in study.csv("both/predictions.csv") if row["split"] == "test"]
    assert list(rows[0]) == [
        *("id", "split", "fold", "seed", "label", "prediction"),
        *("p_angry", "p_happy", "p_sad"),
    ]
    seeds = [[(r["label"], r["prediction"]) for r in rows if r["seed"] == seed] for seed in "012"]
    recalls = [metrics.balanced_accuracy_score(*zip(*seed, strict=True)) for seed in seeds]
    test = study.json("both/metrics.json")["test"]
    assert (test["uar"], test["uar_std"]) == pytest.approx(
        (np.mean(recalls), np.std(recalls, ddof=1))
    )
    assert test["clips"] == 24
    assert list(study.csv("both/plots/curve.csv")[0]) == ["epoch", "train_loss", "valid_loss"]
    bands = studies["sentiment"].csv("words/plots/outcomes.csv")
    assert max(abs(int(row["label"][0]) - int(row["prediction"][0])) for row in bands) < 4
    assert {row["label"][0] for row in bands} >= {"1", "7"}


@pytest.mark.parametrize("kind", TASKS)
def test_test_labels_decide_nothing(kind, studies, tmp_path):
    dataset = toy_dataset(kind)
    test = dataset.labels[FOLD.test]
    dataset.labels[FOLD.test] = (test + 1) % 3 if kind == "multiclass" else 1 - test
    changed, study = ToyStudy(tmp_path, dataset).run(), studies[kind]
    for name in ("both", "pair"):
        ours, theirs = (
            {path.name: path.read_bytes() for path in (it.root / "results" / name).glob("model/*")}
            for it in (study, changed)
        )
        assert len(ours) > 2
        assert ours == theirs  # weights, scaling, thresholds, members and their shares
        ours, theirs = (
            [
                {key: cell for key, cell in row.items() if not key.startswith("label")}
                for row in it.csv(f"{name}/predictions.csv")
            ]
            for it in (study, changed)
        )
        assert ours == theirs
        ours, theirs = (it.json(f"{name}/metrics.json") for it in (study, changed))
        assert ours["valid"] == theirs["valid"]
        assert ours["test"] != theirs["test"]


def test_only_missing_runs_are_trained(tmp_path, capsys):
    def trained(name="both", **changes):
        study = ToyStudy(tmp_path, models={name: MODELS["both"] | changes}, ensembles={})
        train.run(study, name)
        return capsys.readouterr().err.split(": ")[1].split(" runs")[0]

    assert trained() == "3 of 3"
    assert trained(seeds=10) == "7 of 10"
    assert trained("renamed", paper={"uar": 0.5}) == "0 of 3"
    assert trained(train=QUICK | {"lr": 0.01}) == "3 of 3"
    assert trained(inputs=dict(reversed(BOTH.items()))) == "3 of 3"


def test_withheld_test_scores_are_nowhere(tmp_path, capsys):
    study = ToyStudy(tmp_path, evaluate={"test": False}).run()
    report.run(study)
    assert "synthetic validation clips" in capsys.readouterr().out
    test_clip = study.dataset.ids[FOLD.test[-1]]
    for path in (tmp_path / "results").rglob("*.*"):
        if path.suffix == ".npz":
            assert set(np.load(path)["splits"]) == {"valid"}
        elif path.suffix != ".safetensors":
            text = path.read_text(encoding="utf-8")
            assert not any(mark in text for mark in (test_clip, '"test"', "test,")), path


def test_the_summary_ranks_on_validation_and_ignores_dropped_entries(tmp_path):
    ToyStudy(tmp_path).run()
    study = ToyStudy(tmp_path, models={k: MODELS[k] for k in ("sound", "both")}, ensembles={})
    report.run(study)
    summary = study.json("summary.json")
    assert list(summary["entries"]) == ["both", "sound"]
    assert (summary["best"], summary["best_single_modality"]) == ("both", "sound")
    test = summary["entries"]["both"]["test"]
    labels = study.dataset.labels[:, 0].astype(int)
    majority = np.bincount(labels[FOLD.train]).argmax()
    assert test["floor"]["accuracy"] == pytest.approx((labels[FOLD.test] == majority).mean())
    assert test["interval"]["uar"][0] < test["uar"] <= test["interval"]["uar"][1]
    assert test["resampled"] == {"unit": "speaker", "units": 6}


def test_cross_validation_scores_every_clip_once(tmp_path):
    parts = np.arange(120).reshape(3, 40)
    folds = [Fold(*np.roll(parts, number, 0)) for number in range(3)]
    study = ToyStudy(tmp_path, folds=folds).run()
    rows = [row for row in study.csv("pair/predictions.csv") if row["split"] == "test"]
    assert sorted(row["id"] for row in rows) == sorted(study.dataset.ids)
    accuracy = np.mean([row["label"] == row["prediction"] for row in rows])
    test = study.json("pair/metrics.json")["test"]
    assert (test["clips"], test["accuracy"]) == (120, pytest.approx(accuracy))


@pytest.mark.parametrize("test", [FOLD.test[:0], FOLD.test], ids=["no clips", "no labels"])
def test_a_study_needs_no_test_labels(test, tmp_path):
    dataset = toy_dataset()
    dataset.labels[FOLD.test] = np.nan
    study = ToyStudy(tmp_path, dataset, [FOLD._replace(test=test)]).run()
    report.run(study)
    assert "test" not in study.json("pair/metrics.json")
    assert len(study.csv("pair/predictions.csv")) == 24 + len(test)


def test_recordings_are_scored_where_they_hold_the_label(studies, tmp_path):
    assert "test_recordings" not in studies["sentiment"].json("both/metrics.json")
    dataset = toy_dataset("sentiment")
    dataset.labels[:] = dataset.labels[::4].repeat(4, 0)
    study = ToyStudy(tmp_path, dataset, **ONLY).run()
    rows = [row for row in study.csv("both/predictions.csv") if row["split"] == "test"]
    said = np.array([float(row["prediction"]) for row in rows]).reshape(3, 6, 4).mean(2)
    found = study.json("both/metrics.json")["test_recordings"]
    assert found["recordings"] == 6
    assert found["mae"] == pytest.approx(np.abs(said - dataset.labels[96::4, 0]).mean())


def test_normalising_by_speaker_is_labelled(tmp_path, capsys):
    adapters = {"words": {"center": "speaker"}}
    study = ToyStudy(tmp_path, models=MODELS | {"both": MODELS["both"] | {"adapters": adapters}})
    report.run(study.run())
    out = capsys.readouterr().out
    assert all(text in out for text in ("both †", "pair †", "† Normalised per speaker"))
    assert study.json("pair/metrics.json")["normalised_by_speaker"]
    assert "normalised_by_speaker" not in study.json("words/metrics.json")


def test_ids_stay_text_in_a_spreadsheet(tmp_path):
    dataset = toy_dataset()
    dataset.ids[72:76] = ["=1+1", "-3g5yACwYnA$_$10", "-SUM(A1)", "@x"]
    study = ToyStudy(tmp_path, dataset, **ONLY).run()
    ids = [row["id"] for row in study.csv("both/predictions.csv")[:4]]
    assert ids == ["'=1+1", "-3g5yACwYnA$_$10", "'-SUM(A1)", "'@x"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train": {"select": "mae"}}, r"models\.both\.train\.select is 'mae'; allowed: .*uar"),
        ({"adapters": {"word": {}}}, r"models\.both\.adapters\.word .* allowed: words, sound"),
        ({"adapters": {"words": {"layer": 2}}}, "allowed: 0 to 1"),
        ({"paper": {"uar": 86.7}}, "give a fraction"),
    ],
)
def test_a_wrong_setting_is_named(change, message, tmp_path):
    with pytest.raises(TrimodalError, match=message):
        ToyStudy(tmp_path, models={"both": MODELS["both"] | change}, ensembles={}).run()
