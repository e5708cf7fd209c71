"""Filling the store from someone else's feature file, with an account of what did not fit."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
from trimodal.features.extractors.imported import UNMATCHED, Imported, ImportedSettings
from trimodal.features.extractors.imported.source import Source
from trimodal.features.files import atomic
from trimodal.features.keys import clip_keys
from trimodal.features.places import locate
from trimodal.features.recipe import FeatureSpec, Recipe
from trimodal.features.store.store import Store
from trimodal.pipeline.messages import some
from trimodal.pipeline.params import NAME, yaml_writer
from trimodal.pipeline.study import Study
from trimodal.pipeline.terminal import progress


@dataclass
class Account:
    """What became of one feature's clips."""

    feature: str
    width: int
    clips: int = 0  # that have rows
    rows: int = 0
    unmatched_clips: list[str] = field(default_factory=list)  # of the corpus
    unmatched_entries: list[str] = field(default_factory=list)  # of the file
    empty: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    failed: dict[str, str] = field(default_factory=dict)  # the reason, by clip
    not_finite_values: dict[int, int] = field(default_factory=dict)  # by the file's column
    not_finite_rows: int = 0
    not_finite_clips: list[str] = field(default_factory=list)


def features_of(study: Study, file: Path) -> dict[str, ImportedSettings]:
    """The study's features that come from a file already."""
    return {
        name: spec.settings
        for name, spec in study.params.features.items()
        if isinstance(spec.settings, ImportedSettings)
        and locate(spec.settings.file).resolve() == file.resolve()
    }


def feature_name(study: Study, settings: ImportedSettings, given: str | None, several: bool) -> str:
    """A name for `features`, which stands for no other settings there."""
    same = [
        name for name, its in features_of(study, locate(settings.file)).items() if its == settings
    ]
    name = given or re.sub(r"[^a-z0-9]+", "_", Path(settings.file).stem.lower()).strip("_")
    name = name or "imported"
    if settings.field and (several or not given):
        name = f"{name}_{settings.field}"
    if same and (not given or name in same):
        return name if name in same else same[0]
    if not NAME.fullmatch(name):
        raise TrimodalError(f"{name!r} is no name for a feature. Use letters, digits, - and _.")
    if name.lower() in map(str.lower, study.params.features):
        raise TrimodalError(f"params.yaml has another feature named {name}. Choose with --name.")
    return name


def study_path(study: Study, file: Path) -> str:
    """A file's path as `params.yaml` holds it."""
    return os.path.relpath(file.parent.resolve() / file.name, study.origin)


def fill_store(
    name: str, settings: ImportedSettings, source: Source, clips: Sequence[Clip], store: Store
) -> Account:
    """Store what `dvc repro` would, reading the file once."""
    entries = {entry for clip in clips if (entry := source.find(clip)) is not None}
    if not entries:
        raise TrimodalError(
            f"no clip of the corpus is in {settings.file}. It has {some(source.entries(), 3)}; "
            f"the corpus has {some([clip.id for clip in clips], 3)}."
        )
    recipe = Recipe.of(FeatureSpec("imported", settings))
    extractor = Imported(settings)
    extractor.source = source
    account = Account(name, len(extractor.kept))
    account.unmatched_entries = [entry for entry in source.entries() if entry not in entries]
    shelf = store.feature_set(recipe)
    clips = sorted(clips, key=lambda clip: clip.id)
    keyed = list(zip(map(str, clip_keys(recipe, clips, {})), clips, strict=True))
    with progress(name, len(clips)) as advance:
        for first in range(0, len(keyed), extractor.chunk):
            chunk = dict(keyed[first : first + extractor.chunk])
            done = {}
            for key, clip in chunk.items():
                if (rows := _counted(extractor, clip, account)) is not None:
                    done[key] = rows
                advance(1)
            with shelf.claim(done, wait=True):
                shelf.refresh()
                if new := {key: rows for key, rows in done.items() if key not in shelf}:
                    shelf.add(new, extractor.columns())
    account.unmatched_clips = account.empty.pop(UNMATCHED, [])
    account.empty = dict(account.empty)
    return account


def _counted(extractor: Imported, clip: Clip, account: Account) -> Rows | None:
    try:
        found = extractor.as_found(clip)
        bad = ~np.isfinite(found.values)
        if bad.any():
            columns = Counter(extractor.kept[column] for column in np.nonzero(bad)[1].tolist())
            account.not_finite_values = dict(columns + Counter(account.not_finite_values))
            account.not_finite_rows += int(bad.any(axis=1).sum())
            account.not_finite_clips.append(clip.id)
        rows = extractor.finite(found)
    except EmptyError as nothing:
        rows = Rows.empty(str(nothing))
    except UnreadableError as error:
        account.failed[clip.id] = str(error)
        return None
    if len(rows):
        account.clips += 1
        account.rows += len(rows)
    else:
        account.empty[rows.reason].append(clip.id)
    return rows


def add_to_params(study: Study, features: Mapping[str, ImportedSettings]) -> None:
    """Write features into `params.yaml`, keeping its comments."""
    yaml, path = yaml_writer(), study.root / "params.yaml"
    params = yaml.load(path)
    params["features"] = params.get("features") or {}
    for name, settings in features.items():
        block = {key: value for key, value in asdict(settings).items() if value}
        if settings.columns:
            block["columns"] = yaml.load(str(list(settings.columns)))  # on one line
        params["features"][name] = {"extractor": "imported", **block}
    with atomic(path) as scratch:
        yaml.dump(params, scratch)
