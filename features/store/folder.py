"""A folder of shards, in a store or in a study, and the clips that it holds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from trimodal.features.clip import Rows
from trimodal.features.digests import file_digests
from trimodal.features.files import link_or_copy
from trimodal.features.store.shard import DamagedShardError, Shard, write_shard

Place = tuple[Shard, int]


class ShardFolder:
    """Finds clips by key. It sees new shards only on `refresh`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.shards: dict[str, Shard] = {}
        self._places: dict[str, Place] = {}
        self._rivals: dict[str, list[Place]] = {}  # keys that are in several shards

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __len__(self) -> int:
        return len(self._places)

    @property
    def has_rivals(self) -> bool:
        """Whether any key is in several shards."""
        return bool(self._rivals)

    def files(self) -> list[Path]:
        """The shards on disk now."""
        return sorted(self.path.glob("[0-9a-f]*.h5"))

    def damaged(
        self, *, reread: bool = False, advance: Callable[[int], None] = lambda _: None
    ) -> list[Path]:
        """The shards whose bytes do not match their names.

        Only `reread` finds damage that left a file's size and times as they were.
        """
        digests = file_digests(self.files(), advance, reread=reread)
        return [path for path, digest in digests.items() if digest != path.stem]

    def refresh(self) -> None:
        """Take in what others have added or removed."""
        files = {path.name: path for path in self.files()}
        if not self.shards.keys() <= files.keys():
            self.shards, self._places, self._rivals = {}, {}, {}
        for name, path in files.items():
            if name not in self.shards:
                with suppress(FileNotFoundError):  # `gc` took it, so it held nothing of ours
                    self._index(Shard(path))

    def rows(self, key: str) -> Rows:
        """A copy of one clip's rows."""
        shard, position = self._places[key]
        return _copy(shard, [position])[key]

    def places(self, keys: Iterable[str], held: Mapping[str, str] | None = None) -> list[Place]:
        """Where each key is. Of rival rows, the one whose digest `held` names is taken."""
        held = held or {}
        return [
            self._choose(key, held.get(key)) if key in self._rivals else self._places[key]
            for key in keys
        ]

    def digests(self, keys: Collection[str]) -> dict[str, set[str]]:
        """The digests of all the rows that are here for some keys."""
        found = defaultdict(set)
        for shard in self.shards.values():
            for key, digest in zip(shard.keys, shard.digests, strict=True):
                if key in keys:
                    found[key].add(digest)
        return dict(found)

    def add(self, clips: Mapping[str, Rows], columns: Sequence[str] = ()) -> None:
        """Write one shard."""
        self.create()
        write_shard(self.path, clips, columns)

    def take(self, places: Iterable[Place]) -> None:
        """Bring clips from another folder: a whole shard by a link, part of one by a new shard."""
        self.create()
        positions = defaultdict(set)
        for shard, position in places:
            positions[shard].add(position)
        for shard, wanted in positions.items():
            if len(wanted) == len(shard.keys):
                self.link(shard.path)
            elif file_digests([shard.path], reread=True).get(shard.path) == shard.path.stem:
                self.add(_copy(shard, wanted), shard.columns)
            else:  # a new shard would give the damage a valid name
                raise DamagedShardError(shard.path)

    def link(self, shard: Path) -> None:
        """Add another folder's shard as it is."""
        link_or_copy(shard, self.path / shard.name)

    def create(self) -> None:
        """Make the folder."""
        self.path.mkdir(parents=True, exist_ok=True)

    def _index(self, shard: Shard) -> None:
        self.shards[shard.path.name] = shard
        for position, key in enumerate(shard.keys):
            first = self._places.setdefault(key, (shard, position))
            if first[0] is not shard:
                self._rivals.setdefault(key, [first]).append((shard, position))

    def _choose(self, key: str, digest: str | None) -> Place:
        return min(
            self._rivals[key],
            key=lambda place: (place[0].digests[place[1]] != digest, place[0].path.name),
        )


def _copy(shard: Shard, positions: Iterable[int]) -> dict[str, Rows]:
    views = {shard.keys[position]: shard.rows(position) for position in positions}
    shard.unmap()
    return {
        key: Rows(rows.values.copy(), rows.spans.copy(), rows.reason) for key, rows in views.items()
    }
