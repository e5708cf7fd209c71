"""`trimodal store import`"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, say

if TYPE_CHECKING:
    from trimodal.pipeline.exchange.importing import Account


def store_import(
    file: Annotated[
        Path,
        typer.Argument(exists=True, dir_okay=False, help="A .csd file, or an MMSA or MulT pickle."),
    ],
    name: Annotated[str | None, typer.Option(help="Its name under `features`.")] = None,
    field: Annotated[
        str | None, typer.Option(help="A pickle's text, audio or vision. Default: each of them.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(help="The columns to keep, counted from 0: 1,3,6.")
    ] = None,
    not_finite: Annotated[
        Literal["drop", "zero", "fail"] | None,
        typer.Option(help="NaN or infinity drops its row (default), is zero, or fails its clip."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Store a file's features for this study's clips, and add them to params.yaml."""
    from trimodal.features.extractors.imported import ImportedSettings, open_sources
    from trimodal.features.store.store import Store
    from trimodal.pipeline.corpora import read_corpus
    from trimodal.pipeline.exchange import importing
    from trimodal.pipeline.study import Study

    try:
        kept = tuple(int(column) for column in columns.split(",")) if columns else ()
    except ValueError:
        raise typer.BadParameter("--columns takes whole numbers, such as 1,3,6") from None
    study = Study.open()
    clips = [entry.clip for entry in read_corpus(study.params.corpus).entries]
    features = {} if name or field or columns or not_finite else importing.features_of(study, file)
    sources = open_sources(file, [it.field for it in features.values()] or [field] * bool(field))
    if not features:
        path = importing.study_path(study, file)
        asked = ImportedSettings(file=path, columns=kept, not_finite=not_finite or "drop")
        for settings in (replace(asked, field=each) for each in sources):
            features[importing.feature_name(study, settings, name, len(sources) > 1)] = settings
    accounts = [
        importing.fill_store(its, settings, sources[settings.field], clips, Store.default())
        for its, settings in features.items()
    ]
    if new := {its: it for its, it in features.items() if its not in study.params.features}:
        importing.add_to_params(study, new)
        say(f"params.yaml now has {', '.join(new)} under features. Name them in a model's inputs.")
    if as_json:
        print_json([asdict(account) for account in accounts])
    else:
        for account in accounts:
            print("\n  ".join(_lines(account, features[account.feature].not_finite)))
    if any(account.failed or not account.clips for account in accounts):
        raise typer.Exit(1)


def _lines(account: "Account", not_finite: str) -> Iterator[str]:
    from trimodal.pipeline.messages import some

    yield f"{account.feature}: {account.clips} clips, {account.rows} rows of width {account.width}"
    if clips := account.unmatched_clips:
        yield f"{len(clips)} clips are not in the file, and will be masked: {some(clips)}"
    if entries := account.unmatched_entries:
        yield f"{len(entries)} ids of the file match no clip: {some(entries)}"
    for reason, clips in account.empty.items():
        yield f"{len(clips)} clips will be masked ({reason}): {some(clips)}"
    if values := account.not_finite_values:
        places = some([f"{count} in column {column}" for column, count in sorted(values.items())])
        fate = {"drop": "Those rows were dropped", "zero": "They are now 0", "fail": "Those failed"}
        yield (
            f"{sum(values.values())} values are not finite ({places}), in "
            f"{account.not_finite_rows} rows of {len(account.not_finite_clips)} clips. "
            f"{fate[not_finite]}."
        )
    if failed := [f"{clip}: {reason}" for clip, reason in account.failed.items()]:
        yield f"{len(failed)} clips failed: {some(failed, 3, '; ')}"
