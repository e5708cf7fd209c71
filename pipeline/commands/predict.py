"""`trimodal predict`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.commands.options import Device, Json
from trimodal.pipeline.terminal import print_json, print_table, progress, say

if TYPE_CHECKING:
    from trimodal.pipeline.prediction import Prediction


def predict(
    results: Annotated[Path, typer.Argument(help="A folder such as results/qap.")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Media files, folders of them, or manifests.")
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option("--text", help="The words, once per clip. Default: Whisper's transcript."),
    ] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Apply a trained model or ensemble to new clips. Nothing is stored."""
    if not files and not texts:
        raise typer.BadParameter("name at least one file, or give --text")
    from trimodal.pipeline.loose import gather
    from trimodal.pipeline.prediction import Predictor, with_texts

    entries = with_texts(gather(files or ()), texts or ())
    found = {}
    with Predictor(results, device) as predictor, progress("Predicting", len(entries)) as advance:
        for at, prediction in predictor.stream(entries):
            found[at] = prediction
            advance(1)
    groups = Counter(entry.group for entry in entries)
    lone = sum(not entry.group or groups[entry.group] == 1 for entry in entries)
    if lone and predictor.model.has_context:
        say(
            f"This model reads the clips before each clip, and {lone} had none. For context, give "
            "a manifest with `group` and `position` columns."
        )
    if predictor.model.by_speaker:
        say("This model normalises by speaker, so each answer depends on the other clips given.")
    predictions = [found[at] for at in range(len(entries))]
    if as_json:
        print_json([asdict(prediction) for prediction in predictions])
    else:
        _print([prediction for prediction in predictions if not prediction.error])
    if errors := [f"\n  {it.id}: {it.error}" for it in predictions if it.error]:
        raise TrimodalError(f"{len(errors)} clips got no prediction:{''.join(errors)}")


def _print(predictions: Sequence["Prediction"]) -> None:
    columns = {
        "clip": [it.id for it in predictions],
        "seconds": [f"{it.start or 0:.1f} to {it.end:.1f}" if it.end else "" for it in predictions],
        "prediction": [_written(it.prediction) for it in predictions],
        "probabilities": [_written(it.probabilities) for it in predictions],
        "from": [", ".join(it.found) for it in predictions],
        "missing": [", ".join(it.missing.values()) for it in predictions],
        "text": [it.text for it in predictions],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    if shown:
        print_table(list(shown), zip(*shown.values(), strict=True))


def _written(answer: object) -> str:
    if isinstance(answer, dict):
        return ", ".join(f"{name} {value:.2f}" for name, value in answer.items())
    if isinstance(answer, list):
        return ", ".join(answer) or "none"
    return f"{answer:.2f}" if isinstance(answer, float) else str(answer)
