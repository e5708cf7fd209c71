"""Cheap extractors that keep a log of every clip that they compute.

This folder is laid out as an installed package, so they are added as a user's are: by entry point.
A "recording" is any file. One that starts with a word such as CRASH does what the word says.
"""

import ctypes
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trimodal.features.clip import Rows
from trimodal.features.errors import EmptyError, UnreadableError
from trimodal.features.extractor import Extractor
from trimodal.features.settings import Settings, setting
from trimodal.features.weights import Weights


def note(extractor, clip):
    if log := os.environ.get("TRIMODAL_TOY_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{extractor} {clip.id}\n")


def rows_of(data, width):
    codes = np.frombuffer(data, np.uint8).astype(np.float32)
    values = np.cos(codes[:, None] * np.arange(1, width + 1, dtype=np.float32))
    starts = np.arange(len(codes), dtype=np.float32)
    return Rows(values, np.stack([starts, starts + 1], axis=1))


@dataclass(frozen=True, kw_only=True)
class ToySettings(Settings):
    width: int = setting(4, "Columns.", ge=1)
    table: str | None = setting(None, "A file that stands for weights.", hashed=False)


class Toy(Extractor):
    settings_type = ToySettings
    version = int(os.environ.get("TRIMODAL_TOY_VERSION", "1"))
    chunk = int(os.environ.get("TRIMODAL_TOY_CHUNK", "8"))

    def weights(self):
        return {"table": Weights(self.settings.table)} if self.settings.table else {}


class Letters(Toy):
    reads = "text"
    version = 1

    def prepare(self, clip, upstream):
        note("letters", clip)
        if not clip.text:
            raise EmptyError("no words")
        return rows_of(clip.text.encode(), self.settings.width)


class Octets(Toy):
    reads = "sound"

    def libraries(self):
        return ("toys",)

    def prepare(self, clip, upstream):
        note("octets", clip)
        time.sleep(float(os.environ.get("TRIMODAL_TOY_SECONDS", "0")))
        data = clip.sound.read_bytes() if clip.sound else b""
        if data.startswith(b"CRASH"):
            ctypes.string_at(0)
        if data.startswith(b"HANG"):
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, as a native hang would
        if data.startswith(b"BROKEN"):
            raise UnreadableError(f"{clip.sound} is not a recording")
        if not data:
            raise EmptyError("no sound")
        return rows_of(data, self.settings.width)


@dataclass(frozen=True, kw_only=True)
class DoubledSettings(Settings):
    of: str = setting("octets", "The feature to double.", hashed=False)


class Doubled(Extractor):
    settings_type = DoubledSettings
    reads = "sound"
    upstream_extractor = "octets"
    chunk = 8

    @property
    def upstream(self):
        return self.settings.of

    def prepare(self, clip, upstream):
        note("doubled", clip)
        return Rows(upstream.values * 2, upstream.spans)
