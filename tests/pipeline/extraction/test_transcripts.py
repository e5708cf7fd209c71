import json

from tests.pipeline.studies import change, features_of, read_rows, write_rows
from trimodal.features.store.reader import StoredFeature


def test_missing_text_is_transcribed_once_and_keyed_like_typed_text(lab, shared):
    manifest = lab.corpus(range(10)) / "manifest.csv"
    rows = read_rows(manifest)
    rows[0].update(text="", media=shared / "corpora" / "samples" / "1001_DFA_ANG_XX.flv")
    write_rows(manifest, rows)
    heard = {"extractor": "transcript", "model": "openai/whisper-base"}
    study = lab.study(features={"octets": None, "doubled": None, "heard": heard})
    assert "heard: 1 computed" in lab.extract(study)
    assert "All are in the store" in lab.extract(study)
    [points] = StoredFeature(study / "data" / "features" / "heard")
    text = "".join(map(chr, points.values.ravel()))
    assert "forget a jacket" in text
    letters = StoredFeature(study / "data" / "features" / "letters")
    assert [len(letters[0]), len(letters[1])] == [len(text), len(rows[1]["text"])]

    rows[0]["text"] = text
    write_rows(manifest.with_name("typed.csv"), rows)
    typed = lab.study("typed", features={"octets": None, "doubled": None})
    change(typed, corpus={"path": "../corpus/typed.csv"})
    assert "All are in the store" in lab.extract(typed)
    assert features_of(typed)["letters"] == features_of(study)["letters"]

    forgotten = lab.run("trimodal", "store", "forget", "--clip", "c0", "--json", cwd=study).stdout
    assert list(json.loads(forgotten)["removed"].values()) == [1, 1]
