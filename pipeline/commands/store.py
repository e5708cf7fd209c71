"""`trimodal store ls`, `verify`, `gc` and `forget`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer
from rich.filesize import decimal

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, print_table, progress, say


def ls(as_json: Json = False) -> None:
    """List the feature sets, with their recipes and sizes."""
    from trimodal.features.store.store import Store

    store = Store.default()
    sets: list[dict[str, Any]] = []
    for shelf in store.feature_sets():
        shelf.refresh()
        recipe = shelf.recipe
        sets.append(
            {
                "extractor": recipe.extractor,
                "fingerprint": recipe.fingerprint,
                "clips": len(shelf),
                "shards": len(shelf.shards),
                "bytes": sum(shard.path.stat().st_size for shard in shelf.shards.values()),
                "recipe": recipe.summary(),
            }
        )
    if as_json:
        print_json(sets)
    elif sets:
        header = ["extractor", "fingerprint", "clips", "shards", "size", "recipe"]
        rows = [(it | {"bytes": decimal(it["bytes"])}).values() for it in sets]
        print_table(header, map(list, rows), str(store.root))
    else:
        say(f"The store {store.root} is empty.")


def verify(as_json: Json = False) -> None:
    """Read every shard, and set aside the damaged ones, so that `dvc repro` computes them again."""
    from trimodal.features.store.store import Store

    shelves = Store.default().feature_sets()
    total = sum(len(shelf.files()) for shelf in shelves)
    damaged = []
    with progress("Verifying", total, "shards") as advance:
        for shelf in shelves:
            damaged += [shelf.set_aside(it) for it in shelf.damaged(reread=True, advance=advance)]
    if as_json:
        print_json({"shards": total, "damaged": list(map(str, damaged))})
    else:
        print(f"{total - len(damaged)} of {total} shards are intact.")
    if damaged:
        listing = "".join(f"\n  {path}" for path in damaged)
        raise TrimodalError(f"these were damaged; `dvc repro` computes their clips again:{listing}")


def gc(
    delete: Annotated[bool, typer.Option("--delete", help="Delete it, and not only list.")] = False,
    as_json: Json = False,
) -> None:
    """List what no study uses now. What a run is writing is left alone."""
    from trimodal.features.store.cleaning import collect
    from trimodal.features.store.store import Store

    found = collect(Store.default(), delete=delete)
    if as_json:
        print_json([asdict(garbage) for garbage in found])
    elif found:
        rows = [(it.feature_set, it.files, decimal(it.bytes)) for it in found]
        print_table(["feature set", "files", "size"], rows)
    size = decimal(sum(garbage.bytes for garbage in found))
    if not found:
        say("Everything in the store is in use.")
    else:
        say(f"Deleted {size}." if delete else f"Nothing was deleted. --delete would free {size}.")


def forget(
    speakers: Annotated[list[str] | None, typer.Option("--speaker", help="A speaker.")] = None,
    clips: Annotated[list[str] | None, typer.Option("--clip", help="A clip's id.")] = None,
    as_json: Json = False,
) -> None:
    """Remove all features of some of this study's clips, from the store and from the study."""
    from trimodal.features.store.store import Store
    from trimodal.pipeline.forgetting import forget_clips
    from trimodal.pipeline.study import Study

    if not speakers and not clips:
        raise typer.BadParameter("name at least one --speaker or --clip")
    done = forget_clips(Study.open(), Store.default(), speakers or (), clips or ())
    if as_json:
        print_json(asdict(done))
    else:
        print_table(["feature set", "clips removed"], done.removed.items())
    studies = "".join(f"\n  {study}" for study in done.studies)
    say(
        f"Now take these {len(done.clips)} clips out of the corpus, or `dvc repro` computes them "
        f"again. They are planned in:{studies}\nIn each, run `dvc repro`, then `dvc gc "
        "--workspace --cloud`, and delete .trimodal/runs: DVC's cache, its remotes and trained "
        "models still hold what was made of them."
    )
