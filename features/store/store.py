"""The store: one folder of shards per recipe, shared by every study."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self

import platformdirs

from trimodal.features.files import atomic
from trimodal.features.places import locate
from trimodal.features.recipe import Recipe
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.sharing import claim, inherit, make_folder

RECIPE = "recipe.json"


class FeatureSet(ShardFolder):
    """Every clip that one recipe has been applied to."""

    def __init__(self, root: Path, recipe: Recipe) -> None:
        super().__init__(root / recipe.name)
        self.recipe = recipe
        self.lock = self.path / "lock"

    def create(self) -> None:
        """Make the folder, with its `recipe.json`."""
        if not (self.path / RECIPE).exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            make_folder(self.path)
            write_shared(self.path / RECIPE, json.dumps(self.recipe.to_json(), indent=2))

    def link(self, shard: Path) -> None:
        """Add a study's shard, and open it to the store's users."""
        super().link(shard)
        inherit(self.path / shard.name, 0o444)

    def claim(self, keys: Collection[str], *, wait: bool) -> AbstractContextManager[list[str]]:
        """Lock clips for computing. Look again, with `refresh`, once they are held."""
        self.create()
        return claim(self.lock, keys, wait=wait)

    def set_aside(self, shard: Path) -> Path:
        """Move a damaged shard out of use, and say where to."""
        make_folder(folder := self.path / "damaged")
        with suppress(FileNotFoundError):  # another study was first
            shutil.move(shard, folder / shard.name)
        return folder / shard.name


class Store:
    """A folder of feature sets."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._sets: dict[str, FeatureSet] = {}

    @classmethod
    def default(cls) -> Self:
        """The store that `TRIMODAL_STORE` names, or else the user's own."""
        named = os.environ.get("TRIMODAL_STORE")
        return cls(locate(named) if named else platformdirs.user_cache_path("trimodal") / "store")

    def feature_set(self, recipe: Recipe) -> FeatureSet:
        """The clips of a recipe. Nothing is read or made yet."""
        return self._sets.setdefault(recipe.name, FeatureSet(self.root, recipe))

    def feature_sets(self) -> list[FeatureSet]:
        """Every feature set on disk."""
        recipes = [read_recipe(path.parent) for path in sorted(self.root.glob(f"*/{RECIPE}"))]
        return [self.feature_set(recipe) for recipe in recipes]


def read_recipe(folder: Path) -> Recipe:
    """The recipe beside some shards."""
    return Recipe.from_json(json.loads((folder / RECIPE).read_bytes()))


def write_shared(path: Path, text: str) -> None:
    """Replace a text file of the store, for all of its users to read."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
        inherit(scratch)
