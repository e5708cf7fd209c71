"""What an earlier release stored must open whole. Never regenerate `format-1`."""

from pathlib import Path

import numpy as np

from trimodal.features.clip import Clip
from trimodal.features.digests import file_digests
from trimodal.features.keys import clip_keys
from trimodal.features.store.store import Store

FOLDER = Path(__file__).parent / "format-1"


def test_a_store_of_version_1_opens_under_the_same_names_and_keys():
    motion, faces = Store(FOLDER / "store").feature_sets()
    assert motion.recipe.upstream == faces.recipe
    clips = [Clip("a", FOLDER / "clip.mp4", start=0, end=1), Clip("b")]
    found = {}
    for shelf in (faces, motion):
        shelf.refresh()
        assert shelf.files()
        assert not shelf.damaged(reread=True)
        filled, empty = clip_keys(shelf.recipe, clips, file_digests([clips[0].media]))
        found[shelf.recipe.extractor] = shelf.rows(filled)
        assert shelf.rows(empty).reason == "no picture"
        np.testing.assert_array_equal(shelf.rows(filled).spans, [[0, 0.5], [0.5, 1]])
    np.testing.assert_array_equal(found["faces"].values, [[0, 0, 1, 1, 0]] * 2)
    assert found["face-motion"].values.shape == (2, 20)
