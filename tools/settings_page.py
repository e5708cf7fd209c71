"""Write docs/settings.md from the settings classes: `python -m tools.settings_page`."""

import json
import typing
from collections.abc import Collection, Iterator
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path
from typing import Any

from trimodal.features.extractors import EXTRACTORS
from trimodal.features.settings import Runtime
from trimodal.pipeline.corpora.settings import CorpusSettings, SplitSettings, TaskSettings
from trimodal.training.evaluation.settings import EnsembleSettings, EvaluateSettings
from trimodal.training.models import MODELS
from trimodal.training.settings import AdapterSettings, ModelSettings, TrainSettings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_INTRODUCTION = """# Every setting

<!-- Generated from the code by `python -m tools.settings_page`. -->

These are the keys of `params.yaml`. `trimodal init` spells all of them out, so `dvc exp run -S` can
set any, and a later release's defaults change no study. A wrong key or value fails in `plan`.

`trimodal init --set KEY=VALUE` takes the same dotted paths. There a name with `*` stands for every
block that it matches (`models.*.seeds=10`), and `null` removes a block (`models.qap=null`).
"""


def page() -> str:
    """The whole page."""
    return "\n".join([_INTRODUCTION, *_sections()])


def _sections() -> Iterator[str]:
    plain = {"corpus": CorpusSettings, "task": TaskSettings, "split": SplitSettings}
    yield from (_table(f"## `{name}`", kind) for name, kind in plain.items())
    yield "## `features.<name>`\n\nEach has an `extractor`, and that extractor's keys.\n"
    for name in EXTRACTORS.builtin:
        yield _table(f"### `extractor: {name}`", EXTRACTORS[name].settings_type)
    yield _table("## `models.<name>`", ModelSettings)
    yield _table("### `train`", TrainSettings)
    yield _table("### `adapters.<feature>`", AdapterSettings)
    shared = [key.name for key in fields(ModelSettings)]
    for name in MODELS.builtin:
        yield _table(f"### `model: {name}`", MODELS[name].settings_type, shared)
    yield _table("## `ensembles.<name>`", EnsembleSettings)
    yield _table("## `evaluate`", EvaluateSettings)
    yield _table("## `runtime`", Runtime)


def _table(heading: str, kind: Any, without: Collection[str] = ()) -> str:
    types = typing.get_type_hints(kind)
    rows = [
        f"| `{key.name}` | {_default(key)} | {_allowed(key, types[key.name])} | "
        f"{key.metadata['description']} |"
        for key in fields(kind)
        if key.name not in without
    ]
    header = ["| Key | Default | Allowed | Meaning |", "| --- | --- | --- | --- |"] if rows else []
    return "\n".join([heading, "", kind.__doc__.splitlines()[0], "", *header, *rows, ""])


def _default(key: Field[Any]) -> str:
    if key.default_factory is MISSING:
        return "required"
    value = key.default_factory()
    if is_dataclass(value):
        return "see below"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _allowed(key: Field[Any], kind: object) -> str:
    if typing.get_origin(kind) is typing.Literal:
        return ", ".join(f"`{choice}`" for choice in typing.get_args(kind))
    return ", ".join(
        f"{sign} {key.metadata[b]}" for b, sign in _BOUNDS.items() if b in key.metadata
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
