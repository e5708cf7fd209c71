"""The one path from clips to rows, shared by extraction, prediction and the Python API."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
from trimodal.features.extractor import AnyExtractor
from trimodal.features.isolation import Workers, attempt
from trimodal.features.recipe import Recipe
from trimodal.features.settings import Runtime

Job = tuple[Clip, Rows | None]  # a clip, and the rows of the feature upstream

# The model works on one group of decoded clips while the next is being decoded.
_GROUP_CLIPS = 24
_GROUP_TEXTS = 256
_GROUP_BYTES = 256 << 20


@dataclass(frozen=True)
class _Prepared:
    value: object


@dataclass(frozen=True)
class Extracted:
    """The features of some loose clips."""

    features: Mapping[str, Sequence[Rows]]
    clips: Sequence[Clip]  # with their transcripts
    failed: Mapping[int, str]  # why the clip at each position could not be read


class Engine:
    """Holds decoding processes and loaded models between calls. Close it when done."""

    def __init__(self, runtime: Runtime | None = None) -> None:
        self.runtime = runtime or Runtime()
        self._workers = Workers(self.runtime.workers, self.runtime.clip_timeout)
        self._extractors: dict[str, AnyExtractor] = {}

    def compute(self, recipe: Recipe, jobs: Sequence[Job]) -> Iterator[Rows | UnreadableError]:
        """Give each clip's rows in order, or the reason why it could not be read."""
        if not jobs:
            return
        extractor = self._extractor(recipe)
        if extractor.reads in ("sound", "picture"):
            # The children get an extractor of their own, which has loaded no model.
            prepare = partial(_prepare, recipe.build(self.runtime))
            groups = _groups(self._workers.map(prepare, jobs, ahead=_GROUP_CLIPS), _GROUP_CLIPS)
        else:
            steps = (attempt(partial(_prepare, extractor), job) for job in jobs)
            groups = _groups(steps, _GROUP_TEXTS)
        for group in groups:
            ready = [step.value for step in group if isinstance(step, _Prepared)]
            encoded = iter(extractor.encode(ready) if ready else ())
            for step in group:
                yield _checked(next(encoded), recipe) if isinstance(step, _Prepared) else step

    def features(self, recipes: Mapping[str, Recipe], clips: Sequence[Clip]) -> Extracted:
        """Compute features of loose clips, storing nothing.

        A `transcript` among the recipes goes first, and fills in missing text.
        """
        done: dict[str, list[Rows]] = {}
        failed: dict[int, str] = {}
        filled = list(clips)

        def compute(recipe: Recipe, chosen: Iterable[int]) -> list[Rows]:
            if recipe.name not in done:
                fed = compute(recipe.upstream, range(len(clips))) if recipe.upstream else None
                chosen = [at for at in chosen if at not in failed]
                jobs = [(filled[at], fed[at] if fed else None) for at in chosen]
                done[recipe.name] = rows = [Rows.empty("not read")] * len(clips)
                for at, result in zip(chosen, self.compute(recipe, jobs), strict=True):
                    if isinstance(result, UnreadableError):
                        failed[at] = str(result)
                    else:
                        rows[at] = result
            return done[recipe.name]

        silent = untranscribed(clips)
        for recipe in filter(is_transcript, recipes.values()):
            heard = compute(recipe, silent)
            for at in silent:
                filled[at] = with_transcript(filled[at], heard[at])
        features = {name: compute(recipe, range(len(clips))) for name, recipe in recipes.items()}
        return Extracted(features, filled, failed)

    def unload(self, keep: Recipe | None = None) -> None:
        """Free the memory of the models loaded so far."""
        kept = keep.name if keep else None
        self._extractors = {name: it for name, it in self._extractors.items() if name == kept}

    def close(self) -> None:
        """End the decoding processes."""
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _extractor(self, recipe: Recipe) -> AnyExtractor:
        if recipe.name not in self._extractors:
            recipe.require_reproducible()
            extractor = recipe.build(self.runtime)
            for role in extractor.weights():
                extractor.fetch(role)  # once and here, or missing weights would fail every clip
            self._extractors[recipe.name] = extractor
        return self._extractors[recipe.name]


def is_transcript(recipe: Recipe) -> bool:
    """Whether a feature is there to fill in missing text."""
    return recipe.extractor == "transcript"


def untranscribed(clips: Sequence[Clip]) -> list[int]:
    """The positions of the clips that have sound and no text."""
    return [at for at, clip in enumerate(clips) if not clip.text and clip.sound]


def with_transcript(clip: Clip, rows: Rows) -> Clip:
    """The clip with the words that were heard in it."""
    from trimodal.features.extractors.transcript import text_of

    return replace(clip, text=text_of(rows) if len(rows) else "")


def _prepare(extractor: AnyExtractor, job: Job) -> _Prepared | Rows:
    clip, upstream = job
    if upstream is not None and not len(upstream):
        return Rows.empty(upstream.reason)
    try:
        return _Prepared(extractor.prepare(clip, upstream))
    except EmptyError as nothing:
        return Rows.empty(str(nothing))


_Step = _Prepared | Rows | UnreadableError


def _groups(steps: Iterable[_Step], most: int) -> Iterator[list[_Step]]:
    group: list[_Step] = []
    clips = size = 0
    for step in steps:
        group.append(step)
        if isinstance(step, _Prepared):
            clips, size = clips + 1, size + _bytes(step.value)
        if clips >= most or size >= _GROUP_BYTES:
            yield group
            group, clips, size = [], 0, 0
    yield group


def _bytes(value: object) -> int:
    if is_dataclass(value):
        return sum(_bytes(getattr(value, key.name)) for key in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(_bytes, value))
    return value.nbytes if isinstance(value, np.ndarray) else 0


def _checked(rows: Rows, recipe: Recipe) -> Rows | UnreadableError:
    if rows.spans.shape != (len(rows), 2):
        raise TrimodalError(
            f"the {recipe.extractor} extractor gave {len(rows)} rows and spans of shape "
            f"{rows.spans.shape}; each row needs a start and an end"
        )
    if not np.isfinite(rows.values).all():
        return UnreadableError(f"{recipe.extractor} gave values that are not finite")
    return rows if len(rows) else Rows.empty(rows.reason or "no rows")
