"""From a model's settings and its features' recipes to what training builds it from."""

from collections.abc import Mapping
from functools import partial

from trimodal.features.recipe import Recipe
from trimodal.features.settings import Runtime
from trimodal.features.tail import Tail
from trimodal.pipeline.params import ModelSpec
from trimodal.training.models import MODELS
from trimodal.training.network import Blueprint
from trimodal.training.task import Task


def make_blueprint(spec: ModelSpec, task: Task, recipes: Mapping[str, Recipe]) -> Blueprint:
    """Tails come from the extractors that made the features, and so have the very same weights."""
    tails = {
        name: partial(_tail, recipes[name], None if adapter.tail == "all" else adapter.tail)
        for name, adapter in spec.settings.adapters.items()
        if adapter.tail
    }
    return Blueprint(MODELS[spec.model], spec.settings, task, tails)


def _tail(recipe: Recipe, depth: int | None) -> Tail:
    return recipe.build(Runtime(device="cpu")).tail(depth)  # it moves with its network
