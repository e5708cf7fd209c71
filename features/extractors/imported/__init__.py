"""Features that were computed elsewhere, such as COVAREP and Facet, from the file that has them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
from trimodal.features.extractor import Extractor
from trimodal.features.extractors.imported.pickles import read_fields
from trimodal.features.extractors.imported.source import Source
from trimodal.features.settings import Settings, required, setting
from trimodal.features.weights import Weights

UNMATCHED = "not in the imported file"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ImportedSettings(Settings):
    """Rows from a CMU SDK `.csd` file, or from a pickle in the layout of MMSA or MulT."""

    file: str = required("The `.csd` or `.pkl` file.", hashed=False)
    field: str | None = setting(None, "A pickle's field: `text`, `audio` or `vision`.")
    columns: tuple[int, ...] = setting((), "The columns to keep, counted from 0. Default: all.")
    not_finite: Literal["drop", "zero", "fail"] = setting(
        "drop", "What NaN or infinity does: `drop` its row, become `zero`, or `fail` its clip."
    )


class Imported(Extractor[ImportedSettings, tuple[Rows, int]]):
    """Finds a clip by its id, or by its video and its time in that video."""

    settings_type = ImportedSettings

    @property
    def reads(self) -> Literal["id"]:
        return "id"

    def weights(self) -> Mapping[str, Weights]:
        return {"file": Weights(self.settings.file)}

    def columns(self) -> Sequence[str]:
        names = () if self.settings.field else self.source.names  # spare loading a whole pickle
        return [names[column] for column in self.kept] if names else ()

    @cached_property
    def source(self) -> Source:
        """The file, opened."""
        return open_sources(self.fetch("file"), [self.settings.field])[self.settings.field]

    @cached_property
    def kept(self) -> list[int]:
        """The file's columns that the feature has."""
        width = self.source.width
        if wrong := [column for column in self.settings.columns if not 0 <= column < width]:
            raise TrimodalError(
                f"{self.settings.file} has no column {wrong[0]}: it has {width}, counted from 0"
            )
        return list(self.settings.columns or range(width))

    def as_found(self, clip: Clip) -> Rows:
        """A clip's rows in the kept columns, finite or not."""
        kept = self.kept
        if (entry := self.source.find(clip)) is None:
            raise EmptyError(UNMATCHED)
        rows = self.source.rows(entry, clip)
        if (width := rows.values.shape[1]) != self.source.width:
            raise EmptyError(f"imported rows are {width} wide, not {self.source.width}")
        with np.errstate(over="ignore"):  # what float32 cannot hold counts as not finite
            return Rows(rows.values[:, kept].astype(np.float32, order="C"), rows.spans)

    def finite(self, rows: Rows) -> Rows:
        """Do with values that are not finite what the settings say."""
        finite = np.isfinite(rows.values)
        if finite.all():
            return rows
        if self.settings.not_finite == "fail":
            raise UnreadableError(f"its rows in {self.settings.file} hold NaN or infinity")
        if self.settings.not_finite == "zero":
            return Rows(np.where(finite, rows.values, np.float32(0)), rows.spans)
        if not (whole := finite.all(axis=1)).any():
            return Rows.empty("no imported row is finite")
        return Rows(rows.values[whole], rows.spans[whole])

    def prepare(self, clip: Clip, upstream: Rows | None) -> tuple[Rows, int]:
        """The rows, and how many of those found were not finite."""
        found = self.as_found(clip)
        return self.finite(found), int((~np.isfinite(found.values)).any(axis=1).sum())

    def encode(self, prepared: Sequence[tuple[Rows, int]]) -> list[Rows]:
        if counts := [count for _, count in prepared if count]:
            _log.warning(
                "%s: %d rows, in %d of %d clips, hold NaN or infinity (not_finite: %s)",
                *(self.settings.file, sum(counts), len(counts), len(prepared)),
                self.settings.not_finite,
            )
        return [rows for rows, _ in prepared]


def open_sources(path: Path, fields: Sequence[str | None]) -> dict[str | None, Source]:
    """A file's features by field: those named, or all. A `.csd` file has one, under None."""
    if path.suffix.lower() in (".pkl", ".pickle"):
        return read_fields(path, fields)
    if any(fields):
        raise TrimodalError(f"only a pickle has fields, so leave `field` out for {path.name}")
    from trimodal.features.extractors.imported.csd import Csd

    return {None: Csd(path)}
