"""Clips and features outside any study: files, folders and manifests as a user names them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from trimodal.features.clip import Clip, Rows
from trimodal.features.engine import Engine, is_transcript, untranscribed
from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.extractors import EXTRACTORS
from trimodal.features.recipe import Recipe, make_recipe
from trimodal.features.settings import Runtime
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.manifest import Entry
from trimodal.pipeline.corpora.readers.folders import media_files
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.corpora.tables import SUFFIXES, read_text
from trimodal.pipeline.messages import not_among, some
from trimodal.pipeline.params import feature_specs
from trimodal.pipeline.validation import ParamsError

Source = str | os.PathLike[str] | Clip


def gather(sources: Source | Iterable[Source]) -> list[Entry]:
    """Read what the user names: media files, `.txt` files, folders of media, manifests or clips."""
    entries = []
    for source in [sources] if isinstance(sources, str | os.PathLike | Clip) else sources:
        if isinstance(source, Clip):
            media, audio = (it and Path(it).absolute() for it in (source.media, source.audio))
            entries.append(Entry(replace(source, media=media, audio=audio)))
        else:
            entries += _read(Path(source))
    return entries


def recipe_of(blocks: Mapping[str, Mapping[str, Any]], name: str) -> Recipe:
    """The recipe of one of some `features` blocks. Faces that none gives are the default."""
    try:
        return make_recipe(feature_specs({"faces": {"extractor": "faces"}, **blocks}), name)
    except ParamsError as error:
        raise TrimodalError(error.problems) from None


def ready_for(recipes: Mapping[str, Recipe], clips: list[Clip]) -> dict[str, Recipe]:
    """Check that recipes can be applied to loose clips, and add a transcript if one is needed."""
    reads = {name: recipe.build().reads for name, recipe in recipes.items()}
    if imported := [name for name, source in reads.items() if source == "id"]:
        raise TrimodalError(
            f"{', '.join(imported)} came from an imported file, and cannot be computed for new "
            "clips. Train on a feature of trimodal's own, such as opensmile or openface."
        )
    needed = "text" in reads.values() and untranscribed(clips)
    if needed and not any(map(is_transcript, recipes.values())):
        name = "a transcript"  # no feature's name has a space
        return {**recipes, name: recipe_of({name: {"extractor": "transcript"}}, name)}
    return dict(recipes)


def extract_clips(recipe: Recipe, clips: list[Clip], engine: Engine) -> list[Rows]:
    """One feature of each clip. An unreadable clip is an error."""
    if is_transcript(recipe):
        clips = [replace(clip, text="") for clip in clips]
    done = engine.features(ready_for({recipe.name: recipe}, clips), clips)
    if done.failed:
        reasons = [f"{clips[at].id}: {why}" for at, why in done.failed.items()]
        raise UnreadableError("cannot read " + some(reasons, 20, "\n  "))
    return list(done.features[recipe.name])


def extract(
    extractor: str, sources: Source | Iterable[Source], *, device: str = "auto", **settings: Any
) -> list[Rows]:
    """Compute a feature for each clip, storing nothing.

    `settings` are the extractor's keys. For one that reads faces, `faces` may be a dictionary of
    the `faces` extractor's keys. A text extractor transcribes media that comes without text.
    """
    clips = [entry.clip for entry in gather(sources)]
    recipe = recipe_of(blocks_of(extractor, settings), extractor)
    with Engine(runtime_on(device)) as engine:
        return extract_clips(recipe, clips, engine)


def blocks_of(extractor: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """An extractor and its settings as a `features` section."""
    if extractor not in EXTRACTORS.targets():
        allowed = not_among(extractor, sorted(EXTRACTORS.targets()))
        raise TrimodalError(f"there is no extractor {extractor!r}. {allowed}")
    blocks = {extractor: {"extractor": extractor, **settings}}
    if isinstance(settings.get("faces"), Mapping):
        blocks["faces"] = {"extractor": "faces", **blocks[extractor].pop("faces")}
    return blocks


def runtime_on(device: str) -> Runtime:
    """The default runtime, on a device that the user names."""
    try:
        return Runtime(device=device)
    except ValueError as error:
        raise TrimodalError(str(error)) from None


def _read(path: Path) -> list[Entry]:
    if not path.exists():
        raise TrimodalError(f"{path} does not exist")
    if path.is_dir():
        if not (files := sorted(media_files(path))):
            raise TrimodalError(f"{path} holds no video or sound files")
        return [Entry(Clip(str(file), file.absolute())) for file in files]
    if path.suffix.lower() in SUFFIXES:
        return list(read_corpus(CorpusSettings(path=str(path.absolute()))).entries)
    if path.suffix.lower() == ".txt":
        return [Entry(Clip(str(path), text=read_text(path).strip()))]
    return [Entry(Clip(str(path), path.absolute()))]
