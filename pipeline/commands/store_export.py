"""`trimodal store export`"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, say

if TYPE_CHECKING:
    from trimodal.pipeline.plan import Plan


def store_export(
    output: Annotated[Path, typer.Argument(help="A .npz file for NumPy, or a .pkl for MMSA.")],
    feature: Annotated[
        list[str] | None,
        typer.Option(help="A feature for the .npz. Default: all that the study's models read."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="The feature for MMSA's text.")] = None,
    audio: Annotated[str | None, typer.Option(help="The feature for MMSA's audio.")] = None,
    vision: Annotated[str | None, typer.Option(help="The feature for MMSA's vision.")] = None,
    length: Annotated[
        int | None, typer.Option(min=1, help="For MMSA: average longer clips to this many rows.")
    ] = None,
    tokenizer: Annotated[
        str | None, typer.Option(help="For MMSA: add text_bert, such as from bert-base-uncased.")
    ] = None,
    fold: Annotated[int, typer.Option(min=0, help="The fold whose split is written.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
    as_json: Json = False,
) -> None:
    """Write this study's extracted features, with its labels and split, for other tools."""
    from trimodal.features.files import atomic
    from trimodal.pipeline.exchange.mmsa import write_mmsa
    from trimodal.pipeline.exchange.npz import write_npz
    from trimodal.pipeline.inputs import Inputs
    from trimodal.pipeline.study import Study

    kind = output.suffix.lower()
    if kind not in (".npz", ".pkl"):
        raise typer.BadParameter("the file's name must end in .npz or .pkl")
    if feature if kind == ".pkl" else (text or audio or vision or length or tokenizer):
        raise typer.BadParameter("--feature is for .npz, and the options for MMSA are for .pkl")
    if output.exists() and not force:
        raise TrimodalError(f"{output} exists. --force replaces it.")
    study = Study.open()
    plan = study.plan
    read = list(dict.fromkeys(name for names in plan.readers.values() for name in names))
    given = {"text": text, "audio": audio, "vision": vision}
    fields = _fields(plan, read, given) if kind == ".pkl" else {}
    names = list(fields.values()) or feature or read
    allowed = [name for name, recipe in plan.recipes.items() if recipe.extractor != "transcript"]
    if not names or not set(names) <= set(allowed):
        raise TrimodalError(f"choose features to export among {', '.join(allowed)}")
    if fold >= len(plan.folds):
        raise TrimodalError(f"--fold is {fold}, and the study has folds 0 to {len(plan.folds) - 1}")
    inputs = Inputs.load(plan, study.features_folder, names)
    inputs.verify()
    with atomic(output) as scratch:
        if kind == ".pkl":
            write_mmsa(scratch, inputs, inputs.folds[fold], fields, length, tokenizer)
        else:
            write_npz(scratch, inputs, inputs.folds[fold])
    if as_json:
        print_json({"file": str(output), "features": names})
    else:
        print(f"{output} holds {', '.join(names)}.")


def _fields(plan: "Plan", read: list[str], given: Mapping[str, str | None]) -> dict[str, str]:
    """The feature of each of MMSA's fields: the one given, or the only one of its modality."""
    from trimodal.pipeline.exchange.mmsa import FIELDS

    fields = {}
    for field, source in FIELDS.items():
        alike = [name for name in read if plan.recipes[name].build().reads == source]
        if not given[field] and len(alike) > 1:
            raise TrimodalError(f"choose one of {', '.join(alike)} with --{field}")
        if name := given[field] or next(iter(alike), None):
            fields[field] = name
        else:
            say(f"No feature is given for --{field}, so it is one column of zeros.")
    if not fields:
        raise TrimodalError(f"give --text, --audio or --vision one of {', '.join(plan.recipes)}")
    return fields
