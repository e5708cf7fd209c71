import json
import os
import shutil
from dataclasses import replace

import pytest

from tests.pipeline.studies import TOYS
from trimodal.features import digests as digests_module
from trimodal.features.clip import Clip
from trimodal.features.digests import file_digests
from trimodal.features.errors import TrimodalError
from trimodal.features.keys import clip_keys
from trimodal.features.recipe import Recipe, make_recipes
from trimodal.pipeline.params import feature_specs


@pytest.fixture(autouse=True)
def _toys(monkeypatch):
    monkeypatch.syspath_prepend(TOYS)


def recipes(recorded=None, name="octets", **settings):
    blocks = {
        "twice": {"extractor": "doubled", "of": name},
        name: {"extractor": "octets", **settings},
    }
    return make_recipes(feature_specs(blocks), recorded)


def fingerprints(**settings):
    return [recipe.fingerprint for recipe in recipes(**settings).values()]


def test_a_fingerprint_follows_values_and_what_is_upstream_but_no_name_or_path(tmp_path):
    for name, content in {"a": "one", "b": "one", "c": "two"}.items():
        (tmp_path / name).write_text(content)
    plain = fingerprints(table=str(tmp_path / "a"))
    assert fingerprints(table=str(tmp_path / "b"), name="renamed") == plain
    assert set(fingerprints(table=str(tmp_path / "c"))).isdisjoint(plain)
    assert set(fingerprints(table=str(tmp_path / "a"), width=5)).isdisjoint(plain)


def test_a_record_vouches_for_absent_weights_of_the_same_settings_only(tmp_path):
    table = tmp_path / "table"
    table.write_text("one")
    recorded = recipes(table=str(table))
    table.write_text("two")
    assert recipes(recorded, table=str(table)) != recorded
    table.unlink()
    assert recipes(recorded, table=str(table)) == recorded
    with pytest.raises(TrimodalError, match="there is no file"):
        recipes(recorded, table=str(tmp_path / "another"))


def test_a_saved_recipe_is_whole_and_cannot_be_edited_unnoticed():
    recipe = recipes()["twice"]
    saved = json.loads(json.dumps(recipe.to_json()))
    assert Recipe.from_json(saved) == recipe
    with pytest.raises(TrimodalError, match="format version 2"):
        Recipe.from_json(saved | {"format": 2})
    saved["upstream"]["settings"]["width"] = 9
    with pytest.raises(TrimodalError, match="does not match its fingerprint"):
        Recipe.from_json(saved)


def test_other_code_than_the_recipe_names_is_refused():
    recipe = recipes()["octets"]
    with pytest.raises(TrimodalError, match="version 7 of its extractor"):
        replace(recipe, version=7).require_reproducible()
    with pytest.raises(TrimodalError, match=r"pip install toys==0\.5"):
        replace(recipe, libraries={"toys": "0.5"}).require_reproducible()


def test_a_key_hashes_only_what_the_extractor_reads(tmp_path):
    one, moved, other = (tmp_path / name for name in ("one", "moved", "other"))
    digests = {one: "1", moved: "1", other: "2"}
    clip = Clip("a", one, start=0, end=2, text="hello")
    sound = recipes()["twice"]
    text = make_recipes(feature_specs({"text": {"extractor": "letters"}}))["text"]

    def changes(recipe, **change):
        before, after = clip_keys(recipe, [clip, replace(clip, **change)], digests)
        return before != after

    for same in ({"id": "b"}, {"media": moved}, {"text": "x"}, {"start": None}, {"side": "left"}):
        assert not changes(sound, **same)
    for differs in ({"media": other}, {"audio": other}, {"end": 2.001}, {"channel": 0}):
        assert changes(sound, **differs)
        assert not changes(text, **differs)
    assert changes(text, text="Hello")


def test_a_file_replaced_with_its_size_and_time_kept_gets_a_new_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(digests_module, "_SETTLED_NS", -1)
    file, other = tmp_path / "file", tmp_path / "other"
    file.write_text("one")
    before = file_digests([file])
    with monkeypatch.context() as patch:
        patch.delattr(digests_module, "read_digest")
        assert file_digests([file]) == before
    other.write_text("two")
    os.utime(other, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
    shutil.copy2(other, file)
    assert file_digests([file]) != before
