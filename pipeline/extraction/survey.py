"""A plan laid beside the store: which rows it needs, and which of those are there."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.engine import is_transcript, untranscribed, with_transcript
from trimodal.features.files import write_text
from trimodal.features.keys import clip_keys, file_read
from trimodal.features.store import users
from trimodal.features.store.folder import Place
from trimodal.features.store.store import FeatureSet, Store
from trimodal.pipeline.plan import Plan
from trimodal.pipeline.study import Study


@dataclass(frozen=True)
class Need:
    """One feature's part of a plan."""

    name: str
    shelf: FeatureSet
    keys: dict[str, str]  # by clip id
    clips: dict[str, Clip]  # by key: clips that are alike are computed once
    absent: dict[str, Path]  # by clip id, the files that were never found

    def missing(self) -> list[str]:
        """The keys that the store lacks now."""
        self.shelf.refresh()
        return [key for key in self.clips if key not in self.shelf]

    def shortage(self) -> str | None:
        """A warning if the missing clips, at the size of the stored ones, will not fit the disk."""
        missing = self.missing()
        if not missing or not len(self.shelf):
            return None
        stored = sum(shard.path.stat().st_size for shard in self.shelf.shards.values())
        needed = stored / len(self.shelf) * len(missing)
        free = shutil.disk_usage(self.shelf.path).free
        if needed < free:
            return None
        return (
            f"{self.name} needs about {needed / 1e9:.3g} GB more, and {self.shelf.path.parent} has "
            f"{free / 1e9:.3g} GB free. Make room (`trimodal store gc`), or point TRIMODAL_STORE "
            "at a larger disk."
        )


class Survey:
    """Keys a plan's clips feature by feature, since text keys must wait for transcripts."""

    def __init__(self, study: Study, plan: Plan, store: Store) -> None:
        self.study = study
        self.plan = plan
        self.store = store
        self._held_file = study.root / ".trimodal" / "held.json"
        self._held: dict[str, dict[str, str]] = (
            json.loads(self._held_file.read_bytes()) if self._held_file.exists() else {}
        )
        self._needs: dict[str, Need] = {}

    def need(self, name: str) -> Need:
        """What a feature needs. A text feature leaves out clips that await a transcript."""
        if name not in self._needs:
            recipe, clips = self.plan.recipes[name], self.plan.clips
            extractor = recipe.build()
            if is_transcript(recipe):
                clips = [clips[at] for at in untranscribed(clips)]
            elif extractor.reads == "text":
                clips = self._with_transcripts(clips)
            need = self._needs[name] = Need(name, self.store.feature_set(recipe), {}, {}, {})
            for clip, key in zip(clips, clip_keys(recipe, clips, self.plan.digests), strict=True):
                if key:
                    need.keys[clip.id] = key
                    need.clips.setdefault(key, clip)
                else:
                    files = [file_read(step.build(), clip) for step in recipe.chain()]
                    need.absent[clip.id] = next(
                        file for file in files if file and file not in self.plan.digests
                    )
        return self._needs[name]

    def transcribed(self) -> None:
        """Key the text features again, now that the store has more transcripts."""
        self._needs = {
            name: need
            for name, need in self._needs.items()
            if need.shelf.recipe.build().reads != "text"
        }
        self.register()

    def register(self) -> None:
        """Tell the store what the study uses, so that `gc` leaves it alone."""
        keys: dict[str, set[str]] = {}
        for need in map(self.need, self.plan.recipes):
            keys.setdefault(need.shelf.recipe.name, set()).update(need.clips)
        users.register(self.store, self.study.root, keys)

    def places(self, need: Need, keys: list[str]) -> list[Place]:
        """Where the store has some keys. Of rival rows, the study keeps those that it had."""
        return need.shelf.places(keys, self._held.get(need.shelf.recipe.name))

    def hold(self, need: Need, digests: dict[str, str]) -> None:
        """Remember which of rival rows the study has, since DVC clears its data for `extract`."""
        if digests:
            self._held.setdefault(need.shelf.recipe.name, {}).update(digests)
            write_text(self._held_file, json.dumps(self._held))

    def _with_transcripts(self, clips: list[Clip]) -> list[Clip]:
        name = next((n for n, recipe in self.plan.recipes.items() if is_transcript(recipe)), None)
        if name is None:
            return clips
        need = self.need(name)
        need.shelf.refresh()
        filled = []
        for clip in clips:
            if clip.id not in need.keys and clip.id not in need.absent:
                filled.append(clip)
            elif need.keys.get(clip.id) in need.shelf:
                [(shard, position)] = self.places(need, [need.keys[clip.id]])
                filled.append(with_transcript(clip, shard.rows(position)))
        return filled
