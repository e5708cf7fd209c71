"""Which studies use which clips, so that `gc` knows what to keep."""

import json
import socket
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from trimodal.features.digests import digest_of
from trimodal.features.store.sharing import exclusive, make_folder
from trimodal.features.store.store import Store, write_shared


@dataclass(frozen=True)
class User:
    """A study, and the keys that it uses in each feature set."""

    record: Path
    host: str
    study: Path
    keys: Mapping[str, Collection[str]]

    @property
    def gone(self) -> bool:
        """Whether the study is known to be deleted. One that cannot be seen from here is not."""
        if self.host != socket.gethostname():
            return False
        try:
            self.study.stat()
        except OSError as error:
            # An unmounted disk leaves an empty folder above the study, or none at all.
            parent = self.study.parent
            temporary = parent.name == "exps" or parent.parent.name == "exps"
            return isinstance(error, FileNotFoundError) and (temporary or any(parent.glob("*")))
        return False


def register(store: Store, study: Path, keys: Mapping[str, Collection[str]]) -> None:
    """Record what a study uses. Do it before looking at what the store has."""
    host = socket.gethostname()
    uses = {name: sorted(used) for name, used in keys.items()}
    text = json.dumps({"host": host, "study": str(study), "keys": uses})
    record = _folder(store) / f"{digest_of([host, str(study)])}.json"
    if not record.exists() or record.read_text(encoding="utf-8") != text:
        with frozen(store):
            write_shared(record, text)


def users(store: Store) -> list[User]:
    """Every study that has planned with this store."""
    records = {path: json.loads(path.read_bytes()) for path in _folder(store).glob("*.json")}
    return [User(at, it["host"], Path(it["study"]), it["keys"]) for at, it in records.items()]


def frozen(store: Store) -> AbstractContextManager[bool]:
    """Keep studies from registering, while clips are removed."""
    store.root.mkdir(parents=True, exist_ok=True)
    make_folder(_folder(store))
    return exclusive(_folder(store) / "lock")


def _folder(store: Store) -> Path:
    return store.root / "studies"
