"""What `plan` decided, as the later stages and a clone without the corpus read it.

The files hold no absolute path and no time.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Clip
from trimodal.features.files import write_text
from trimodal.features.formats import require_format
from trimodal.features.recipe import Recipe
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.training.dataset import Fold
from trimodal.training.task import Task

FORMAT = 1
_CLIP_COLUMNS = ("id", "start", "end", "channel", "side", "text", "cut")
_ENTRY_COLUMNS = ("labels", "speaker", "group", "position", "session", "split")


@dataclass(frozen=True)
class Plan:
    """The clips, their labels and folds, and the features to be had of them."""

    corpus: str  # a digest of the settings that the manifest was read with
    split: str  # and of those that the folds were made with
    manifest: Manifest
    digests: Mapping[Path, str]  # of the files that the features read
    task: Task
    labels: NDArray[np.float64]
    folds: Sequence[Fold]
    recipes: Mapping[str, Recipe]  # those that feed others first
    readers: Mapping[str, Sequence[str]]  # the features of each model

    @cached_property
    def clips(self) -> list[Clip]:
        """The clips that need features, in the manifest's order."""
        return clips_in_folds(self.manifest, self.folds)

    def write(self, folder: Path, corpus_path: Path) -> None:
        """Save it, with paths relative to the corpus."""
        features = {name: recipe.to_json() for name, recipe in self.recipes.items()}
        labels = {
            "split": self.split,
            "kind": self.task.kind,
            "names": self.task.names,
            "unseen": self.task.unseen,
            "labels": np.where(np.isnan(self.labels), np.array(None), self.labels).tolist(),
            "folds": [[part.tolist() for part in f] for f in self.folds],
        }
        for name, content in {
            "labels": labels,
            "features": {"format": FORMAT, "recipes": features, "readers": self.readers},
            "manifest": self._manifest_json(corpus_path),  # last: it shows that there is a plan
        }.items():
            write_text(folder / f"{name}.json", json.dumps(content))

    @classmethod
    def read(cls, folder: Path, corpus_path: Path) -> Self:
        """Read what `write` saved. Raises `FileNotFoundError` where there is no plan."""
        recipes, readers = read_features(folder)
        saved, labels = _load(folder / "manifest.json"), _load(folder / "labels.json")
        root = Path(os.path.normpath(corpus_path / saved["root"]))

        @cache
        def path(name: str | None) -> Path | None:
            return None if name is None else Path(os.path.normpath(f"{root}/{name}"))

        columns = saved["clips"]
        entries = []
        for values in zip(*columns.values(), strict=True):
            row = dict(zip(columns, values, strict=True))
            own = {name: row.pop(name) for name in _CLIP_COLUMNS}
            own["cut"] = own["cut"] and tuple(own["cut"])
            clip = Clip(media=path(row.pop("media")), audio=path(row.pop("audio")), **own)
            entries.append(Entry(clip, tuple(row.pop("labels")), **row))
        return cls(
            saved["corpus"],
            labels["split"],
            Manifest(root, tuple(saved["label_columns"]), tuple(entries), tuple(saved["targets"])),
            {file: digest for name, digest in saved["digests"].items() if (file := path(name))},
            Task(labels["kind"], tuple(labels["names"]), tuple(labels["unseen"])),
            np.array(labels["labels"], np.float64),
            [Fold(*(np.array(part, np.int64) for part in fold)) for fold in labels["folds"]],
            recipes,
            readers,
        )

    def _manifest_json(self, corpus_path: Path) -> dict[str, Any]:
        root, entries = self.manifest.root, self.manifest.entries
        clips = [entry.clip for entry in entries]
        inside = f"{root}/"

        def name(path: Path | None) -> str | None:
            if path is None:
                return None
            text = str(path)
            return text[len(inside) :] if text.startswith(inside) else os.path.relpath(text, root)

        columns = {key: [getattr(clip, key) for clip in clips] for key in _CLIP_COLUMNS}
        columns["media"] = [name(clip.media) for clip in clips]
        columns["audio"] = [name(clip.audio) for clip in clips]
        columns |= {key: [getattr(entry, key) for entry in entries] for key in _ENTRY_COLUMNS}
        return {
            "corpus": self.corpus,
            "root": os.path.relpath(root, corpus_path),
            "label_columns": self.manifest.label_columns,
            "targets": self.manifest.targets,
            "clips": columns,
            "digests": dict(sorted((name(file), digest) for file, digest in self.digests.items())),
        }


def clips_in_folds(manifest: Manifest, folds: Sequence[Fold]) -> list[Clip]:
    """The clips that are in some split."""
    used = np.unique(np.concatenate([it for f in folds for it in f]))
    return [manifest.entries[at].clip for at in used.tolist()]


def read_features(folder: Path) -> tuple[dict[str, Recipe], dict[str, list[str]]]:
    """A saved plan's `recipes` and `readers`, without its clips."""
    saved = _load(folder / "features.json")
    require_format(saved["format"], FORMAT, f"the plan in {folder}")
    recipes = {name: Recipe.from_json(recipe) for name, recipe in saved["recipes"].items()}
    return recipes, saved["readers"]


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())
