"""Trying each part of an installation and of a study, without storing anything."""

import importlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.engine import Engine, is_transcript
from trimodal.features.errors import TrimodalError
from trimodal.features.hardware import cores, devices
from trimodal.features.recipe import make_recipe
from trimodal.features.store.store import Store
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.loose import extract_clips
from trimodal.pipeline.study import Study

_LIBRARIES = ("av", "cv2", "opensmile", "transformers")
_TRIED = 5  # clips that a feature may find empty before that counts as a fault


@dataclass(frozen=True)
class Finding:
    """One thing that works, or that does not, with the fix."""

    check: str
    ok: bool
    detail: str


def examine(study: Study | None) -> Iterator[Finding]:
    """Check the installation, then run a study's extractors, which fetches their weights."""
    yield _finding("commands", _commands)
    for library in _LIBRARIES:
        yield _finding(library, partial(_library, library))
    yield _finding("store", _store)
    yield _finding("device", lambda: _device(study.params.runtime.device if study else "auto"))
    if study is None:
        return
    yield (settings := _finding("params.yaml", lambda: f"{len(study.params.models)} models"))
    if not settings.ok:
        return
    clips: list[Clip] = []

    def corpus() -> str:
        clips.extend(entry.clip for entry in read_corpus(study.params.corpus).entries)
        return f"{len(clips)} clips"

    yield _finding("corpus", corpus)
    with Engine(study.params.runtime) as engine:
        for name in study.params.features:
            yield _finding(f"features.{name}", partial(_feature, study, name, clips, engine))
            engine.unload()


def _finding(check: str, attempt: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, attempt())
    except (TrimodalError, OSError) as error:
        return Finding(check, False, str(error))


def _commands() -> str:
    if not shutil.which("git"):
        raise TrimodalError("git is not installed, and DVC needs it. Install git.")
    if absent := [name for name in ("trimodal", "dvc") if not shutil.which(name)]:
        raise TrimodalError(
            f"{' and '.join(absent)} cannot be found on PATH, so `dvc repro` would fail. "
            f"Run: source {Path(sys.prefix, 'bin', 'activate')}"
        )
    return "git, dvc and trimodal are on PATH"


def _library(name: str) -> str:
    try:
        return str(importlib.import_module(name).__version__)
    except (ImportError, OSError) as error:
        raise TrimodalError(f"{error}. Install trimodal again, in a new environment.") from None


def _store() -> str:
    root = Store.default().root
    there = next(folder for folder in (root, *root.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=there).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise TrimodalError(f"{root}: {cause}. Point TRIMODAL_STORE elsewhere.") from None
    return f"{root}, {shutil.disk_usage(there).free / 1e9:.0f} GB free"


def _device(wanted: str) -> str:
    import torch

    cards = [torch.cuda.get_device_name(it) for it in devices(wanted) if it != "cpu"]
    return f"torch {torch.__version__}, {cores()} cores, {', '.join(cards) or 'no GPU'}"


def _feature(study: Study, name: str, clips: list[Clip], engine: Engine) -> str:
    recipe = make_recipe(study.params.features, name)
    reads = recipe.build().reads
    if reads == "text":
        clips = [next((clip for clip in clips if clip.text), Clip("a sample", text="It works."))]
    if not clips:
        return "its weights are here; there is no clip to try it on"
    for clip in clips[:_TRIED]:
        began = time.monotonic()
        if reads == "id":
            [rows] = engine.features({name: recipe}, [clip]).features[name]
        else:
            [rows] = extract_clips(recipe, [clip], engine)
        if len(rows) or is_transcript(recipe):
            return f"{rows.values.shape} from {clip.id}, in {time.monotonic() - began:.1f} s"
    raise TrimodalError(f"the first {len(clips[:_TRIED])} clips gave no rows: {rows.reason}")
