"""Filling the store for a study, feature by feature, and keeping count."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from trimodal.features.engine import Engine, is_transcript
from trimodal.features.keys import file_read
from trimodal.features.store.store import Store
from trimodal.pipeline.extraction.chunks import Chunk, Outcome, compute_chunk, make_chunks
from trimodal.pipeline.extraction.survey import Need, Survey
from trimodal.pipeline.terminal import say

Advance = Callable[[int], None]
Work = Callable[[], Outcome]
Track = Callable[[str, Work], Outcome]  # runs a named piece of work, and keeps a record of it


class Runner(Protocol):
    """Where chunks are computed."""

    def start(self, chunks: Sequence[Chunk], advance: Advance) -> Iterator[Work]:
        """Give one call per chunk, which returns once that chunk is done."""


@dataclass(frozen=True)
class LocalRunner:
    """Computes one chunk after another in this process."""

    store: Store
    engine: Engine

    def start(self, chunks: Sequence[Chunk], advance: Advance) -> Iterator[Work]:
        """Give one call per chunk, which computes it."""
        for chunk in chunks:
            yield partial(compute_chunk, chunk, self.store, self.engine, advance)
        self.engine.unload()


@dataclass(frozen=True)
class Tally:
    """How one feature went. Reasons are by clip id."""

    reused: int
    computed: int
    empty: dict[str, str]
    failed: dict[str, str]

    def __str__(self) -> str:
        return (
            f"{self.computed} computed, {self.reused} reused, {len(self.empty)} empty, "
            f"{len(self.failed)} failed"
        )


class Extraction:
    """One pass over a study's features."""

    def __init__(self, survey: Survey, runner: Runner) -> None:
        self.survey = survey
        self.runner = runner
        self.skips = survey.study.params.corpus.unreadable == "skip"
        self.failed: dict[str, str] = {}  # the first reason of each clip id
        self.vanished: set[str] = set()  # those of them whose file `plan` once saw

    def to_do(self, name: str) -> int:
        """How many of a feature's clips can be computed now."""
        return len(self._computable(self.survey.need(name))[0])

    def feature(
        self, name: str, track: Track = lambda _, work: work(), advance: Advance = lambda _: None
    ) -> Tally:
        """Compute a feature's missing clips, once the features that it reads are done."""
        need = self.survey.need(name)
        keys, failed = self._computable(need)
        computed, warned = 0, False
        for wait in (False, True):
            chunks = list(make_chunks(need, keys, self.survey.plan.digests, wait=wait))
            keys = set()
            for number, work in enumerate(self.runner.start(chunks, advance), 1):
                outcome = track(f"{name} {number}/{len(chunks)}", work)
                computed += outcome.computed
                failed |= outcome.failed
                keys.update(outcome.busy)
                if number == 1 and not warned and (shortage := need.shortage()):
                    say(f"Warning: {shortage}")
                    warned = True
        tally = self._tally(need, computed, failed)
        self.failed = tally.failed | self.failed
        if is_transcript(need.shelf.recipe):
            self.survey.transcribed()
        say(f"{name}: {tally}")
        return tally

    def _computable(self, need: Need) -> tuple[set[str], dict[str, str]]:
        """The missing keys that are worth trying, and why each of the others is not."""
        extractor = need.shelf.recipe.build()
        keys, failed = set(need.missing()), {}
        for clip, key in need.keys.items():
            if key not in keys:
                continue
            file = file_read(extractor, need.clips[key])
            if file and not file.is_file():
                failed[key] = f"{file} is no longer there"
                self.vanished.add(clip)
            elif extractor.upstream and clip in self.failed and not self._fed(need, clip):
                failed[key] = self.failed[clip]
        return keys - failed.keys(), failed

    def _fed(self, need: Need, clip: str) -> bool:
        recipes = self.survey.plan.recipes
        name = next(name for name in recipes if recipes[name] == need.shelf.recipe.upstream)
        feeder = self.survey.need(name)
        return feeder.keys.get(clip) in feeder.shelf

    def _tally(self, need: Need, computed: int, failed: dict[str, str]) -> Tally:
        need.shelf.refresh()
        stored = {clip: key for clip, key in need.keys.items() if key in need.shelf}
        places = self.survey.places(need, list(stored.values()))
        empty = {
            clip: reason
            for clip, (shard, at) in zip(stored, places, strict=True)
            if (reason := shard.reason(at)) is not None
        }
        reasons = {clip: f"{file} cannot be opened" for clip, file in need.absent.items()}
        reasons |= {
            clip: failed.get(key, "it was removed from the store during extraction")
            for clip, key in need.keys.items()
            if clip not in stored
        }
        return Tally(len(stored) - computed, computed, empty, reasons)
