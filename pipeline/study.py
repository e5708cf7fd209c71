"""A study: a folder with `dvc.yaml` and `params.yaml`, and where things are in it."""

import os
from functools import cached_property
from pathlib import Path
from typing import Self

from trimodal.features.errors import TrimodalError
from trimodal.features.places import STUDY_VARIABLE, locate
from trimodal.pipeline.code import training_code
from trimodal.pipeline.inputs import Inputs
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.params import Params
from trimodal.pipeline.plan import Plan


class Study:
    """Reads each part of a study when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.origin = _origin(root)  # differs from `root` in a temporary copy for an experiment
        self.work = self.origin / ".trimodal"
        self.plan_folder = root / "data" / "plan"
        self.features_folder = root / "data" / "features"

    @staticmethod
    def is_at(folder: Path) -> bool:
        """Whether a folder is a study's own."""
        return (folder / "params.yaml").is_file() and (folder / "dvc.yaml").is_file()

    @classmethod
    def find(cls, folder: Path = Path()) -> Self | None:
        """The study at or above a folder. Relative paths in settings then start from it."""
        start = folder.resolve()
        for root in filter(cls.is_at, (start, *start.parents)):
            study = cls(root)
            os.environ[STUDY_VARIABLE] = str(study.origin)
            return study
        return None

    @classmethod
    def open(cls, folder: Path = Path()) -> Self:
        """As `find`, where there must be a study."""
        if study := cls.find(folder):
            return study
        raise TrimodalError(
            f"{folder.resolve()} is not in a study: no folder at or above it has params.yaml and "
            "dvc.yaml. Change to the study's folder, or make one with `trimodal init`."
        )

    @cached_property
    def params(self) -> Params:
        """`params.yaml`."""
        return Params.read(self.root / "params.yaml")

    @cached_property
    def plan(self) -> Plan:
        """What the last `plan` wrote."""
        try:
            return Plan.read(self.plan_folder, locate(self.params.corpus.path))
        except FileNotFoundError:
            raise TrimodalError(
                f"{self.root} has no plan yet. Run `dvc repro extract`, or `dvc pull`."
            ) from None

    def inputs(self, model: str) -> Inputs:
        """What one of `params.models` is trained on."""
        if model not in self.params.model_kinds:
            allowed = not_among(model, self.params.model_kinds)
            raise TrimodalError(f"params.yaml has no model {model!r}. {allowed}")
        spec = self.params.models[model]
        features = spec.settings.features()
        return Inputs.load(self.plan, self.features_folder, features, training_code(spec.model))


def _origin(root: Path) -> Path:
    """The user's own folder of this study. DVC names its repository when it runs a copy."""
    if named := os.environ.get("DVC_ROOT"):
        for repository in (root, *root.parents):
            if (repository / ".dvc").is_dir():
                return Path(named).resolve() / root.relative_to(repository)
    return root
