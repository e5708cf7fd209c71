"""The unit of extraction: about a minute's clips, which become one shard."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trimodal.features.clip import Clip, Rows
from trimodal.features.digests import file_digests
from trimodal.features.engine import Engine
from trimodal.features.errors import UnreadableError
from trimodal.features.keys import clip_keys, file_read
from trimodal.features.recipe import Recipe
from trimodal.features.store.store import FeatureSet, Store
from trimodal.pipeline.extraction.survey import Need

_SHARD_BYTES = 512 << 20  # a chunk of unusually long clips is written in parts


@dataclass(frozen=True)
class Chunk:
    """All that a process on any machine needs to compute some clips."""

    recipe: Recipe
    clips: Mapping[str, Clip]  # by key
    digests: Mapping[Path, str]  # what the keys take the files to hold
    wait: bool  # for clips that another process is computing, in place of passing them over


@dataclass
class Outcome:
    """What became of some keys."""

    computed: int = 0
    busy: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def make_chunks(
    need: Need, keys: set[str], digests: Mapping[Path, str], *, wait: bool
) -> Iterator[Chunk]:
    """Cut some of a feature's keys into chunks.

    The cuts are made in the whole corpus, and small parts are then joined. So a run that was
    killed goes on with the very batches, and so the very numbers, of one that was not.
    """
    recipe = need.shelf.recipe
    extractor = recipe.build()
    order = sorted(need.clips, key=lambda key: _order(need.clips[key], extractor.reads, key))
    parts: list[list[str]] = []
    for first in range(0, len(order), extractor.chunk):
        part = [key for key in order[first : first + extractor.chunk] if key in keys]
        if parts and len(parts[-1]) + len(part) <= extractor.chunk:
            parts[-1] += part
        elif part:
            parts.append(part)
    readers = [step.build() for step in recipe.chain()]
    for part in parts:
        clips = {key: need.clips[key] for key in part}
        files = {file_read(reader, clip) for reader in readers for clip in clips.values()}
        yield Chunk(recipe, clips, {file: digests[file] for file in files if file}, wait)


def compute_chunk(
    chunk: Chunk, store: Store, engine: Engine, advance: Callable[[int], None] = lambda _: None
) -> Outcome:
    """Compute and store those of a chunk's clips that nobody else has."""
    shelf = store.feature_set(chunk.recipe)
    with shelf.claim(chunk.clips, wait=chunk.wait) as claimed:
        shelf.refresh()
        held = set(claimed)
        outcome = Outcome(busy=[key for key in chunk.clips if key not in held])
        keys = [key for key in chunk.clips if key in held and key not in shelf]
        advance(len(held) - len(keys))
        finished: dict[str, Rows] = {}
        size = 0
        for key, result in _compute(chunk, keys, store, engine):
            if isinstance(result, UnreadableError):
                outcome.failed[key] = str(result)
            else:
                finished[key] = result
                size += result.values.nbytes
            if size > _SHARD_BYTES:
                _keep(finished, chunk, shelf, outcome)
                finished, size = {}, 0
            advance(1)
        _keep(finished, chunk, shelf, outcome)
    return outcome


def _keep(finished: Mapping[str, Rows], chunk: Chunk, shelf: FeatureSet, outcome: Outcome) -> None:
    """Store the clips whose files still hold what their keys stand for."""
    extractor = chunk.recipe.build()
    files = {key: file for key in finished if (file := file_read(extractor, chunk.clips[key]))}
    digests = file_digests(files.values())
    for key, file in files.items():
        if digests.get(file) != chunk.digests[file]:
            outcome.failed[key] = f"{file} has changed since `plan` read it"
    if kept := {key: rows for key, rows in finished.items() if key not in outcome.failed}:
        shelf.add(kept, extractor.columns())
        outcome.computed += len(kept)


def _compute(
    chunk: Chunk, keys: list[str], store: Store, engine: Engine
) -> Iterator[tuple[str, Rows | UnreadableError]]:
    clips = [chunk.clips[key] for key in keys]
    fed: list[Rows | None] = [None] * len(keys)
    if upstream := chunk.recipe.upstream:
        feeder = store.feature_set(upstream)
        feeder.refresh()
        fed = [feeder.rows(key) for key in clip_keys(upstream, clips, chunk.digests) if key]
    jobs = list(zip(clips, fed, strict=True))
    yield from zip(keys, engine.compute(chunk.recipe, jobs), strict=True)


def _order(clip: Clip, reads: str, key: str) -> tuple[str, float, str]:
    """Like lengths of text pad least, and spans of one file seek least."""
    if reads == "text":
        return "", len(clip.text), key
    return (clip.id if reads == "id" else str(clip.media or clip.audio)), clip.start or 0, key
