"""Real `dvc` commands on a study of toy extractors and real models, with one Prefect server."""

import json
import shutil

import h5py

from tests.pipeline.studies import QUICK, change, features_of, read_rows, write_rows

MODELS = {
    "words": {"model": "probe", "inputs": {"text": "letters"}, "dropout": 0.0, **QUICK},
    "sound": {"model": "probe", "inputs": {"audio": "doubled"}, **QUICK},
}
ENSEMBLES = {"both": {"members": ["words", "sound"]}}
AFTER_WORDS = ["plan", "train@words", "ensemble@both", "report"]


def commit(lab, study):
    lab.run("git", "add", "--all", cwd=study)
    lab.run("git", "commit", "--message", "Results", cwd=study)


def test_each_change_reruns_what_it_affects_and_no_more(lab):
    lab.corpus(range(20))
    study = lab.study(models=MODELS, ensembles=ENSEMBLES)
    assert len(lab.repro(study)) == 6
    assert lab.computed() == {"letters": 20, "octets": 20, "doubled": 20}
    shown = json.loads(lab.run("dvc", "metrics", "show", "--json", cwd=study).stdout)
    assert 0 <= shown[""]["data"]["results/both/metrics.json"]["data"]["test"]["accuracy"] <= 1
    lab.run("dvc", "plots", "show", cwd=study)
    assert "valid_loss" in (study / "dvc_plots" / "index.html").read_text()

    change(study, runtime={"workers": 1})
    assert lab.repro(study) == ["plan"]

    change(study, models={"words": {"dropout": 0.1}})
    assert lab.repro(study) == AFTER_WORDS

    change(study, features={"octets": {"width": 5}})
    assert lab.repro(study) == ["plan", "extract", "train@sound", "ensemble@both", "report"]
    assert lab.computed() == {"octets": 20, "doubled": 20}

    commit(lab, study)
    lab.run("dvc", "exp", "run", "-n", "wide", "-S", "features.letters.width=6", cwd=study)
    assert lab.computed() == {"letters": 20}
    assert "wide" in lab.run("dvc", "exp", "show", "--csv", cwd=study).stdout


def test_new_clips_are_computed_and_new_labels_splits_names_and_studies_are_not(lab):
    corpus = lab.corpus(range(20))
    study = lab.study()
    assert lab.repro(study) == ["plan", "extract", "report"]  # it has no models
    lab.computed()

    lab.corpus(range(30))
    lab.repro(study, "extract")
    assert lab.computed() == {"letters": 10, "octets": 10, "doubled": 10}

    rows = read_rows(corpus / "manifest.csv")
    for row in rows:
        row.update(id=f"new-{row['id']}", label=row["label"][::-1], split="")
    write_rows(corpus / "manifest.csv", rows[::-1])
    assert lab.repro(study, "extract") == ["plan", "extract"]

    corpus.rename(lab.root / "moved")
    second = lab.study("second", corpus={"path": "../moved/manifest.csv"}, split={"folds": 3})
    lab.repro(second, "extract")
    assert lab.computed() == {}
    assert features_of(second) == features_of(study)


def test_a_class_of_the_test_split_alone_changes_no_prediction(lab):
    manifest = lab.corpus() / "manifest.csv"
    study = lab.study(models={"words": {**MODELS["words"], "model": "gated"}})

    def predicted():
        lab.extract(study)
        lab.run("trimodal", "stage", "train", "words", cwd=study)
        return read_rows(study / "results" / "words" / "predictions.csv")

    before, rows = predicted(), read_rows(manifest)
    rows[-1]["label"] = "angry"
    write_rows(manifest, rows)
    after = predicted()
    assert (after[-1]["label"], {row["p_angry"] for row in after}) == ("angry", {"0"})
    assert [row["p_high"] for row in after] == [row["p_high"] for row in before]


def test_an_environment_that_is_not_activated_is_named(lab):
    dvc = shutil.which("dvc", path=lab.env["PATH"])
    done = lab.run(dvc, "repro", cwd=lab.study(), status=255, PATH=lab.root)
    assert "Activate the environment that has trimodal." in done.stdout.splitlines()


