"""Making a study's shards and the store agree: damage is set aside, pulled rows taken in."""

import hashlib
import subprocess
import sys
from pathlib import Path

from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.store import RECIPE, read_recipe
from trimodal.pipeline.extraction.survey import Need, Survey
from trimodal.pipeline.terminal import say


def reconcile(survey: Survey) -> bool:
    """Go through every planned feature. Says whether any of the study's own shards was damaged."""
    own: dict[str, list[ShardFolder]] = {}
    damaged = []
    for recipe in sorted(survey.study.features_folder.glob(f"*/{RECIPE}")):
        folder = ShardFolder(recipe.parent)
        own.setdefault(read_recipe(folder.path).name, []).append(folder)
        damaged += folder.damaged()
    for shard in damaged:
        say(f"{shard} is damaged, and is removed from the study.")
        shard.unlink()
    if damaged:
        _clean_dvc_cache(survey.study.root)
    for name in survey.plan.recipes:
        need = survey.need(name)
        for shard in need.shelf.damaged(reread=bool(damaged)):
            say(f"{shard} is damaged, and is set aside as {need.shelf.set_aside(shard)}.")
        for folder in own.get(need.shelf.recipe.name, []):
            _adopt(survey, need, folder)
    return bool(damaged)


def _adopt(survey: Survey, need: Need, folder: ShardFolder) -> None:
    need.shelf.refresh()
    if not need.shelf.has_rivals and all(path.name in need.shelf.shards for path in folder.files()):
        return
    folder.refresh()
    ours = {key: min(digests) for key, digests in folder.digests(need.clips).items()}
    stored = need.shelf.digests(ours)
    survey.hold(need, {key: ours[key] for key in stored if stored[key] != {ours[key]}})
    if new := [key for key, digest in ours.items() if digest not in stored.get(key, ())]:
        need.shelf.take(folder.places(new))
        need.shelf.refresh()
        say(f"{need.name}: took {len(new)} clips from the study into the store.")


def _clean_dvc_cache(root: Path) -> None:
    """Delete what is damaged in DVC's cache, which DVC itself would trust, restore and push."""
    command = [sys.executable, "-m", "dvc", "cache", "dir"]
    found = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if found.returncode:
        return
    for path in Path(found.stdout.strip()).glob("files/md5/??/" + "?" * 30):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        if digest.hexdigest() != path.parent.name + path.name:
            path.unlink()
