import os
import pickle
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

from tests.pipeline.corpora.miniatures import write_csd
from trimodal.features.clip import Clip
from trimodal.features.engine import Engine
from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.extractors.imported import ImportedSettings, unpickle
from trimodal.features.recipe import FeatureSpec, Recipe

TIMES = np.stack([np.arange(10), np.arange(1, 11)], axis=1)
VALUES = np.arange(30.0).reshape(10, 3)


def recipe(file, **settings):
    return Recipe.of(FeatureSpec("imported", ImportedSettings(file=str(file), **settings)))


def imported(file, *clips, **settings):
    with Engine() as engine:
        return list(engine.compute(recipe(file, **settings), [(clip, None) for clip in clips]))


def pickled(folder, **split):
    (folder / "data.pkl").write_bytes(pickle.dumps({"train": split}))
    return folder / "data.pkl"


@pytest.mark.parametrize(
    "clip",
    [
        Clip("-a_b_7", start=2.25, end=5.25),
        Clip("-a_b_7", Path("/-a_b_7.mp4"), cut=(2.25, 5.25)),
        Clip("other", Path("/videos/-a_b.mp4"), start=2.25, end=5.25),
    ],
)
def test_a_clip_gets_the_rows_of_its_span_on_its_own_clock(tmp_path, clip):
    file = write_csd(tmp_path / "f.csd", {"-a_b": (TIMES, VALUES)}, names="xyz")
    [rows] = imported(file, clip, columns=(2, 0))
    assert_array_equal(rows.values, [[8, 6], [11, 9], [14, 12]])
    assert_allclose(rows.spans, [[0, 0.75], [0.75, 1.75], [1.75, 2.75]])
    assert recipe(file, columns=(2, 0)).build().columns() == ["z", "x"]


def test_a_file_that_the_sdk_has_aligned_is_matched_by_time(tmp_path):
    parts = {"v[0]": (TIMES[4:], VALUES[4:]), "v[1]": (TIMES[:5], VALUES[:5])}
    [rows] = imported(write_csd(tmp_path / "f.csd", parts), Clip("v_0", cut=(0, 5)))
    assert_array_equal(rows.values, VALUES[:5])


@pytest.mark.parametrize("clock", [0, 7])
def test_an_entry_of_the_clip_s_own_is_taken_whole(tmp_path, clock):
    file = write_csd(tmp_path / "f.csd", {"v_1": (TIMES + clock, VALUES)})
    [rows] = imported(file, Clip("v_1", Path("/v.mp4"), start=7, end=17))
    assert_array_equal(rows.values, VALUES)
    assert_array_equal(rows.spans, TIMES)


def test_a_segment_without_times_never_gets_its_whole_video(tmp_path):
    file = write_csd(tmp_path / "f.csd", {"v": (TIMES, VALUES)})
    assert len(imported(file, Clip("v"))[0]) == 10
    with pytest.raises(TrimodalError, match="no start and end for v_1"):
        imported(file, Clip("v_1", Path("/v/1.mp4")))


def test_what_the_file_lacks_is_empty_with_its_reason(tmp_path):
    videos = {"a": (TIMES, VALUES), "b": (TIMES, VALUES), "narrow": (TIMES, VALUES[:, :2])}
    clips = Clip("c_1", start=0, end=1), Clip("a_1", cut=(20, 21)), Clip("narrow")
    assert [rows.reason for rows in imported(write_csd(tmp_path / "f.csd", videos), *clips)] == [
        "not in the imported file",
        "no imported rows in its span",
        "imported rows are 2 wide, not 3",
    ]


def test_values_that_are_not_finite(tmp_path, caplog):
    values = VALUES.copy()
    values[1, 0], values[2, 0], values[3, 1] = -np.inf, np.nan, 1e300
    file = write_csd(tmp_path / "f.csd", {"v": (TIMES, values)})
    [rows] = imported(file, Clip("v"))
    assert_array_equal(rows.values, np.delete(VALUES, [1, 2, 3], axis=0))
    assert_array_equal(rows.spans, np.delete(TIMES, [1, 2, 3], axis=0))
    assert "3 rows, in 1 of 1 clips, hold NaN or infinity" in caplog.text
    assert len(imported(file, Clip("v"), columns=(2,))[0]) == 10
    assert imported(file, Clip("v"), not_finite="zero")[0].values[1].tolist() == [0, 4, 5]
    assert isinstance(imported(file, Clip("v"), not_finite="fail")[0], UnreadableError)


def test_the_fingerprint_follows_the_content_and_not_the_path(tmp_path):
    file = write_csd(tmp_path / "f.csd", {"v": (TIMES, VALUES)})
    first = recipe(file).fingerprint
    assert recipe(file.rename(tmp_path / "moved.csd")).fingerprint == first
    assert recipe(write_csd(file, {"v": (TIMES, VALUES + 1)})).fingerprint != first


