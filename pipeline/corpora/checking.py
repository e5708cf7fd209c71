"""Everything that is wrong with a corpus, found before any feature is computed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trimodal.features.clip import Clip
from trimodal.features.digests import file_digests
from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.isolation import Workers
from trimodal.features.settings import Runtime
from trimodal.pipeline.corpora.cells import is_missing, label_key
from trimodal.pipeline.corpora.id_lists import listed_splits
from trimodal.pipeline.corpora.inspection import inspect
from trimodal.pipeline.corpora.labels import encode_labels, guess_kind
from trimodal.pipeline.corpora.leakage import shared_media, shared_people
from trimodal.pipeline.corpora.manifest import SPLITS, Manifest, Problem
from trimodal.pipeline.corpora.reading import read_with_problems
from trimodal.pipeline.corpora.settings import CorpusSettings, TaskSettings
from trimodal.pipeline.messages import some
from trimodal.pipeline.terminal import progress

NO_SPLIT = "none"

# A corpus may lack a whole modality. It is worth a word only when some clips differ from the rest.
_BY_DESIGN = ("no sound", "no picture", "empty transcript")
_FEW_SCORES = 12


@dataclass(frozen=True)
class Findings:
    """Counts of the clips that could be listed, and every problem."""

    clips: int
    speakers: int
    splits: dict[str, int]
    labels: dict[str, dict[str, int]]  # by label, then by split
    problems: list[Problem]


def check_corpus(
    settings: CorpusSettings,
    task: TaskSettings | None = None,
    lists: str | None = None,
    runtime: Runtime | None = None,
    decode: bool = True,
) -> Findings:
    """Read a corpus and its files. Without a task, the labels say what kind they are."""
    manifest = read_with_problems(settings)
    if lists:
        pairs = zip(manifest.entries, listed_splits(manifest, lists), strict=True)
        manifest = replace(manifest, entries=tuple(replace(e, split=split) for e, split in pairs))
    entries = manifest.entries
    clips = [entry.clip for entry in entries]
    labels, problems = _labels(manifest, task)
    problems += _files(clips, settings, runtime or Runtime(), decode)
    problems += [
        Problem(clip.id, "empty transcript", "it has no text", "warning")
        for clip in clips
        if not clip.text
    ]
    problems += _leaks(manifest)
    kinds = Counter(problem.kind for problem in problems)
    usual = {kind for kind in _BY_DESIGN if kinds[kind] == len(clips)}
    usual |= {"no picture"} if kinds["no picture"] > len(clips) / 2 else set()
    problems = [*manifest.problems, *(problem for problem in problems if problem.kind not in usual)]
    return Findings(
        clips=len(clips),
        speakers=len({entry.speaker for entry in entries} - {""}),
        splits=_by_split(manifest, [True] * len(clips)),
        labels=labels,
        problems=sorted(problems, key=lambda problem: (problem.severity, problem.kind)),
    )


def _by_split(manifest: Manifest, chosen: Sequence[bool]) -> dict[str, int]:
    pairs = zip(manifest.entries, chosen, strict=True)
    counts: Counter[str] = Counter(entry.split or NO_SPLIT for entry, its in pairs if its)
    return {split: counts[split] for split in (*SPLITS, NO_SPLIT) if counts[split]}


def _labels(
    manifest: Manifest, settings: TaskSettings | None
) -> tuple[dict[str, dict[str, int]], list[Problem]]:
    if not manifest.entries:
        return {}, []
    if settings is None and not (written := _written_labels(manifest)):
        others = some([name for name in manifest.label_columns if name not in manifest.targets], 20)
        cause = "no clip has a value in a `label` column"
        cause += f". Rename one of {others}, or name it in corpus.columns.label." * bool(others)
        return {}, [Problem("", "no labels", cause, "warning")]
    if settings is None:
        several = len(manifest.targets) > 1 or len(written) > _FEW_SCORES
        kind = guess_kind(manifest) or ("regression" if several else "multiclass")
        settings = TaskSettings(kind=kind)
    try:
        task, labels = encode_labels(manifest, settings)
    except TrimodalError as error:
        return {}, [Problem("", "bad label", str(error))]
    if task.kind == "multiclass":
        marks = {name: labels[:, 0] == index for index, name in enumerate(task.names)}
    elif task.kind == "multilabel":
        marks = dict(zip(task.names, labels.T == 1, strict=True))
    elif task.kind == "sentiment":
        score = labels[:, 0]
        marks = {"below 0": score < 0, "0": score == 0, "above 0": score > 0}
    else:
        marks = {
            f"{name}, {np.nanmin(column):g} to {np.nanmax(column):g}": ~np.isnan(column)
            for name, column in zip(task.names, labels.T, strict=True)
            if not np.isnan(column).all()
        }
    unlabelled = [manifest.entries[at].clip for at in np.flatnonzero(np.isnan(labels).all(axis=1))]
    return {name: _by_split(manifest, chosen.tolist()) for name, chosen in marks.items()}, [
        Problem(clip.id, "unlabelled", "it has no label", "warning") for clip in unlabelled
    ]


def _written_labels(manifest: Manifest) -> set[str]:
    columns = [manifest.column(name) for name in manifest.targets]
    written = {entry.labels[at] for entry in manifest.entries for at in columns}
    return {label_key(cell) for cell in written if not is_missing(cell)}


def _files(
    clips: Sequence[Clip], settings: CorpusSettings, runtime: Runtime, decode: bool
) -> Iterator[Problem]:
    clips = [clip for clip in clips if clip.sound]
    files = [file for clip in clips for file in (clip.media, clip.audio) if file]
    # A layout names its files whether or not the user has them, and text alone makes a study.
    if files and settings.format != "manifest" and not any(file.exists() for file in files):
        cause = f"no media file is there, such as {files[0]}. Only the text can be used."
        yield Problem("", "no media", cause, "warning")
        return
    with (
        Workers(runtime.workers, runtime.clip_timeout) as workers,
        progress("Checking media", len(clips)) as advance,
    ):
        results = workers.map(partial(inspect, decode=decode), clips, ahead=64)
        for clip, result in zip(clips, results, strict=True):
            advance(1)
            if isinstance(result, UnreadableError):
                yield Problem(clip.id, "unreadable", str(result))
            else:
                yield from result


def _leaks(manifest: Manifest) -> Iterator[Problem]:
    members = {split: [e for e in manifest.entries if e.split == split] for split in SPLITS}
    if sum(map(bool, members.values())) < 2:
        return
    yield from shared_people(members)
    files = {file for entry in manifest.entries if (file := entry.clip.sound)}
    with progress("Comparing media", len(files), "files") as advance:
        digests = file_digests(files, advance)
    yield from shared_media(members, digests)
