import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.pipeline.results.toy_study import BOTH, QUICK, ToyStudy
from tests.training.toy import FOLD, TASKS, rows
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.results.saved import SavedModel


def saved_means(study, name):
    task = study.dataset.task
    columns = [f"{'prediction' if task.numeric else 'p'}_{output}" for output in task.names]
    rows = [row for row in study.csv(f"{name}/predictions.csv") if row["split"] == "test"]
    values = [[float(row.get(each, row["prediction"])) for each in columns] for row in rows]
    return np.reshape(values, (-1, len(FOLD.test), len(columns))).mean(0)


@pytest.fixture
def copied(studies, tmp_path):
    return shutil.copytree(studies["multiclass"].root / "results" / "pair", tmp_path / "pair")


def edit(folder, change):
    path = folder / "model" / "model.json"
    card = json.loads(path.read_bytes())
    change(card)
    path.write_text(json.dumps(card))


@pytest.mark.parametrize("name", ["both", "pair"])
@pytest.mark.parametrize("kind", TASKS)
def test_a_copied_folder_predicts_the_mean_of_its_saved_predictions(kind, name, studies, tmp_path):
    study = studies[kind]
    model = SavedModel.load(shutil.copytree(study.root / "results" / name, tmp_path / name), "cpu")
    predicted = model.predict(study.dataset.clips(FOLD.test).features)
    np.testing.assert_allclose(predicted.values, saved_means(study, name), atol=1e-4)
    assert (model.task, set(model.recipes)) == (study.dataset.task, {"words", "sound"})


def test_qap_and_mult_with_context_mix_in_one_ensemble(tmp_path):
    shared = {"inputs": BOTH, "seeds": 1, "width": 10, "train": QUICK | {"epochs": 1, "lr": 0.01}}
    models = {
        "qap": {"model": "qap", **shared},
        "mult": {"model": "mult", **shared, "adapters": {"words": {"context": 2}}},
    }
    study = ToyStudy(tmp_path, models=models, ensembles={"mix": {"members": list(models)}}).run()
    clips = study.dataset.clips(FOLD.test)
    model = SavedModel.load(tmp_path / "results" / "mix", "cpu")
    values = model.predict(clips.features, clips.groups, clips.positions).values
    np.testing.assert_allclose(values, sum(saved_means(study, k) for k in models) / 2, atol=1e-5)
    assert model.has_context
    assert not np.allclose(values, model.predict(clips.features).values, atol=1e-5)
    assert any(column.startswith("order_") for column in study.csv("qap/predictions.csv")[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card.update(format=2), "format version 2.*Upgrade trimodal"),
        (lambda card: card["members"][0].update(model="os:system"), "no model 'os:system'"),
        (lambda card: card["members"][0]["runs"][0].update(seed="../../x"), "damaged"),
        (lambda card: card["members"][0]["settings"].update(hook="x"), "hook is not a setting"),
        (lambda card: card["recipes"].clear(), "does not describe"),
        (lambda card: card.update(members=[]), "damaged"),
    ],
)
def test_an_edited_card_is_refused(change, message, copied):
    edit(copied, change)
    with pytest.raises(TrimodalError, match=message):
        SavedModel.load(copied, "cpu")


def test_weights_must_be_whole_files_of_the_folder(copied, studies, tmp_path):
    features = studies["multiclass"].dataset.clips(FOLD.test).features
    weights = next(copied.glob("model/*.safetensors"))
    outside = weights.rename(tmp_path / "outside")
    weights.symlink_to(outside)
    with pytest.raises(TrimodalError, match="is a link"):
        SavedModel.load(copied, "cpu").predict(features)
    weights.unlink()
    weights.write_bytes(outside.read_bytes()[:-5])
    with pytest.raises(TrimodalError, match="does not hold this model's weights"):
        SavedModel.load(copied, "cpu").predict(features)


def test_features_of_another_shape_are_refused(copied, studies):
    features = studies["multiclass"].dataset.clips(FOLD.test).features
    with pytest.raises(TrimodalError, match="but the model reads"):
        SavedModel.load(copied, "cpu").predict(dict.fromkeys(features, features["words"]))
    with pytest.raises(TrimodalError, match=r"different numbers of clips: \[1, 24\]"):
        SavedModel.load(copied, "cpu").predict(features, groups=["one"])


def test_a_model_of_the_first_format_still_predicts_the_same():
    """Every later release must pass this. Never make the folder again."""
    folder = Path(__file__).with_name("format-1")
    case = json.loads((folder / "case.json").read_bytes())
    features = {name: list(map(rows, clips)) for name, clips in case["features"].items()}
    predicted = SavedModel.load(folder, "cpu").predict(features, case["groups"])
    np.testing.assert_allclose(predicted.values, case["values"], atol=1e-5)