def test_queued_experiments_find_the_corpus_and_reuse_the_store(lab):
    lab.corpus()
    study = lab.study(models={"words": MODELS["words"]})
    lab.repro(study, "extract")
    lab.computed()
    commit(lab, study)
    lab.run("dvc", "exp", "run", "--queue", "-n", "q", "-S", "models.words.dropout=0.2", cwd=study)
    lab.run("dvc", "exp", "run", "--run-all", cwd=study)
    lab.run("dvc", "exp", "apply", "q", cwd=study)
    assert (study / "results" / "words" / "metrics.json").exists()
    assert lab.computed() == {}


def test_a_clone_without_media_weights_or_store_trains_on_what_was_pushed(lab):
    (lab.root / "weights.bin").write_text("weights")
    features = {"octets": {"table": "../weights.bin"}}
    lab.corpus(range(40), name="private")
    lab.extract(lab.study("other", corpus={"path": "../private/manifest.csv"}, features=features))
    lab.corpus(range(0, 40, 2))
    study = lab.study(models=MODELS, ensembles=ENSEMBLES, features=features)
    lab.computed()
    lab.repro(study)
    lab.run("dvc", "remote", "add", "--default", "shelf", lab.root / "remote", cwd=study)
    commit(lab, study)
    lab.run("dvc", "push", cwd=study)

    pushed = set()
    for path in (lab.root / "remote").rglob("*"):
        if path.is_file() and h5py.is_hdf5(path):
            with h5py.File(path) as shard:
                pushed |= {key.decode() for key in shard["keys"]}
    orders = (study / "data" / "features").glob("*/clips.json")
    assert pushed == {key for order in orders for key in json.loads(order.read_text()).values()}

    for gone in ("corpus", "private", "store"):
        shutil.rmtree(lab.root / gone)
    (lab.root / "weights.bin").unlink()
    clone = lab.root / "far" / "clone"
    lab.run("git", "clone", study, clone)
    lab.run("dvc", "pull", cwd=clone)
    change(clone, models={"words": {"dropout": 0.1}})
    assert lab.repro(clone) == AFTER_WORDS
    assert lab.computed() == {}
    said = lab.run("trimodal", "stage", "plan", cwd=clone).stderr
    assert "recorded clips are used" in said
    assert "recorded digest is used" in said


def test_a_skipped_clip_is_tried_again_and_rejoins_once_it_can_be_read(lab):
    broken = lab.corpus() / "clips" / "0.bin"
    whole = broken.read_bytes()
    broken.write_bytes(b"BROKEN")
    study = lab.study(models={"words": MODELS["words"]})
    failure = lab.run("dvc", "repro", cwd=study, status=255).stderr
    assert "1 of 20 clips cannot be read:\n  c0: " in failure
    assert lab.computed() == {"letters": 20, "octets": 20, "doubled": 19}

    change(study, corpus={"unreadable": "skip"})
    lab.repro(study)
    metrics = study / "results" / "words" / "metrics.json"
    assert json.loads(metrics.read_text())["skipped"] == 1
    assert lab.repro(study, "extract") == ["plan", "extract"]
    assert lab.computed() == {"octets": 2}

    broken.write_bytes(whole)
    lab.repro(study)
    assert lab.computed() == {"octets": 1, "doubled": 1}
    assert not json.loads(metrics.read_text()).get("skipped")


def test_a_damaged_shard_is_recomputed_and_dvc_does_not_bring_it_back(lab):
    lab.corpus()
    study = lab.study()
    lab.repro(study, "extract")
    before = features_of(study)
    shard = max((study / "data/features/octets").glob("*.h5"), key=lambda it: it.stat().st_size)
    shard.chmod(0o644)
    with shard.open("r+b") as file:  # in place, so that the store's and DVC's links have it too
        file.seek(-40, 2)
        file.write(b"\xff")
    shard.chmod(0o444)
    lab.computed()

    said = lab.run("dvc", "repro", "extract", cwd=study).stderr
    assert f"{shard.name} is damaged, and is set aside" in said
    assert lab.computed() == {"octets": 8}
    shutil.rmtree(study / "data" / "features")
    lab.run("dvc", "checkout", "extract", cwd=study)
    assert features_of(study) == before
