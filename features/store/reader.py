"""A study's stored feature, as a sequence in the order of its manifest."""

import json
import resource
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import overload

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.files import write_text
from trimodal.features.store.folder import Place, ShardFolder
from trimodal.features.store.shard import DamagedShardError

_CLIPS = "clips.json"


class StoredFeature(Sequence[Rows]):
    """The rows of each clip, memory-mapped from `data/features/<name>`. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        try:
            keys: dict[str, str] = json.loads((path / _CLIPS).read_bytes())
        except FileNotFoundError:
            raise TrimodalError(
                f"there is no extracted feature in {path}. Run `dvc repro extract`, or `dvc pull`."
            ) from None
        self.ids = list(keys)
        self.keys = list(keys.values())

    @classmethod
    def write_order(cls, path: Path, keys: Mapping[str, str]) -> None:
        """Record the key of each clip id, in order, beside a feature's shards."""
        write_text(path / _CLIPS, json.dumps(keys, indent=0))

    def __len__(self) -> int:
        return len(self.keys)

    @overload
    def __getitem__(self, index: int) -> Rows: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rows]: ...
    def __getitem__(self, index: int | slice) -> Rows | list[Rows]:
        if isinstance(index, slice):
            return [shard.rows(position) for shard, position in self._places[index]]
        shard, position = self._places[index]
        return shard.rows(position)

    def __reduce__(self) -> tuple[type["StoredFeature"], tuple[Path]]:
        return type(self), (self.path,)

    @property
    def columns(self) -> tuple[str, ...]:
        """Names for the last axis of the values, where it has any."""
        return self._places[0][0].columns

    def digests(self) -> list[str]:
        """A digest of each clip's rows."""
        digests = {shard: shard.digests for shard in {shard for shard, _ in self._places}}
        return [digests[shard][position] for shard, position in self._places]

    def empty(self) -> dict[str, str]:
        """The reason for each clip id that has no rows."""
        return {
            clip: reason
            for clip, (shard, at) in zip(self.ids, self._places, strict=True)
            if (reason := shard.reason(at)) is not None
        }

    def verify(self) -> None:
        """Read every byte, and fail on a shard that is not what its name says."""
        for path in ShardFolder(self.path).damaged(reread=True):
            raise DamagedShardError(path)

    @cached_property
    def _places(self) -> list[Place]:
        _allow_many_maps()
        folder = ShardFolder(self.path)
        folder.refresh()
        if absent := sum(key not in folder for key in self.keys):
            raise TrimodalError(
                f"{self.path} lacks the rows of {absent} clips. Run `dvc repro`, or `dvc pull`."
            )
        return folder.places(self.keys)


def _allow_many_maps() -> None:
    """Each mapped shard keeps a file open, and a large corpus has more than the usual limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
