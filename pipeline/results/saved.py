"""A trained model or ensemble, loaded from its results folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.hardware import devices
from trimodal.features.recipe import Recipe
from trimodal.pipeline.params import ModelSpec
from trimodal.pipeline.results.blueprints import make_blueprint
from trimodal.pipeline.results.card import Card, Member, inside
from trimodal.pipeline.validation import ParamsError, validate
from trimodal.training.batches import Batches
from trimodal.training.checks import check_model
from trimodal.training.dataset import Clips
from trimodal.training.evaluation.decisions import Floats, decide
from trimodal.training.inference import answers
from trimodal.training.models import MODELS
from trimodal.training.network import Network


@dataclass(frozen=True)
class Predicted:
    """The weighted mean of the runs, with a row per clip."""

    values: Floats  # (clips, outputs): probabilities, or the numbers themselves
    decisions: Floats  # a class number for `multiclass`, 0 or 1 per class for `multilabel`
    explanations: Mapping[str, Floats]  # of a model; an ensemble has none


class SavedModel:
    """Load it once, and predict many times. Nothing in its folder is run as code."""

    def __init__(self, folder: Path, card: Card, device: str) -> None:
        self.folder = folder
        self.card = card
        self.device = torch.device(devices(device)[0])
        self.task = card.task
        # Those of `features`, and of the transcript if any of them reads text.
        self.recipes = {name: Recipe.from_json(saved) for name, saved in card.recipes.items()}
        self.specs = {member.name: self._spec(member) for member in card.members}

    @classmethod
    def load(cls, folder: Path | str, device: str = "auto") -> Self:
        """Open `results/<name>`, or the `model` folder within it."""
        folder = Path(folder)
        if (folder / "model").is_dir() and not (folder / "model").is_symlink():
            folder /= "model"
        return cls(folder, Card.read(folder), device)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that `predict` must be given."""
        names = (name for spec in self.specs.values() for name in spec.settings.features())
        return tuple(dict.fromkeys(names))

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The features of each modality that it reads."""
        found: dict[str, tuple[str, ...]] = {}
        for spec in self.specs.values():
            for modality, names in spec.settings.modalities().items():
                found[modality] = tuple(dict.fromkeys((*found.get(modality, ()), *names)))
        return found

    @property
    def has_context(self) -> bool:
        """Whether it reads the neighbours of a clip in its group."""
        return any(spec.settings.has_context for spec in self.specs.values())

    @property
    def by_speaker(self) -> bool:
        """Whether it needs several clips of each speaker."""
        return any(spec.settings.by_speaker for spec in self.specs.values())

    def predict(
        self,
        features: Mapping[str, Sequence[Rows]],
        groups: Sequence[str] | None = None,
        positions: Sequence[float | None] | None = None,
        speakers: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
    ) -> Predicted:
        """Every argument has one item per clip. Clips of one call are each other's context."""
        if missing := [name for name in self.features if name not in features]:
            raise TrimodalError(f"this model also reads {', '.join(missing)}")
        count = len(features[self.features[0]])
        given = [*(features[name] for name in self.features), groups, positions, speakers, ids]
        if len(counts := {len(each) for each in given if each is not None}) > 1:
            raise TrimodalError(f"the arguments hold different numbers of clips: {sorted(counts)}")
        clips = Clips(
            ids or [str(number) for number in range(1, count + 1)],
            features,
            speakers or [""] * count,
            groups or [""] * count,
            positions or [None] * count,
        )
        values = np.zeros((count, len(self.task.names)))
        explanations: dict[str, Floats] = {}
        for member in self.card.members if count else ():
            batches = Batches(clips, self.specs[member.name].settings, self.device, member.layouts)
            for network, weight in self._networks[member.name]:
                said = answers(network, batches)
                values += weight * said.values
                for name, each in said.explanations.items():
                    explanations[name] = explanations.get(name, 0.0) + weight * each
        decisions = decide(self.task, values, np.array(self.card.thresholds))
        return Predicted(values, decisions, explanations if len(self.specs) == 1 else {})

    @cached_property
    def _networks(self) -> dict[str, list[tuple[Network, float]]]:
        total = sum(run.weight for _, run, _ in self.card.runs())
        networks: dict[str, list[tuple[Network, float]]] = {name: [] for name in self.specs}
        for member, run, name in self.card.runs():
            blueprint = make_blueprint(self.specs[member.name], self.task, self.recipes)
            network = Network(blueprint, member.layouts)
            network.load(inside(self.folder, name))
            networks[member.name].append((network.to(self.device), run.weight / total))
        return networks

    def _spec(self, member: Member) -> ModelSpec:
        try:
            settings = validate(MODELS[member.model].settings_type, member.settings, member.name)
            check_model(settings, self.task)
            if absent := set(settings.features()) - (self.recipes.keys() & member.layouts.keys()):
                raise ValueError(f"it does not describe {', '.join(sorted(absent))}")
        except (ParamsError, ValueError) as error:
            cause = error.problems if isinstance(error, ParamsError) else error
            raise TrimodalError(
                f"the model in {self.folder} is damaged, or from a later release: {cause}"
            ) from None
        return ModelSpec(member.model, settings)
