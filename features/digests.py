"""Digests of values and of files. A file is read again only after it has changed."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from stat import S_ISREG

import platformdirs
import xxhash

# A file written twice within one tick of its file system's clock keeps its times.
_SETTLED_NS = 2_000_000_000
_REMEMBER_EVERY = 256


def digest_of(value: object) -> str:
    """Hash anything that JSON can hold, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def read_digest(path: Path) -> str:
    """Hash every byte of a file, trusting nothing that was remembered."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def file_digests(
    paths: Iterable[Path], advance: Callable[[int], None] = lambda _: None, *, reread: bool = False
) -> dict[Path, str]:
    """Hash files, leaving out those that cannot be opened. `advance` is told of each one done.

    `reread` trusts nothing that was remembered, and corrects it.
    """
    found: dict[Path, str] = {}
    changed: list[tuple[Path, str, os.stat_result]] = []
    with closing(_memory()) as memory:
        for path in dict.fromkeys(paths):
            try:
                stat = path.stat()
            except OSError:
                continue
            if not S_ISREG(stat.st_mode):
                continue
            stamp = f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            query = "SELECT digest FROM digests WHERE path = ? AND stamp = ?"
            if not reread and (known := memory.execute(query, (_name(path), stamp)).fetchone()):
                found[path] = known[0]
            else:
                changed.append((path, stamp, stat))
        advance(len(found))
        with ThreadPoolExecutor(4) as pool:
            for first in range(0, len(changed), _REMEMBER_EVERY):
                group = changed[first : first + _REMEMBER_EVERY]
                began = time.time_ns()
                digests = pool.map(_digest_if_readable, [path for path, _, _ in group])
                settled = []
                for (path, stamp, stat), digest in zip(group, digests, strict=True):
                    advance(1)
                    if digest:
                        found[path] = digest
                        if began - stat.st_ctime_ns > _SETTLED_NS:
                            settled.append((_name(path), stamp, digest))
                with memory:
                    memory.executemany("REPLACE INTO digests VALUES (?, ?, ?)", settled)
    return found


def _name(path: Path) -> bytes:
    return os.fsencode(path.absolute())


def _digest_if_readable(path: Path) -> str | None:
    try:
        return read_digest(path)
    except OSError:
        return None


def _memory() -> sqlite3.Connection:
    folder = platformdirs.user_cache_path("trimodal", ensure_exists=True)
    memory = sqlite3.connect(folder / "digests.sqlite", timeout=60)
    memory.execute("CREATE TABLE IF NOT EXISTS digests (path BLOB PRIMARY KEY, stamp, digest)")
    return memory
