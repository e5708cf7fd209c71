import pickle

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.formats import NewerFormatError
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.reader import StoredFeature
from trimodal.features.store.shard import DamagedShardError, Shard, write_shard


def rows(*values):
    starts = np.arange(len(values), dtype=np.float32)
    return Rows(np.array(values, np.float32)[:, None], np.stack([starts, starts + 1], 1))


def flip_a_bit(path, at=-20):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.chmod(0o644)
    path.write_bytes(data)


@st.composite
def clips(draw):
    shape = draw(array_shapes(min_dims=0, max_dims=3, max_side=3))
    dtype = draw(st.sampled_from(["float32", "float16", "uint8", "int32", "bool"]))
    made = {}
    for key in draw(st.sets(st.text("0123456789abcdef", min_size=32, max_size=32), min_size=1)):
        count = draw(st.integers(0, 4))
        spans = draw(arrays(np.float32, (count, 2)))
        filled = Rows(draw(arrays(dtype, (count, *shape))), spans)
        made[key] = filled if count else Rows.empty(draw(st.sampled_from(["no face", "né"])))
    return made


def assert_same(found, wanted):
    assert (found.values.dtype, found.reason) == (wanted.values.dtype, wanted.reason)
    np.testing.assert_array_equal(found.values, wanted.values, strict=True)
    np.testing.assert_array_equal(found.spans, wanted.spans, strict=True)


@given(clips(), st.data())
def test_any_rows_come_back_from_any_part_of_any_shards(tmp_path_factory, made, data):
    store, study = (ShardFolder(tmp_path_factory.mktemp(name)) for name in ("store", "study"))
    keys = list(made)
    cut = data.draw(st.integers(1, len(keys)))
    for part in filter(None, (keys[:cut], keys[cut:])):
        store.add({key: made[key] for key in part})
    wanted = data.draw(st.lists(st.sampled_from(keys), min_size=1))
    store.refresh()
    study.take(store.places(wanted))
    StoredFeature.write_order(study.path, {f"clip {at}": key for at, key in enumerate(wanted)})

    feature = pickle.loads(pickle.dumps(StoredFeature(study.path)))
    feature.verify()
    for found, key in zip(feature, wanted, strict=True):
        assert_same(found, made[key])
    study.refresh()
    assert {key for shard in study.shards.values() for key in shard.keys} == set(wanted)


def test_plain_h5py_reads_a_shard_as_the_manual_says(tmp_path):
    path = write_shard(tmp_path, {"b": rows(3), "a": rows(1, 2)}, ["pitch"])
    with h5py.File(path) as file:
        assert file["keys"][:].tolist() == [b"a", b"b"]
        assert file["offsets"][:].tolist() == [0, 2, 3]
        assert file["values"][:, 0].tolist() == [1, 2, 3]
        assert file["values"].chunks is None
    assert Shard(path).columns == ("pitch",)
    assert not path.stat().st_mode & 0o222


def test_the_name_depends_on_the_rows_alone(tmp_path):
    first = write_shard(tmp_path, {"a": rows(1), "b": rows(2)})
    assert write_shard(tmp_path, {"b": rows(2), "a": rows(1)}) == first
    assert write_shard(tmp_path, {"a": rows(1), "b": rows(3)}) != first


def test_rows_of_two_widths_are_refused_and_leave_no_file(tmp_path):
    wide = Rows(np.zeros((1, 2), np.float32), np.zeros((1, 2), np.float32))
    with pytest.raises(TrimodalError, match="must be alike"):
        write_shard(tmp_path, {"a": rows(1), "b": wide})
    assert not list(tmp_path.iterdir())


def test_part_of_a_damaged_shard_is_not_copied_under_a_valid_name(tmp_path):
    store = ShardFolder(tmp_path)
    store.add({"a": rows(1), "b": rows(2)})
    store.refresh()
    flip_a_bit(store.files()[0])
    assert store.damaged() == store.files()
    with pytest.raises(DamagedShardError):
        ShardFolder(tmp_path / "study").take(store.places(["a"]))


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = write_shard(tmp_path, {"a": rows(1)})
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        file.attrs["format"] = 99
    with pytest.raises(NewerFormatError, match=f"{path.name} has format version 99"):
        Shard(path)


@pytest.mark.parametrize("pointer", ["link", "storage", "virtual"])
def test_a_shard_cannot_point_at_another_file(tmp_path, pointer):
    other = write_shard(tmp_path, {"a": rows(7)})
    path = write_shard(tmp_path, {"a": rows(1)})
    path.chmod(0o644)
    with h5py.File(path, "r+") as file:
        del file["values"]
        if pointer == "link":
            file["values"] = h5py.ExternalLink(str(other), "values")
        elif pointer == "storage":
            file.create_dataset("values", (1, 1), "f4", external=[(str(other), 0, 4)])
        else:
            layout = h5py.VirtualLayout((1, 1), "f4")
            layout[:] = h5py.VirtualSource(str(other), "values", (1, 1))
            file.create_virtual_dataset("values", layout)
    with pytest.raises(DamagedShardError, match="values"):
        Shard(path)
