"""Folds: the corpus's own split, or one that keeps speakers apart."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.id_lists import listed_splits
from trimodal.pipeline.corpora.manifest import SPLITS, Manifest, Split
from trimodal.pipeline.corpora.settings import SplitSettings
from trimodal.pipeline.corpora.units import find_units
from trimodal.pipeline.messages import some
from trimodal.training.dataset import Fold
from trimodal.training.task import Task


@dataclass(frozen=True, eq=False)
class _Unit:
    """Clips that stay together."""

    clips: list[int]
    size: int  # how many of them are labelled
    stratum: float  # the class that they all have, or -1


def make_folds(
    manifest: Manifest, settings: SplitSettings, task: Task, labels: NDArray[np.float64]
) -> list[Fold]:
    """One fold for a fixed split, or `settings.folds` of them.

    The order of the rows decides nothing. On a fixed split, neither does any test label.
    """
    splitter = _Splitter(manifest, settings, task, labels)
    given: Sequence[Split | None] = [None] * len(manifest.entries)
    if settings.lists:
        given = listed_splits(manifest, settings.lists)
    elif settings.given and not settings.folds:
        given = [entry.split for entry in manifest.entries]
    train, valid, test = ([i for i, its in enumerate(given) if its == split] for split in SPLITS)
    if not any(given):
        train = list(range(len(given)))
    if settings.folds:
        return splitter.cross_validation(train + valid + test, settings.folds)
    if not train:
        raise TrimodalError(
            "the corpus's split has no train clips. Mark some, or set split.given to false."
        )
    if not valid:
        units = splitter.units(train, needed=2 if test else 3)
        if not test:
            held, units = _take(units, settings.test, leave=2)
            test = _clips(held)
        held, units = _take(_spread(units), settings.valid, leave=1)
        train, valid = _clips(units), _clips(held)
    return [_fold(train, valid, test)]


class _Splitter:
    def __init__(
        self, manifest: Manifest, settings: SplitSettings, task: Task, labels: NDArray[np.float64]
    ) -> None:
        self.entries = manifest.entries
        self.settings = settings
        self.labelled = np.isfinite(labels).sum(axis=1).tolist()
        self.labels = labels
        self.classes = labels[:, 0].tolist() if task.kind == "multiclass" else [-1] * len(labels)

    def units(self, clips: Sequence[int], needed: int) -> list[_Unit]:
        """The units that have a label, shuffled by the seed."""
        by, seed = self.settings.by, self.settings.seed
        found = find_units([self.entries[index] for index in clips], by, needed)
        units = []
        for name in sorted(found, key=lambda name: _lot(seed, name)):
            members = [clips[index] for index in found[name]]
            if classes := [self.classes[index] for index in members if self.labelled[index]]:
                stratum = classes[0] if len(set(classes)) == 1 else -1
                units.append(_Unit(members, len(classes), stratum))
        if len(units) < needed:
            named = by != "speaker" or any(self.entries[index].speaker for index in clips)
            raise TrimodalError(
                f"this split needs {needed} labelled {by if named else 'recording'}s to keep "
                f"apart, and there are {len(units)}. "
                + (
                    "Lower split.folds, or set"
                    if self.settings.folds
                    else "Add a split column, or set"
                )
                + " split.by to group or clip, which lets a speaker be in several splits."
            )
        if by == "speaker":
            self._require_whole_recordings(units)
        return units

    def _require_whole_recordings(self, units: Sequence[_Unit]) -> None:
        """With a label per recording, a recording on two sides would give its label away."""
        places: dict[str, set[_Unit]] = defaultdict(set)
        labels: dict[str, set[bytes]] = defaultdict(set)
        for unit in units:
            for index in unit.clips:
                if (group := self.entries[index].group) and self.labelled[index]:
                    places[group].add(unit)
                    labels[group].add(self.labels[index].tobytes())
        cut = sorted(group for group in places if len(places[group]) > 1)
        if cut and all(len(written) == 1 for written in labels.values()):
            raise TrimodalError(
                f"each recording has one label, and keeping speakers apart would cut through "
                f"{some(cut)}. Set split.by to group, or give each recording one speaker."
            )

    def cross_validation(self, clips: Sequence[int], count: int) -> list[Fold]:
        """Test each unit once. Validation starts from the next fold, so it goes round too."""
        units = self.units(clips, needed=max(count, 3))
        place = _deal(units, count)
        folds = []
        for fold in range(count):
            rest = _spread([unit for unit in units if place[unit] != fold])
            if len(rest) < 2:
                raise TrimodalError(
                    f"fold {fold} leaves one {self.settings.by} for both training and validation. "
                    "Raise split.folds."
                )
            turn = {unit: (place[unit] - fold) % count for unit in rest}
            valid, train = _take(sorted(rest, key=turn.__getitem__), self.settings.valid, leave=1)
            test = [unit for unit in units if place[unit] == fold]
            folds.append(_fold(_clips(train), _clips(valid), _clips(test)))
        return folds


def _lot(seed: int, name: str) -> bytes:
    return hashlib.blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=16).digest()


def _spread(units: Sequence[_Unit]) -> list[_Unit]:
    """Order units so that the first few, however many, have the classes' own proportions."""
    totals = Counter(unit.stratum for unit in units)
    seen: Counter[float] = Counter()
    place = {}
    for unit in units:
        place[unit] = (seen[unit.stratum] + 0.5) / totals[unit.stratum]
        seen[unit.stratum] += 1
    return sorted(units, key=place.__getitem__)


def _take(units: Sequence[_Unit], share: float, leave: int) -> tuple[list[_Unit], list[_Unit]]:
    """Take units in turn, where each brings their share nearer. At least one is taken."""
    wanted = share * sum(unit.size for unit in units)
    taken: set[_Unit] = set()
    for unit in units:
        if unit.size < 2 * wanted and len(taken) < len(units) - leave:
            taken.add(unit)
            wanted -= unit.size
    taken = taken or {min(units, key=lambda unit: unit.size)}
    return [unit for unit in units if unit in taken], [unit for unit in units if unit not in taken]


def _deal(units: Sequence[_Unit], count: int) -> dict[_Unit, int]:
    """Give each unit, largest first, to the fold that has least of its class and then of all."""
    loads: dict[float, list[int]] = defaultdict(lambda: [0] * count)
    totals = [0] * count
    place = {}
    for unit in sorted(units, key=lambda unit: (unit.stratum, -unit.size)):
        load = loads[unit.stratum]
        _, _, fold = min(zip(load, totals, range(count), strict=True))
        load[fold] += unit.size
        totals[fold] += unit.size
        place[unit] = fold
    return place


def _clips(units: Iterable[_Unit]) -> list[int]:
    return [index for unit in units for index in unit.clips]


def _fold(*splits: list[int]) -> Fold:
    return Fold(*(np.array(sorted(clips), np.int64) for clips in splits))
