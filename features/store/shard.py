"""One immutable HDF5 file: the rows of some clips, end to end. docs/store.md gives the format."""

import io
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.features.digests import read_digest
from trimodal.features.errors import TrimodalError
from trimodal.features.files import publish, scratch_file
from trimodal.features.formats import require_format
from trimodal.features.store.sharing import inherit

FORMAT = 1
_ARRAYS = ("values", "spans", "offsets", "keys", "digests", "reasons", "columns")


class DamagedShardError(TrimodalError):
    """A shard does not hold what its name says."""

    def __init__(self, path: Path, cause: str = "its bytes do not match its name") -> None:
        super().__init__(
            f"the shard {path} is damaged: {cause}. `dvc repro` sets it aside and computes its "
            "clips again."
        )
        self.path = path


class Shard:
    """The keys of a shard, and its rows through a memory map that is made on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with h5py.File(path, "r", locking=False) as file:
                require_format(int(file.attrs["format"]), FORMAT, f"the shard {path}")
                self._places = {name: _place(file, name) for name in _ARRAYS}
            self.keys: list[str] = [key.decode() for key in self._read("keys").tolist()]
        except (FileNotFoundError, PermissionError):
            raise
        except (OSError, KeyError, ValueError, TypeError) as error:
            raise DamagedShardError(path, str(error)) from error

    @property
    def digests(self) -> list[str]:
        """A digest of each clip's rows."""
        return list(self._read("digests").astype(str).tolist())

    @property
    def columns(self) -> tuple[str, ...]:
        """Names for the last axis of the values, where it has any."""
        return tuple(json.loads(self._read("columns").tobytes()))

    @cached_property
    def offsets(self) -> list[int]:
        """Where each clip's rows start, and where the last clip's end."""
        return list(self._read("offsets").tolist())

    def rows(self, position: int) -> Rows:
        """The rows of the clip at a position of `keys`: a view, which reads nothing yet."""
        if (reason := self.reason(position)) is not None:
            return Rows.empty(reason)
        first, last = self.offsets[position], self.offsets[position + 1]
        values, spans = self._mapped
        return Rows(values[first:last], spans[first:last])

    def reason(self, position: int) -> str | None:
        """Why a clip has no rows, or None where it has some."""
        if self.offsets[position] < self.offsets[position + 1]:
            return None
        return str(self._reasons[position].decode())

    def unmap(self) -> None:
        """Let go of the memory map. Rows that were handed out stay valid."""
        self.__dict__.pop("_mapped", None)

    @cached_property
    def _reasons(self) -> NDArray[np.bytes_]:
        return self._read("reasons")

    @cached_property
    def _mapped(self) -> tuple[NDArray[Any], NDArray[Any]]:
        whole = np.memmap(self.path, mode="r")
        values, spans = (
            np.ndarray(shape, dtype, whole, offset)
            for offset, dtype, shape in (self._places["values"], self._places["spans"])
        )
        return values, spans

    def _read(self, name: str) -> NDArray[Any]:
        offset, dtype, shape = self._places[name]
        return np.fromfile(self.path, dtype, int(np.prod(shape)), offset=offset).reshape(shape)


def write_shard(folder: Path, clips: Mapping[str, Rows], columns: Sequence[str] = ()) -> Path:
    """Add a shard to a folder, under the digest of its bytes. The same rows give the same file."""
    with scratch_file(folder) as scratch:
        write_rows(scratch, dict(sorted(clips.items())), columns)
        inherit(scratch, 0o444)
        path = folder / f"{read_digest(scratch)}.h5"
        publish(scratch, path)
    return path


def write_rows(
    path: Path,
    clips: Mapping[str, Rows],
    columns: Sequence[str] = (),
    notes: Mapping[str, str] | None = None,
) -> None:
    """Write rows in the shard format, in the order given, with `notes` as attributes."""
    filled = [rows for rows in clips.values() if len(rows)]
    kinds = {(rows.values.shape[1:], rows.values.dtype) for rows in filled}
    if len(kinds) > 1:
        found = " and ".join(sorted(f"{dtype} {shape}" for shape, dtype in kinds))
        raise TrimodalError(f"the rows of one feature must be alike, and these are {found}")
    parts = filled or [Rows.empty("")]
    arrays = {
        "values": np.concatenate([rows.values for rows in parts]),
        "spans": np.concatenate([rows.spans for rows in parts], dtype=np.float32),
        "offsets": np.cumsum([0, *map(len, clips.values())], dtype=np.int64),
        "keys": np.array([key.encode() for key in clips]),
        "digests": np.array([rows_digest(rows).encode() for rows in clips.values()]),
        "reasons": np.array([rows.reason.encode() for rows in clips.values()]),
        "columns": np.frombuffer(json.dumps(list(columns)).encode(), np.uint8),
    }
    # HDF5 cannot close a file on a full disk, and may crash on trying. Python's own write can fail.
    image = io.BytesIO()
    with h5py.File(image, "w", alignment_threshold=1, alignment_interval=64) as file:
        file.attrs.update(notes or {}, format=FORMAT)
        for name in _ARRAYS:
            file.create_dataset(name, data=arrays.pop(name), track_times=False)
    path.write_bytes(image.getbuffer())


def rows_digest(rows: Rows) -> str:
    """Hash a clip's rows, whatever shard holds them."""
    if not len(rows):
        return xxhash.xxh3_128_hexdigest(rows.reason.encode())
    digest = xxhash.xxh3_128(f"{rows.values.dtype.str} {rows.values.shape}".encode())
    digest.update(np.ascontiguousarray(rows.values).data)
    digest.update(np.ascontiguousarray(rows.spans, np.float32).data)
    return digest.hexdigest()


def _place(file: h5py.File, name: str) -> tuple[int, np.dtype[Any], tuple[int, ...]]:
    """Where an array lies in the file. HDF5's ways of pointing at other files are refused."""
    if not isinstance(file.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"it has no array {name!r} of its own")
    array = file[name]
    if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "biufS":
        raise ValueError(f"{name!r} is not a plain array")
    offset = array.id.get_offset()
    if array.size and (offset is None or offset + array.nbytes > file.id.get_filesize()):
        raise ValueError(f"{name!r} is not stored in one piece inside the file")
    return offset or 0, array.dtype, array.shape
