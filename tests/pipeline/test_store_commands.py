import json
import os
import shutil

import h5py

from tests.features.store.test_shard import flip_a_bit
from tests.pipeline.studies import change, features_of


def store(lab, *words, **options):
    return json.loads(lab.run("trimodal", "store", *words, "--json", **options).stdout)


def clips_by_extractor(lab):
    return sorted((it["extractor"], it["clips"]) for it in store(lab, "ls"))


def test_gc_lists_until_told_to_delete_and_spares_what_a_study_uses(lab):
    lab.corpus()
    study = lab.study(features={"doubled": None})
    lab.extract(study)
    other = lab.study("other", features={"doubled": None, "octets": {"width": 2}})
    lab.extract(other)
    assert store(lab, "gc") == []

    shutil.rmtree(other)
    [letters] = lab.store.glob("letters-*")
    (letters / ".killed.partial").write_text("half a shard")
    assert sorted(it["files"] for it in store(lab, "gc")) == [1, 3]
    assert clips_by_extractor(lab) == [("letters", 20), ("octets", 20), ("octets", 20)]
    store(lab, "gc", "--delete")
    assert clips_by_extractor(lab) == [("letters", 20), ("octets", 20)]
    shutil.rmtree(study / "data")
    assert "All are in the store" in lab.extract(study)

    shard = next(letters.glob("*.h5"))
    flip_a_bit(shard)
    assert store(lab, "verify", status=1)["damaged"] == [str(letters / "damaged" / shard.name)]
    assert store(lab, "verify") == {"shards": 5, "damaged": []}


def test_forget_removes_a_speaker_from_every_feature_set_and_for_good(lab):
    lab.corpus()
    study = lab.study()
    lab.extract(study)
    change(study, features={"octets": {"width": 2}})
    lab.extract(study)
    theirs = {
        json.loads(order.read_text())[f"c{number}"].encode()
        for order in (study / "data" / "features").glob("*/clips.json")
        for number in (0, 5, 10, 15)
    }
    forgotten = store(lab, "forget", "--speaker", "s0", cwd=study)
    assert list(forgotten["removed"].values()) == [4] * 5
    for shard in [*lab.store.rglob("*.h5"), *study.rglob("*.h5")]:
        with h5py.File(shard) as file:
            assert theirs.isdisjoint(file["keys"][:].tolist())

    lab.computed()
    lab.corpus([number for number in range(20) if number % 5])
    lab.extract(study)
    assert lab.computed() == {}
    assert {count for _, count in clips_by_extractor(lab)} == {16}
    assert len(features_of(study)["doubled"]) == 16
    said = lab.run("trimodal", "store", "forget", "--speaker", "S1", cwd=study, status=1).stderr
    assert "no speaker 'S1'. Did you mean s1?" in said


def test_what_is_made_in_a_shared_store_takes_its_group_and_mode(lab):
    lab.store.mkdir()
    group = 12345 if os.geteuid() == 0 else os.getegid()
    os.chown(lab.store, -1, group)
    lab.store.chmod(0o770)
    lab.corpus(range(10))
    study = lab.study(features={"doubled": None, "octets": None})
    lab.run("sh", "-c", "umask 077; trimodal stage plan && trimodal stage extract", cwd=study)
    made = list(lab.store.rglob("*"))
    assert len(made) > 6
    for path in made:
        mode = 0o770 if path.is_dir() else 0o440 if path.suffix == ".h5" else 0o660
        assert (path.stat().st_gid, path.stat().st_mode & 0o777) == (group, mode), path
