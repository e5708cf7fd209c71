"""All that one model is trained on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from trimodal.features.digests import digest_of
from trimodal.features.engine import is_transcript, with_transcript
from trimodal.features.errors import TrimodalError
from trimodal.features.recipe import Recipe
from trimodal.features.store.reader import StoredFeature
from trimodal.features.store.store import read_recipe
from trimodal.pipeline.plan import Plan
from trimodal.training.dataset import Dataset, Fold

SKIPPED = "skipped.json"


@dataclass(frozen=True)
class Inputs:
    """The planned clips but the skipped ones, with some of their features."""

    dataset: Dataset
    folds: Sequence[Fold]
    recipes: Mapping[str, Recipe]  # of those features, and of the transcript if they read text
    stored: Mapping[str, StoredFeature]
    texts: Sequence[str]  # transcribed where the corpus has none
    skipped: Mapping[str, str]  # why each unreadable clip was left out, by id
    code: str  # the version of the training code

    @classmethod
    def load(cls, plan: Plan, folder: Path, names: Sequence[str], code: str = "") -> Self:
        """Join a plan with the features that `extract` put in a folder."""
        stored = {name: StoredFeature(folder / name) for name in names}
        skipped = json.loads((folder / SKIPPED).read_bytes())
        wanted = {clip.id for clip in plan.clips} - skipped.keys()
        kept = np.array([entry.clip.id in wanted for entry in plan.manifest.entries])
        entries = [entry for entry, keep in zip(plan.manifest.entries, kept, strict=True) if keep]
        ids = [entry.clip.id for entry in entries]
        for name, feature in stored.items():
            planned = plan.recipes.get(name)
            if not planned or feature.ids != ids or read_recipe(feature.path).name != planned.name:
                raise TrimodalError(
                    f"the extracted feature {name} is not the planned one. Run `dvc repro extract`."
                )
        recipes = {name: plan.recipes[name] for name in names}
        clips = {entry.clip.id: entry.clip for entry in entries}
        reads_text = any(recipe.build().reads == "text" for recipe in recipes.values())
        for name, recipe in plan.recipes.items():
            if reads_text and is_transcript(recipe):
                recipes[name], heard = recipe, StoredFeature(folder / name)
                for clip, rows in zip(heard.ids, heard, strict=True):
                    clips[clip] = with_transcript(clips[clip], rows)
        dataset = Dataset(
            plan.task,
            ids,
            plan.labels[kept],
            stored,
            [entry.speaker for entry in entries],
            [entry.group for entry in entries],
            [entry.position for entry in entries],
        )
        moved = np.cumsum(kept) - 1
        folds = [Fold(*(moved[part[kept[part]]] for part in fold)) for fold in plan.folds]
        texts = [clip.text for clip in clips.values()]
        return cls(dataset, folds, recipes, stored, texts, skipped, code)

    @cached_property
    def digest(self) -> str:
        """Changes with any row, label or split that training reads, and with nothing else."""
        data = self.dataset
        rows = {name: [self.recipes[name].name, it.digests()] for name, it in self.stored.items()}
        folds = [[part.tolist() for part in f] for f in self.folds]
        about = [data.ids, data.speakers, data.groups, data.positions]
        return digest_of(
            [rows, data.task.kind, data.task.names, data.labels.tolist(), folds, about]
        )

    @cached_property
    def empty(self) -> dict[str, dict[str, str]]:
        """For each feature, why each clip that has no rows has none, by id."""
        return {name: feature.empty() for name, feature in self.stored.items()}

    def verify(self) -> None:
        """Fail if a shard has been damaged since it was written."""
        for feature in self.stored.values():
            feature.verify()
