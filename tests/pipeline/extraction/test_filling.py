"""What `plan` and `extract` promise, on real processes."""

import json
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.pipeline.studies import QUICK, TOYS, change, features_of, read_rows, write_rows
from trimodal.features.clip import Rows
from trimodal.features.store.folder import ShardFolder
from trimodal.pipeline.stages import plan as plan_stage
from trimodal.pipeline.study import Study


def test_a_crash_a_hang_and_a_missing_file_each_cost_their_own_clip(lab):
    clips = lab.corpus() / "clips"
    (clips / "1.bin").write_bytes(b"CRASH")
    (clips / "2.bin").write_bytes(b"HANG")
    (clips / "3.bin").unlink()
    (clips / "4.bin").write_bytes(b"")
    study = lab.study(runtime={"clip_timeout": 2})
    said = lab.extract(study, status=1)
    assert "c1: reading it crashed the process (Segmentation fault)" in said
    assert "c2: reading it took over 2 s" in said
    assert "3.bin cannot be opened" in said
    assert "doubled: 17 computed, 0 reused, 1 empty, 3 failed" in said


def test_each_kind_of_change_recomputes_exactly_what_it_affects(lab):
    corpus = lab.corpus(range(10))
    (weights := lab.root / "weights.bin").write_text("one")
    study = lab.study(features={"doubled": None, "letters": {"table": "../weights.bin"}})
    lab.extract(study)
    lab.computed()

    old, new = corpus / "clips" / "0.bin", lab.root / "new.bin"
    new.write_bytes(old.read_bytes()[::-1])
    os.utime(new, ns=(old.stat().st_atime_ns, old.stat().st_mtime_ns))
    lab.run("cp", "-p", new, old)
    rows = read_rows(corpus / "manifest.csv")
    rows[1]["text"] = rows[2]["text"] = "edited"
    write_rows(corpus / "manifest.csv", rows)
    lab.extract(study)
    assert lab.computed() == {"octets": 1, "letters": 1}

    assert "To compute: 10 for octets." in plan(lab, study, TRIMODAL_TOY_VERSION=2)
    upgraded = shutil.copytree(TOYS, lab.root / "upgraded")
    (upgraded / "toys-1.dist-info" / "METADATA").write_text("Name: toys\nVersion: 2\n")
    assert "To compute: 10 for octets." in plan(lab, study, PYTHONPATH=upgraded)
    weights.write_text("two")
    assert "To compute: 9 for letters." in plan(lab, study)


def plan(lab, study, **env):
    return lab.run("trimodal", "stage", "plan", cwd=study, **env).stderr


def test_a_file_that_changes_after_the_plan_is_not_stored_under_its_old_key(lab):
    clips = lab.corpus(range(10)) / "clips"
    study = lab.study(features={"doubled": None, "letters": None})
    plan(lab, study)
    (clips / "0.bin").write_bytes(b"another take")
    said = lab.run("trimodal", "stage", "extract", cwd=study, status=1).stderr
    assert "0.bin has changed since `plan` read it" in said


def test_an_unmounted_disk_never_shrinks_the_corpus(lab):
    corpus = lab.corpus(range(10))
    study = lab.study(corpus={"unreadable": "skip"}, features={"doubled": None, "letters": None})
    lab.extract(study)
    for number in range(5):
        (corpus / "clips" / f"{number}.bin").unlink()
    assert "5 media files are not here" in lab.extract(study)
    assert len(features_of(study)["octets"]) == 10
    change(study, features={"octets": {"width": 2}})
    assert "Mount their disk" in lab.extract(study, status=1)


def test_a_feature_that_is_empty_for_every_clip_is_an_error(lab):
    for clip in (lab.corpus(range(10)) / "clips").iterdir():
        clip.write_bytes(b"")
    said = lab.extract(lab.study(), status=1)
    assert "the feature octets is empty for every clip (no sound)" in said


def test_overlapping_studies_and_gc_at_once_compute_each_clip_once(lab):
    studies = []
    for name, numbers in {"a": range(30), "b": range(10, 40), "c": range(0, 40, 3)}.items():
        lab.corpus(numbers, name=f"corpus-{name}")
        studies.append(lab.study(name, corpus={"path": f"../corpus-{name}/manifest.csv"}))
    both = "trimodal stage plan && trimodal stage extract"
    running = [lab.start("sh", "-c", both, cwd=it, TRIMODAL_TOY_SECONDS=0.1) for it in studies]
    while any(process.poll() is None for process in running):
        lab.run("trimodal", "store", "gc", "--delete")
    for process in running:
        assert process.returncode == 0, process.communicate()[0]
    assert lab.computed() == {"letters": 40, "octets": 40, "doubled": 40}

    lab.corpus(range(40))
    lab.extract(alone := lab.study(), TRIMODAL_STORE=lab.root / "another-store")
    right = features_of(alone)
    for study in studies:
        for name, digests in features_of(study).items():
            assert digests.items() <= right[name].items()


