"""From a preset and the words of `trimodal init` to checked settings that fit the corpus."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimodal.features.engine import untranscribed
from trimodal.features.errors import TrimodalError
from trimodal.features.keys import files_read
from trimodal.pipeline import presets
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.labels import encode_labels, guess_kind
from trimodal.pipeline.corpora.manifest import Manifest, NoMediaError
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.corpora.splits import make_folds
from trimodal.pipeline.params import Params
from trimodal.pipeline.scaffold import DEMO_CORPUS
from trimodal.pipeline.terminal import say
from trimodal.pipeline.validation import validate
from trimodal.training.task import TaskKind

_PATHS = ("path", "recordings", "lists", "file")
_TUNED_CLIPS = 5000  # up to here, two cores train a tail within about half an hour
_CORPUS = "{corpus}"  # in a preset, stands for the corpus's path


@dataclass(frozen=True)
class Request:
    """What the user typed. Paths start from the current folder."""

    folder: Path
    preset: str
    corpus: Path | None  # None takes the demo's clips along
    layout: str | None
    task: TaskKind | None
    options: Sequence[str]
    changes: Sequence[str]


def settle(request: Request) -> Params:
    """Read the corpus and check everything, so that a study that is made can be planned."""
    raw = _settings(request, request.options)
    corpus = validate(CorpusSettings, raw["corpus"], "corpus")
    manifest = read_corpus(corpus)
    raw = _settings(request, [*_suited(request.preset, corpus, manifest), *request.options])
    if not raw.setdefault("task", {}).get("kind"):
        raw["task"]["kind"] = _guess_task(manifest)
    params = Params(raw)
    task, labels = encode_labels(manifest, params.task)
    fold = make_folds(manifest, params.split, task, labels)[0]
    files = files_read(params.features.values(), [entry.clip for entry in manifest.entries])
    if files and not any(file.exists() for file in files):
        raise NoMediaError(files)
    params.check_models(task)
    say(
        f"{len(manifest.entries)} clips ({len(fold.train)} train, {len(fold.valid)} valid, "
        f"{len(fold.test)} test{' in the first fold' if params.split.folds else ''}); "
        f"{task.kind} of {', '.join(task.names)}."
    )
    if count := _to_transcribe(params, manifest):
        say(f"{count} clips have no text, so Whisper will transcribe them.")
        raw["features"]["transcript"] = {"extractor": "transcript"}
    _rebase(raw, request)
    return Params(raw)


def _settings(request: Request, options: Sequence[str]) -> dict[str, Any]:
    raw = presets.load(request.preset, options)
    corpus = raw.setdefault("corpus", {})
    corpus["path"] = str(request.corpus or DEMO_CORPUS / "manifest.csv")
    if request.corpus and request.preset == "demo":
        corpus["synthetic"] = False
    if request.layout:
        corpus["format"] = request.layout
    if request.task:
        raw.setdefault("task", {})["kind"] = request.task
    for change in request.changes:
        presets.merge(raw, presets.assignment(change))
    validate(CorpusSettings, raw["corpus"], "corpus")
    for block, key in _values(raw):
        if block[key].startswith(_CORPUS):
            block[key] = corpus["path"] + block[key].removeprefix(_CORPUS)
    return raw


def _values(raw: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Every text value that could be a path, as its block and key."""
    for block in (raw["corpus"], raw.get("split"), *(raw.get("features") or {}).values()):
        if isinstance(block, dict):
            yield from ((block, key) for key, value in block.items() if isinstance(value, str))


def _suited(preset: str, corpus: CorpusSettings, manifest: Manifest) -> Iterator[str]:
    """The options of a preset that a corpus calls for."""
    offered = presets.options(preset)
    english = corpus.language.lower().startswith("en")
    if "multilingual" in offered and not english:
        say(f"The language is {corpus.language}, so the text encoder is a multilingual one.")
        yield "multilingual"
    groups = [entry.group for entry in manifest.entries if entry.group]
    if context := "context" in offered and len(set(groups)) < len(groups):
        say("Clips share recordings, so the model `context` also reads each clip's neighbours.")
        yield "context"
    if "tail" in offered and english and len(manifest.entries) <= _TUNED_CLIPS:
        yield "tail-context" if context else "tail"


def _guess_task(manifest: Manifest) -> TaskKind:
    if kind := guess_kind(manifest):
        return kind
    if not manifest.targets:
        raise TrimodalError(
            f"the corpus has no `label` column; its other columns: "
            f"{', '.join(manifest.label_columns) or 'none'}. Name yours with "
            "--set corpus.columns.label=NAME, or several with --task and --set task.columns=[A,B]."
        )
    raise TrimodalError(
        "the labels do not show the task: whole numbers could be classes or scores. Add --task "
        "with multiclass, multilabel, regression or sentiment."
    )


def _to_transcribe(params: Params, manifest: Manifest) -> int:
    specs = params.features.values()
    if any(spec.extractor == "transcript" for spec in specs):
        return 0
    if not any(spec.build().reads == "text" for spec in specs):
        return 0
    clips = [entry.clip for entry in manifest.entries]
    return sum(bool((sound := clips[at].sound) and sound.exists()) for at in untranscribed(clips))


def _rebase(raw: dict[str, Any], request: Request) -> None:
    """Make the relative paths that the user typed start from the study."""
    for block, key in _values(raw):
        path = Path(block[key]).expanduser()
        # A model's name is a path only if it leads somewhere.
        is_path = key in _PATHS or ({"/", "."} & set(block[key]) and path.exists())
        if is_path and not path.is_absolute():
            block[key] = os.path.relpath(path, request.folder.resolve())
    if request.corpus is None:
        raw["corpus"]["path"] = "corpus/manifest.csv"
