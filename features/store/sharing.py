"""Letting several people and processes use one store: permissions and kernel locks."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def inherit(path: Path, bits: int = 0o666) -> None:
    """Give something new the group of its folder, and the folder's mode within `bits`."""
    folder = path.parent.stat()
    with suppress(PermissionError):  # it is someone else's, who has done this already
        os.chown(path, -1, folder.st_gid)
    with suppress(PermissionError):
        path.chmod(folder.st_mode & bits)


def make_folder(path: Path) -> None:
    """Make a folder that is open to the same people as the one that it is in."""
    with suppress(FileExistsError):
        path.mkdir()
        inherit(path, 0o2777)


@contextmanager
def claim(lock: Path, keys: Iterable[str], *, wait: bool) -> Iterator[list[str]]:
    """Lock clips against other processes, and give the keys that were got.

    Each key is one byte of the lock file, so studies that only partly overlap still share the
    work. Waiters lock in one order, and so cannot deadlock.
    """
    with _opened(lock) as descriptor:
        yield [key for key in sorted(keys) if _lock(descriptor, 1, int(key[:15], 16), wait=wait)]


@contextmanager
def exclusive(lock: Path, *, wait: bool = True) -> Iterator[bool]:
    """Lock a whole file, which excludes every `claim` on it. Says whether that was possible."""
    with _opened(lock) as descriptor:
        yield _lock(descriptor, 0, 0, wait=wait)


@contextmanager
def _opened(lock: Path) -> Iterator[int]:
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        inherit(lock)
        yield descriptor
    finally:
        os.close(descriptor)


def _lock(descriptor: int, length: int, start: int, *, wait: bool) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), length, start)
    except OSError as error:
        # Without working locks a clip may be computed twice, and the results are still right.
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True