def test_a_study_keeps_its_own_rows_where_the_store_has_others(lab):
    lab.corpus(range(10))
    study = lab.study(features={"octets": None, "doubled": None})
    lab.extract(study)
    before = features_of(study)
    [shelf] = map(ShardFolder, lab.store.glob("letters-*"))
    shelf.refresh()
    keys = [key for shard in shelf.shards.values() for key in shard.keys]
    for shard in shelf.files():
        shard.unlink()
    for key in keys:  # as another machine's arithmetic might have made them
        shelf.add({key: Rows(np.ones((1, 4), np.float32), np.zeros((1, 2), np.float32))})
    for _ in range(2):
        assert "All are in the store" in plan(lab, study)
        shutil.rmtree(study / "data" / "features", ignore_errors=True)  # as DVC does
    lab.run("trimodal", "stage", "extract", cwd=study)
    assert features_of(study) == before


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs a second file system")
def test_the_store_may_be_on_another_file_system(lab):
    lab.corpus(range(10))
    study = lab.study(features={"octets": None, "doubled": None})
    with tempfile.TemporaryDirectory(dir="/dev/shm") as store:
        assert Path(store).stat().st_dev != study.stat().st_dev
        lab.extract(study, TRIMODAL_STORE=store)
    assert len(features_of(study)["letters"]) == 10


def test_a_write_that_fails_half_way_leaves_nothing_that_is_trusted(lab):
    lab.corpus(range(10))
    study = lab.study(features={"octets": None, "doubled": None, "letters": {"width": 20_000}})
    plan(lab, study)
    limited = "ulimit -f 4000 && trimodal stage extract"
    said = lab.run("bash", "-c", limited, cwd=study, status=1).stderr
    assert "larger than this disk or your limits allow" in said
    [shelf] = lab.store.glob("letters-*")
    assert {path.name for path in shelf.iterdir()} == {"lock", "recipe.json"}
    lab.extract(study)
    assert len(features_of(study)["letters"]) == 10


def test_a_prefect_server_that_does_not_answer_gets_a_clear_message(lab):
    lab.corpus(range(10))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/api"
        said = lab.extract(lab.study(), status=1, PREFECT_API_URL=url)
    assert f"the Prefect server at {url} does not answer" in said


def test_help_and_an_idle_plan_load_neither_torch_nor_prefect(lab):
    lab.corpus(range(10))
    study = lab.study(models={"m": {"model": "mult", "inputs": {"text": "letters"}, **QUICK}})
    plan(lab, study)
    for words in (["--help"], ["stage", "plan"]):
        said = lab.run(sys.executable, "-X", "importtime", "-m", "trimodal", *words, cwd=study)
        loaded = {line.split("|")[-1].strip() for line in said.stderr.splitlines()}
        assert "typer" in loaded
        assert not loaded & {"torch", "prefect", "transformers", "pandas", "sklearn"}


def test_a_layer_that_the_encoder_lacks_fails_in_the_plan(lab):
    lab.corpus(range(10))
    study = lab.study(features={"albert": {"extractor": "text", "layers": [13]}})
    said = lab.run("trimodal", "stage", "plan", cwd=study, status=1).stderr
    assert "features.albert: there is no layer 13; allowed: 0 to 12" in said


def test_a_plan_holds_no_absolute_path(lab):
    lab.corpus(range(10))
    plan(lab, study := lab.study())
    for file in (study / "data" / "plan").glob("*.json"):
        assert str(lab.root) not in json.dumps(json.loads(file.read_text()))


def test_the_plan_says_when_the_missing_clips_will_not_fit(lab, monkeypatch, capsys):
    lab.corpus(range(10))
    lab.extract(study := lab.study(features={"octets": None, "doubled": None}))
    lab.corpus(range(40))
    monkeypatch.syspath_prepend(TOYS)
    for name, value in {"TRIMODAL_STORE": lab.store, "TRIMODAL_STUDY": study}.items():
        monkeypatch.setenv(name, str(value))
    stored = sum(shard.stat().st_size for shard in lab.store.glob("*/*.h5"))
    for free, warned in {3.1 * stored: False, 2.9 * stored: True}.items():
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        plan_stage.run(Study(study))
        assert ("Warning: letters needs about" in capsys.readouterr().err) == warned
