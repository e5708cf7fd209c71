"""Removing everything that was computed from some clips, when consent is withdrawn."""

from collections.abc import Collection
from dataclasses import dataclass

from trimodal.features.clip import Clip
from trimodal.features.digests import file_digests
from trimodal.features.engine import is_transcript, with_transcript
from trimodal.features.errors import TrimodalError
from trimodal.features.keys import clip_keys, file_read
from trimodal.features.store.cleaning import forget, remove_clips
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.store import RECIPE, FeatureSet, Store, read_recipe
from trimodal.features.store.users import users
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.study import Study


@dataclass(frozen=True)
class Forgotten:
    """What `forget_clips` did."""

    clips: list[str]
    removed: dict[str, int]  # by feature set
    studies: list[str]  # those that still plan some of the clips, and would compute them again


def forget_clips(
    study: Study, store: Store, speakers: Collection[str], ids: Collection[str]
) -> Forgotten:
    """Remove planned clips from the study's data and from every feature set, of any settings."""
    clips = _chosen(study, speakers, ids)
    shelves = store.feature_sets()
    extractors = [shelf.recipe.build() for shelf in shelves]
    files = {file for it in extractors for clip in clips if (file := file_read(it, clip))}
    # A file may have changed since the plan, or be gone: both contents may be in the store.
    contents = [study.plan.digests, file_digests(files)]

    def keys_of(shelf: FeatureSet, clips: list[Clip]) -> list[str | None]:
        return [key for digests in contents for key in clip_keys(shelf.recipe, clips, digests)]

    heard = []
    for shelf in shelves:
        if is_transcript(shelf.recipe):
            shelf.refresh()
            for clip, key in zip(clips * len(contents), keys_of(shelf, clips), strict=True):
                if key and key in shelf:
                    heard.append(with_transcript(clip, shelf.rows(key)))
    keys = {
        shelf.recipe.name: set(filter(None, keys_of(shelf, clips + heard))) for shelf in shelves
    }
    for recipe in study.features_folder.glob(f"*/{RECIPE}"):
        remove_clips(ShardFolder(recipe.parent), keys.get(read_recipe(recipe.parent).name, ()))
    # Transcripts go last, because they are the only way to find what was derived from them.
    shelves.sort(key=lambda shelf: is_transcript(shelf.recipe))
    removed = {
        shelf.recipe.name: forget(store, shelf, keys[shelf.recipe.name]) for shelf in shelves
    }
    still = [
        f"{user.host}:{user.study}"
        for user in users(store)
        if not user.gone and any(not keys.get(n, set()).isdisjoint(k) for n, k in user.keys.items())
    ]
    removed = {name: count for name, count in removed.items() if count}
    return Forgotten([clip.id for clip in clips], removed, sorted(still))


def _chosen(study: Study, speakers: Collection[str], ids: Collection[str]) -> list[Clip]:
    entries = study.plan.manifest.entries
    known = sorted({entry.speaker for entry in entries} - {""})
    for speaker in set(speakers) - set(known):
        raise TrimodalError(
            f"the study has no speaker {speaker!r}. {not_among(speaker, known[:50])}"
        )
    for clip in set(ids) - {entry.clip.id for entry in entries}:
        raise TrimodalError(f"the study has no clip {clip!r}. Forget clips before you remove them.")
    return [it.clip for it in entries if it.speaker in speakers or it.clip.id in ids]
