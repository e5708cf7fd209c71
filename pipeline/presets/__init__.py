"""Ready-made settings. A preset is a `params.yaml`, with named overlays under `options`."""

import fnmatch
import io
import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.params import SECTIONS, Params, parse_yaml, yaml_writer

_FOLDER = Path(__file__).parent
_NAMED = ("features", "models", "ensembles")


def names() -> list[str]:
    """Every preset."""
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def load(preset: str, options: Iterable[str] = ()) -> dict[str, Any]:
    """A preset's settings, with some of its options applied in order."""
    # The trip through JSON gives each use of a YAML anchor its own copy.
    raw = json.loads(json.dumps(parse_yaml(_text(preset), preset)))
    overlays = raw.get("options", {})
    settings = {key: value for key, value in raw.items() if key in SECTIONS}

    chosen: dict[str, None] = {}

    def gather(option: str) -> None:
        if option not in overlays:
            raise TrimodalError(f"{preset} has no option {option!r}. {not_among(option, overlays)}")
        for earlier in overlays[option].get("with", ()):
            gather(earlier)
        chosen[option] = None

    for option in options:
        gather(option)
    # An option with a pattern must see every name that the others bring.
    for option in sorted(chosen, key=lambda option: _has_pattern(overlays[option])):
        merge(settings, {key: it for key, it in overlays[option].items() if key != "with"})
    return settings


def options(preset: str) -> list[str]:
    """The names of a preset's options."""
    return list(parse_yaml(_text(preset), preset).get("options", ()))


def merge(settings: dict[str, Any], changes: Mapping[str, Any], path: tuple[str, ...] = ()) -> None:
    """Apply changes in place.

    Null removes a named block, or a model's input or adapter. A name with `*` stands for every
    block that it matches.
    """
    for key, value in changes.items():
        if len(path) == 1 and path[0] in _NAMED and "*" in key:
            merge(settings, {name: deepcopy(value) for name in fnmatch.filter(settings, key)}, path)
        elif value is None and path[:1] and path[0] in _NAMED and _names_blocks(path):
            settings.pop(key, None)
        elif isinstance(value, dict):
            if not isinstance(settings.get(key), dict) or _other_kind(settings[key], value):
                settings[key] = {}
            merge(settings[key], value, (*path, key))
        else:
            settings[key] = value


def assignment(text: str) -> dict[str, Any]:
    """Read `a.b=1` as `{"a": {"b": 1}}`. The value is YAML."""
    key, _, value = text.partition("=")
    change = parse_yaml(value, f"the value of {key}")
    for step in reversed(key.strip().split(".")):
        change = {step: change}
    return dict(change)


def render(preset: str, params: Params) -> str:
    """The text of `params.yaml`, with every default spelt out.

    `dvc exp run -S` can then set any key, and a later release's defaults change no study.
    """
    named: dict[str, dict[str, Any]] = {
        "features": {
            name: {"extractor": spec.extractor, **asdict(spec.settings)}
            for name, spec in params.features.items()
        },
        "models": {
            name: {"model": spec.model, **asdict(spec.settings)}
            for name, spec in params.models.items()
        },
        "ensembles": {name: asdict(settings) for name, settings in params.ensembles.items()},
    }
    header = takewhile(lambda line: line.startswith("#"), _text(preset).splitlines())
    text = io.StringIO("\n".join([*header, ""]))
    text.seek(0, io.SEEK_END)
    yaml = yaml_writer()
    for section in SECTIONS:
        text.write("\n")
        block = named[section] if section in named else asdict(getattr(params, section))
        yaml.dump({section: _styled(block)}, text)
    return text.getvalue()


def _text(preset: str) -> str:
    if preset not in names():
        raise TrimodalError(f"there is no preset {preset!r}. {not_among(preset, names())}")
    return (_FOLDER / f"{preset}.yaml").read_text(encoding="utf-8")


def _has_pattern(overlay: Mapping[str, Any]) -> bool:
    return any("*" in name for section in _NAMED for name in overlay.get(section, ()))


def _names_blocks(path: tuple[str, ...]) -> bool:
    return len(path) == 1 or path[-1] in ("inputs", "phases", "adapters")


def _other_kind(block: Mapping[str, Any], changes: Mapping[str, Any]) -> bool:
    """Another extractor has other keys, so its block starts afresh."""
    return bool(changes.get("extractor", block.get("extractor")) != block.get("extractor"))


def _styled(value: object) -> object:
    if isinstance(value, dict):
        return CommentedMap({key: _styled(item) for key, item in value.items()})
    if isinstance(value, tuple | list):
        items = CommentedSeq(map(_styled, value))
        items.fa.set_flow_style()
        return items
    return value
