"""Word vectors from a text file, such as GloVe's."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.words import words_of
from trimodal.features.settings import Settings, required
from trimodal.features.weights import Weights

# GloVe's largest file has a few entries of several words, which no word of ours can match.
_ENTRY = re.compile(rb"\s*(\S+)\s+[-+]?\.?\d")
_COUNTS = re.compile(rb"\d+\s+\d+\s*")  # the first line of word2vec's and fastText's files
_FORM = "Each line must hold a word and its numbers, parted by spaces, in UTF-8."


@dataclass(frozen=True, kw_only=True)
class GloveSettings(Settings):
    """A fixed vector for each word."""

    vectors: str = required("A text file of vectors, such as `glove.840B.300d.txt`.", hashed=False)


class Glove(Extractor[GloveSettings, Rows]):
    """A row for each word that the file has, as it is written or else in lower case."""

    settings_type = GloveSettings
    chunk = 8192

    @property
    def reads(self) -> Source:
        return "text"

    def weights(self) -> Mapping[str, Weights]:
        return {"vectors": Weights(self.settings.vectors)}

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        words, spans = words_of(clip)
        vectors = [self._vectors.get(word) for word in words]
        known = [vector for vector in vectors if vector is not None]
        if not known:
            raise EmptyError("no known words")
        return Rows(np.stack(known), spans[[vector is not None for vector in vectors]])

    @cached_property
    def _vectors(self) -> "WordVectors":
        return WordVectors(self.fetch("vectors"))


class WordVectors:
    """Notes where each word's line is, and parses only the lines that are asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[bytes, int] = {}
        self._parsed: dict[int, NDArray[np.float32]] = {}
        self._width = 0
        with path.open("rb") as file:
            offset = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
            for line in file:
                if (entry := _ENTRY.match(line)) and (self._lines or not _COUNTS.fullmatch(line)):
                    self._lines.setdefault(entry[1], offset)
                    self._width = self._width or len(self._parse(line))
                elif not self._lines and line.strip() and not entry:
                    break
                offset += len(line)
        if not self._lines:
            raise TrimodalError(f"{path} is not a text file of word vectors. {_FORM}")

    def get(self, word: str) -> NDArray[np.float32] | None:
        """A word's vector, if the file has one."""
        offset = self._lines.get(word.encode(), self._lines.get(word.lower().encode()))
        if offset is None:
            return None
        if offset not in self._parsed:
            with self._path.open("rb") as file:
                file.seek(offset)
                self._parsed[offset] = self._parse(file.readline())
        return self._parsed[offset]

    def _parse(self, line: bytes) -> NDArray[np.float32]:
        word, *numbers = line.split()
        try:
            if len(numbers) != (self._width or len(numbers)):
                raise ValueError(f"it has {len(numbers)} numbers, and the first has {self._width}")
            return np.array([float(number) for number in numbers], np.float32)
        except ValueError as error:
            name = word[:40].decode(errors="replace")
            raise TrimodalError(f"{self._path}, line of {name!r}: {error}. {_FORM}") from error
