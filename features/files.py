"""Writing and sharing files so that nobody ever sees half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """Give an unused name in `folder`, and remove whatever is still under it afterwards."""
    scratch = folder / f".{uuid.uuid4().hex}{PARTIAL}"
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def publish(scratch: Path, path: Path) -> None:
    """Move a finished file to its name, once its bytes are on the disk."""
    descriptor = os.open(scratch, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    scratch.replace(path)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a scratch name to write to. It becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_file(path.parent) as scratch:
        yield scratch
        publish(scratch, path)


def write_text(path: Path, text: str) -> None:
    """Replace a text file in one step."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def link_or_copy(source: Path, target: Path) -> None:
    """Hard-link a file that never changes, or copy it where a link is not possible."""
    with atomic(target) as scratch:
        try:
            scratch.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, scratch)
