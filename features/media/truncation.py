"""Noticing a cut-off WAV, AVI, Ogg or MP3 file, which FFmpeg would pass off as a short one."""

import os
import re
from pathlib import Path
from typing import BinaryIO

_UNKNOWN_SIZE = 0x7FFF0000  # a program that writes to a pipe puts a number above this in the header
_LARGEST_OGG_PAGE = 65_307
_XING = re.compile(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)


def cut_short(path: Path) -> bool:
    """Whether the file holds fewer bytes than it says it does."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        head = file.read(10)
        if head.startswith(b"RIFF"):
            # Writers disagree on whether the first 8 bytes and a last odd one count.
            return size + 1 < int.from_bytes(head[4:8], "little") < _UNKNOWN_SIZE
        if head.startswith(b"OggS"):
            return not _ends_with_a_page(file, size)
        return size < _mp3_end(file, head)


def _ends_with_a_page(file: BinaryIO, size: int) -> bool:
    file.seek(max(size - _LARGEST_OGG_PAGE, 0))
    page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
    if len(page) < 27:
        return False
    segments = page[26]
    return len(page) >= 27 + segments + sum(page[27 : 27 + segments])


def _mp3_end(file: BinaryIO, head: bytes) -> int:
    """Where the Xing header says that the sound ends, or 0 without one."""
    start = 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
    file.seek(start)
    xing = _XING.match(file.read(64))
    return int.from_bytes(xing[1], "big") if xing else 0