@pytest.mark.parametrize("way", ["link", "storage"])
def test_a_csd_cannot_read_another_file(tmp_path, way):
    other = write_csd(tmp_path / "other.csd", {"v": (TIMES, VALUES)})
    with h5py.File(tmp_path / "f.csd", "w") as file:
        if way == "link":
            file["root/data/v"] = h5py.ExternalLink(other, "features/data/v")
        else:
            file.create_dataset("root/data/v/features", (2, 2), "u1", external=[(other, 0, 4)])
    with pytest.raises(TrimodalError, match="points outside the file"):
        imported(tmp_path / "f.csd", Clip("v"))


def test_wrong_settings_are_named(tmp_path):
    csd = write_csd(tmp_path / "f.csd", {"v": (TIMES, VALUES)})
    pkl = pickled(tmp_path, id=["v"], audio=VALUES[None])
    (tmp_path / "cut.csd").write_bytes(csd.read_bytes()[:2000])
    for file, settings, cause in (
        (csd, {"columns": (3,)}, "no column 3"),
        (csd, {"field": "audio"}, "only a pickle has fields"),
        (pkl, {}, "must be one of the features in .*: audio"),
        (tmp_path / "cut.csd", {}, "not a whole .csd"),
    ):
        with pytest.raises(TrimodalError, match=cause):
            imported(file, Clip("v"), **settings)


def test_mmsa_s_padding_is_stripped(tmp_path):
    audio = np.zeros((2, 5, 3))
    audio[0, :2] = VALUES[:2]
    mask = np.array([[1, 1, 1, 0, 0], [1, 0, 0, 0, 0]])
    file = pickled(
        tmp_path,
        id=np.array(["v$_$1", "v$_$02"]),
        audio=audio,
        audio_lengths=[np.int64(3), np.int64(1)],
        text=np.ones((2, 5, 4)),
        text_bert=np.stack([mask * 7, mask, mask * 0], axis=1),
    )
    clips = Clip("v_1", cut=(1, 2.5)), Clip("v_02")
    first, second = imported(file, *clips, field="audio")
    assert_array_equal(first.values, audio[0, :3])
    assert_allclose(first.spans, [[0, 0.5], [0.5, 1], [1, 1.5]])
    assert second.reason == "only padding was imported"
    assert list(map(len, imported(file, *clips, field="text"))) == [3, 1]


def test_mult_s_clips_are_found_by_time_and_padded_in_front(tmp_path):
    vision = np.zeros((2, 4, 3))
    vision[0, 2:], vision[1, 1:] = VALUES[:2], VALUES[5:8]
    ids = np.array([[b"v_0", b"-0.4", b"2.0"], [b"v_1", b"2.0", b"3.5"]])
    clips = Clip("v_1", cut=(0, 2)), Clip("v_2", start=2, end=3.5), Clip("v_3", cut=(4, 5))
    found = imported(pickled(tmp_path, id=ids, vision=vision), *clips, field="vision")
    assert [rows.values.tolist() for rows in found] == [
        VALUES[:2].tolist(),
        VALUES[5:8].tolist(),
        [],
    ]


PLAIN_TYPES = st.sampled_from(["<f4", ">f8", "<i8", "u1", "?", "<U3", "S4"])


@given(arrays.arrays(PLAIN_TYPES, arrays.array_shapes(max_dims=3)), st.integers(2, 5), st.data())
def test_arrays_come_back_as_pickle_itself_gives_them(tmp_path_factory, array, protocol, data):
    array = array.transpose(data.draw(st.permutations(range(array.ndim))))
    file = tmp_path_factory.getbasetemp() / "array.pkl"
    file.write_bytes(pickle.dumps([array, array.astype(object), np.float32(1.5)], protocol))
    typed, objects, scalar = map(unpickle.plain, unpickle.load(file))
    assert_array_equal(typed, array)
    assert_array_equal(objects.astype(array.dtype), array)
    assert scalar == 1.5


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(TrimodalError, match="mkdir, which could run code"):
        imported(pickled(tmp_path, id=np.array([Trap()])), Clip("v"), field="audio")
    assert not (tmp_path / "ran").exists()


def test_a_small_pickle_cannot_ask_for_a_huge_memo(tmp_path):
    (tmp_path / "f.pkl").write_bytes(b"\x80\x04}r\x00\x00\x00\x01.")
    with pytest.raises(TrimodalError, match="damaged at byte 3"):
        imported(tmp_path / "f.pkl", Clip("v"), field="audio")


@given(st.integers(0, 300), st.integers(0, 127))
def test_a_damaged_pickle_gives_rows_or_a_message(tmp_path_factory, at, byte):
    file = pickled(tmp_path_factory.getbasetemp(), id=["v"], audio=np.ones((1, 2, 2)))
    data = bytearray(file.read_bytes())
    data[at % len(data)] = byte
    file.write_bytes(data)
    with suppress(TrimodalError):
        [rows] = imported(file, Clip("v"), field="audio")
        assert np.isfinite(rows.values).all()
