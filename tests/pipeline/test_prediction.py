"""`predict`, `extract`, `doctor` and the Python API, on the demo study and its real encoders."""

import json
import shutil
import sys

import h5py
import numpy as np
import pytest
import torch

import trimodal
from tests.pipeline.studies import read_rows
from trimodal.features.store.reader import StoredFeature


@pytest.fixture
def study(demo, monkeypatch):
    monkeypatch.setenv("TRIMODAL_STUDY", ".")  # so that opening a study is undone afterwards
    return demo.root / "demo"


def held_out(study):
    return [row for row in read_rows(study / "corpus" / "manifest.csv") if row["split"] == "test"]


def saved_probabilities(study, name, clip):
    rows = [
        it for it in read_rows(study / "results" / name / "predictions.csv") if it["id"] == clip
    ]
    columns = [column for column in rows[0] if column.startswith("p_")]
    return {column[2:]: np.mean([float(row[column]) for row in rows]) for column in columns}


def test_the_demo_learns_and_calls_itself_synthetic(study):
    metrics = json.loads((study / "results" / "ensemble" / "metrics.json").read_text())
    assert metrics["test"]["accuracy"] > 0.5  # what any one modality can reach
    assert metrics["synthetic"]


@pytest.mark.parametrize("name", ["qap", "mult"])
def test_raw_clips_get_the_probabilities_that_training_saved(study, name):
    rows = held_out(study)[:3]
    with trimodal.Predictor(study / "results" / name) as predictor:
        for row in rows:
            [found] = predictor.predict(study / "corpus" / row["media"], text=row["text"])
            wanted = saved_probabilities(study, name, row["id"])
            assert found.probabilities == pytest.approx(wanted, abs=1e-4)
            assert found.prediction == max(wanted, key=wanted.get)
            assert sorted(found.found) == ["audio", "text", "video"]
        [words] = predictor.predict(text="What a loss.")
        assert words.missing == {"audio": "no sound", "video": "no picture"}
        assert "nothing to go on" in predictor.predict(text="")[0].error


def test_a_copied_ensemble_predicts_with_an_empty_store_and_passes_over_a_bad_file(study, lab):
    shutil.copytree(study / "results" / "ensemble", lab.root / "copy")
    row = held_out(study)[0]
    shutil.copyfile(study / "corpus" / row["media"], lab.root / "-a clip.mp4")
    (lab.root / "bad.mp4").write_text("not a video")
    words = ["--json", "--text", "x", "--text", row["text"], "--", "bad.mp4", "-a clip.mp4"]
    done = lab.run("trimodal", "predict", "copy", *words, status=1)
    bad, good = json.loads(done.stdout)
    assert (bad["file"], bad["prediction"]) == ("bad.mp4", None)
    assert "1 clips got no prediction:\n  bad.mp4: " in done.stderr
    assert good["file"] == "-a clip.mp4"
    wanted = saved_probabilities(study, "ensemble", row["id"])
    assert good["probabilities"] == pytest.approx(wanted, abs=1e-4)
    assert not lab.store.exists()


def test_a_clip_without_text_is_transcribed(study, shared):
    with trimodal.Predictor(study / "results" / "mult-to-text") as predictor:
        [found] = predictor.predict(shared / "corpora" / "samples" / "1001_DFA_ANG_XX.flv")
    assert "forget a jacket" in found.text
    assert "text" in found.found


def test_loose_files_get_the_rows_that_the_study_stored(study, lab):
    stored = StoredFeature(study / "data" / "features" / "opensmile")
    files = [study / "corpus" / "clips" / f"{clip}.mp4" for clip in stored.ids[:2]]
    lab.run("trimodal", "extract", "opensmile", *files, "-o", "out.h5")
    with h5py.File(lab.root / "out.h5") as out:
        assert out["keys"][1].decode() == str(files[1])
        first, last = out["offsets"][1:3]
        np.testing.assert_array_equal(out["values"][first:last], stored[1].values)
    said = lab.run("trimodal", "extract", "opensmile", *files, "-o", "out.h5", status=1).stderr
    assert "out.h5 exists" in said

    [rows] = trimodal.extract("vgg", files[0], size=64, faces={"detector": "frame", "rate": 3})
    wanted = StoredFeature(study / "data" / "features" / "vgg-faces")[0]
    np.testing.assert_allclose(rows.values, wanted.values, atol=1e-4)
    with pytest.raises(trimodal.TrimodalError, match="Did you mean level"):
        trimodal.extract("opensmile", files[0], levl="frames")


def test_a_dataset_gives_a_split_in_padded_batches(study):
    data = trimodal.FeatureDataset(study, ["albert", "vgg-faces"], split="test")
    batch = next(iter(torch.utils.data.DataLoader(data, 5, collate_fn=data.collate)))
    rows = held_out(study)
    assert batch.ids == [row["id"] for row in rows[:5]]
    assert [data.outputs[label] for label in batch.labels] == [row["label"] for row in rows[:5]]
    text = batch.features["albert"]
    for at in range(5):
        real = text.values[at, text.mask[at]]
        np.testing.assert_array_equal(real, data[at].features["albert"].values)
    model = trimodal.build_model(
        "qap", data.widths, 4, inputs={"text": "albert", "video": "vgg-faces"}
    )
    assert model(batch.features).logits.shape == (5, 4)


def test_the_public_names_need_neither_dvc_nor_prefect(lab):
    code = "import sys; from trimodal import *; print({'dvc', 'prefect'} & set(sys.modules))"
    assert lab.run(sys.executable, "-c", code).stdout == "set()\n"


def test_doctor_tries_each_feature_and_names_the_fix(lab):
    lab.corpus()
    study = lab.study(features={"letters": {"table": "absent.bin"}})
    printed = lab.run("trimodal", "doctor", "--json", cwd=study, status=1).stdout
    findings = {it["check"]: it for it in json.loads(printed)}
    assert [check for check, it in findings.items() if not it["ok"]] == ["features.letters"]
    assert str(study / "absent.bin") in findings["features.letters"]["detail"]
    assert findings["features.doubled"]["detail"].startswith("(15, 4) from c0")
    assert not lab.store.exists()
