"""`params.yaml`, checked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from trimodal.features.errors import TrimodalError
from trimodal.features.extractors import EXTRACTORS
from trimodal.features.recipe import FeatureSpec, in_order
from trimodal.features.registry import Registry
from trimodal.features.settings import Runtime
from trimodal.pipeline.corpora.settings import CorpusSettings, SplitSettings, TaskSettings
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.validation import ParamsError, validate, within
from trimodal.training.checks import check_model, check_paper
from trimodal.training.evaluation.settings import EnsembleSettings, EvaluateSettings
from trimodal.training.models import MODELS
from trimodal.training.settings import ModelSettings
from trimodal.training.task import Task

T = TypeVar("T")

SECTIONS = ("corpus", "task", "split", "features", "models", "ensembles", "evaluate", "runtime")
# Names become folders, DVC stages and steps of dotted paths.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class ModelSpec:
    """A model as a user asks for it."""

    model: str
    settings: ModelSettings


class Params:
    """Every section is checked at once but `models`, which needs torch and waits for its use."""

    def __init__(self, raw: object) -> None:
        if not isinstance(raw, dict):
            raise ParamsError(f"it should hold the sections {', '.join(SECTIONS)}")
        for key in raw.keys() - set(SECTIONS):
            raise ParamsError(f"{key} is not a section. {not_among(key, SECTIONS)}")
        self.raw: dict[str, Any] = raw
        self.corpus = validate(CorpusSettings, raw.get("corpus"), "corpus")
        self.task = validate(TaskSettings, raw.get("task"), "task")
        self.split = validate(SplitSettings, raw.get("split"), "split")
        self.evaluate = validate(EvaluateSettings, raw.get("evaluate"), "evaluate")
        self.runtime = validate(Runtime, raw.get("runtime"), "runtime")
        self.features = feature_specs(self._named("features"), self.corpus.language)
        self.model_kinds = {
            name: _kind(MODELS, "model", block, f"models.{name}")
            for name, block in self._named("models").items()
        }
        self.ensembles = {
            name: self._ensemble(name, block) for name, block in self._named("ensembles").items()
        }

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file."""
        return cls(parse_yaml(path.read_bytes(), str(path)))

    @cached_property
    def models(self) -> dict[str, ModelSpec]:
        """The models, by name."""
        return {name: self._model(name, block) for name, block in self._named("models").items()}

    def check_models(self, task: Task) -> None:
        """Check the models, and that they and the ensembles suit the task."""
        for name, ensemble in self.ensembles.items():
            with within(f"ensembles.{name}"):
                check_paper(ensemble.paper, task)
        for name, spec in self.models.items():
            with within(f"models.{name}"):
                check_model(spec.settings, task)

    def _model(self, name: str, block: Mapping[str, Any]) -> ModelSpec:
        kind = self.model_kinds[name]
        rest = {key: value for key, value in block.items() if key != "model"}
        settings = validate(MODELS[kind].settings_type, rest, f"models.{name}")
        for feature in settings.features():
            if feature not in self.features:
                raise ParamsError(
                    f"models.{name} reads {feature!r}, which is not among the features. "
                    f"{not_among(feature, self.features)}"
                )
            if self.features[feature].extractor == "transcript":
                raise ParamsError(
                    f"models.{name} reads the transcript {feature!r}. A transcript fills in "
                    "missing text by itself: give the model a text feature instead."
                )
        return ModelSpec(kind, settings)

    def _ensemble(self, name: str, block: object) -> EnsembleSettings:
        if name.lower() in map(str.lower, self.model_kinds):
            raise ParamsError(f"{name} is both a model and an ensemble. Rename one of them.")
        settings = validate(EnsembleSettings, block, f"ensembles.{name}")
        for member in settings.members:
            if member not in self.model_kinds:
                raise ParamsError(
                    f"ensembles.{name}.members has {member!r}, which is not among the models. "
                    f"{not_among(member, self.model_kinds)}"
                )
        return settings

    def _named(self, section: str) -> dict[str, dict[str, Any]]:
        blocks = self.raw.get(section) or {}
        if not isinstance(blocks, dict):
            raise ParamsError(f"{section} should hold a block for each name, and not {blocks!r}")
        for name, block in blocks.items():
            if not isinstance(name, str) or not NAME.fullmatch(name):
                raise ParamsError(
                    f"{section}.{name}: a name is text made of letters, digits, `-` and `_`"
                )
            if not isinstance(block, dict):
                raise ParamsError(f"{section}.{name} should be a block of `key: value` lines")
        if len({name.lower() for name in blocks}) < len(blocks):
            raise ParamsError(f"{section} has two names that differ only in letter case")
        return blocks


def feature_specs(
    blocks: Mapping[str, Mapping[str, Any]], language: str | None = None
) -> dict[str, FeatureSpec]:
    """Check the `features` section. An extractor with a `language` key defaults to the corpus's."""
    specs = {}
    for name, block in blocks.items():
        kind = _kind(EXTRACTORS, "extractor", block, f"features.{name}")
        settings_type = EXTRACTORS[kind].settings_type
        rest = {key: value for key, value in block.items() if key != "extractor"}
        if language and any(key.name == "language" for key in fields(settings_type)):
            rest.setdefault("language", language)
        specs[name] = FeatureSpec(kind, validate(settings_type, rest, f"features.{name}"))
    if sum(spec.extractor == "transcript" for spec in specs.values()) > 1:
        raise ParamsError("features has more than one transcript. Keep one.")
    return {name: specs[name] for name in in_order(specs)}


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Read YAML 1.2, as DVC does."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        raise TrimodalError(f"{source} is not valid YAML: {error}") from None


def yaml_writer() -> YAML:
    """Writes params.yaml for people: comments and quotes kept, no line folded, null spelt out."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.representer.add_representer(
        type(None), lambda it, _: it.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _kind(registry: Registry[T], key: str, block: Mapping[str, Any], path: str) -> str:
    kind = block.get(key)
    if isinstance(kind, str) and (kind in registry.builtin or kind in registry.targets()):
        return kind
    found = "missing" if kind is None else repr(kind)
    raise ParamsError(f"{path}.{key} is {found}. {not_among(kind, sorted(registry.targets()))}")
