"""`trimodal extract`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trimodal.pipeline.commands.options import Device

_BLOCK = 96  # clips between two steps of the progress bar


def extract(
    feature: Annotated[str, typer.Argument(help="An extractor, or a feature of this study.")],
    files: Annotated[list[Path], typer.Argument(help="Media or .txt files, folders or manifests.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HDF5 file to write.")],
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An extractor's key.")
    ] = None,
    device: Device = "auto",
    force: Annotated[bool, typer.Option("--force", help="Replace the output.")] = False,
) -> None:
    """Compute one feature of loose files, in the layout of a shard whose keys are their names."""
    import json

    from trimodal.features.engine import Engine
    from trimodal.features.errors import TrimodalError
    from trimodal.features.files import atomic
    from trimodal.features.store.shard import write_rows
    from trimodal.pipeline import loose
    from trimodal.pipeline.terminal import progress, say

    if output.exists() and not force:
        raise TrimodalError(f"{output} exists. --force replaces it.")
    named = {entry.clip.id: entry.clip for entry in loose.gather(files)}
    clips = list(named.values())
    recipe = loose.recipe_of(_blocks(feature, changes or []), feature)
    rows = []
    with Engine(loose.runtime_on(device)) as engine, progress(feature, len(clips)) as advance:
        for first in range(0, len(clips), _BLOCK):
            block = clips[first : first + _BLOCK]
            rows += loose.extract_clips(recipe, block, engine)
            advance(len(block))
    with atomic(output) as scratch:
        about = {"recipe": json.dumps(recipe.to_json())}
        write_rows(scratch, dict(zip(named, rows, strict=True)), recipe.build().columns(), about)
    for name, each in zip(named, rows, strict=True):
        if not len(each):
            say(f"{name}: {each.reason}")
    say(f"{sum(map(len, rows))} rows of {len(rows)} clips are in {output}.")


def _blocks(feature: str, changes: list[str]) -> dict[str, Any]:

    from trimodal.pipeline import loose, presets
    from trimodal.pipeline.study import Study

    settings: dict[str, Any] = {}
    for change in changes:
        presets.merge(settings, presets.assignment(change))
    study = Study.find()
    if study is None or feature not in study.params.features:
        return loose.blocks_of(feature, settings)
    blocks: dict[str, Any] = study.params.raw["features"]
    presets.merge(blocks, {feature: settings})
    return blocks
