"""The only two ways in which anything leaves the store: `gc` and `forget`."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from trimodal.features.files import PARTIAL
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.sharing import exclusive
from trimodal.features.store.store import FeatureSet, Store
from trimodal.features.store.users import frozen, users


@dataclass(frozen=True)
class Garbage:
    """What no study needs of one feature set."""

    feature_set: str
    files: int
    bytes: int


def collect(store: Store, *, delete: bool) -> list[Garbage]:
    """Find, and perhaps delete, shards of which no study uses a clip, and what crashes left."""
    found = []
    with frozen(store):
        studies = users(store)
        living = [study for study in studies if not study.gone]
        for shelf in store.feature_sets():
            name = shelf.recipe.name
            wanted = [study.keys[name] for study in living if name in study.keys]
            with exclusive(shelf.lock, wait=False) as idle:
                files = _unused(shelf, set[str]().union(*wanted)) if idle else []
                if files:
                    found.append(Garbage(name, len(files), sum(f.stat().st_size for f in files)))
                for file in files if delete else ():
                    file.unlink()
                if delete and idle and not wanted:
                    shutil.rmtree(shelf.path)
        for study in studies:
            if delete and study not in living:
                study.record.unlink()
    return found


def remove_clips(folder: ShardFolder, keys: Collection[str]) -> int:
    """Write anew every shard that holds one of some keys, without it. Says how many were there."""
    folder.refresh()
    present = sum(key in folder for key in keys)
    for shard in list(folder.shards.values()):
        kept = [(shard, at) for at, key in enumerate(shard.keys) if key not in keys]
        if len(kept) < len(shard.keys):
            folder.take(kept)
            shard.path.unlink()
    return present


def forget(store: Store, shelf: FeatureSet, keys: Collection[str]) -> int:
    """Remove clips from a feature set, and the damaged or partial files that may hold them."""
    with frozen(store), exclusive(shelf.lock):
        for file in _leftovers(shelf):
            file.unlink()
        return remove_clips(shelf, keys)


def _unused(shelf: FeatureSet, wanted: set[str]) -> list[Path]:
    damaged = shelf.damaged()
    if damaged and wanted:
        return _leftovers(shelf)  # `plan` must set those aside first
    if not wanted:
        return shelf.files() + _leftovers(shelf)
    shelf.refresh()
    unused = [shard.path for shard in shelf.shards.values() if wanted.isdisjoint(shard.keys)]
    return unused + _leftovers(shelf)


def _leftovers(shelf: FeatureSet) -> list[Path]:
    return [*shelf.path.glob(f".*{PARTIAL}"), *shelf.path.glob("damaged/*")]
