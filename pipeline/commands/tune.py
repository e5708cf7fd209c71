"""`trimodal tune`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from trimodal.pipeline.commands.options import Json


def tune(
    model: Annotated[str, typer.Argument(help="A name under `models` in params.yaml.")],
    trials: Annotated[int, typer.Option(min=1, help="In all, with those of earlier calls.")] = 30,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW..HIGH|KEY=A,B",
            help="A key of the model. Repeat it for several. Default: the rates and dropouts.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Search a model's settings on validation data, and print the best for params.yaml."""
    from trimodal.pipeline import terminal
    from trimodal.pipeline.params import yaml_writer
    from trimodal.pipeline.report.notation import figure
    from trimodal.pipeline.results.documents import plain
    from trimodal.pipeline.study import Study
    from trimodal.pipeline.tuning.search import Search
    from trimodal.pipeline.tuning.space import parse_space

    try:
        space = parse_space(vary or ())
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--vary") from None
    study = Study.open()
    search = Search(study, model, space)
    outcome = search.run(trials)
    before, best = (figure(outcome.metric, each) for each in (outcome.before, outcome.best))
    clips = " on synthetic clips" * study.params.corpus.synthetic
    terminal.say(
        f"Validation {outcome.metric}{clips} went from {before} to {best}. Put this block in "
        "params.yaml, and `dvc repro` will find its runs done."
        if outcome.changes
        else f"No trial beat the present settings (validation {outcome.metric}{clips}: {before})."
    )
    if outcome.changes and len(search.inputs.folds) > 1:
        terminal.say(
            "One fold's validation clips are another's test clips, so scores with these settings "
            "are development results."
        )
    if as_json:
        terminal.print_json(plain(asdict(outcome)))
    else:
        yaml_writer().dump({"models": {model: outcome.settings}}, sys.stdout)
