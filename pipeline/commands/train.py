"""`trimodal train`."""

from typing import Annotated

import typer

from trimodal.pipeline.commands.options import Json


def train(
    model: Annotated[str, typer.Argument(help="A name under `models` in params.yaml.")],
    seed: Annotated[int | None, typer.Option(min=0, help="Default: every seed.")] = None,
    fold: Annotated[int | None, typer.Option(min=0, help="From 0. Default: every fold.")] = None,
    as_json: Json = False,
) -> None:
    """Train runs without DVC, as in a job array. `dvc repro` then finds them done."""
    from trimodal.pipeline import terminal
    from trimodal.pipeline.report.notation import figure
    from trimodal.pipeline.results.documents import plain
    from trimodal.pipeline.results.study_runs import finish_runs, planned_runs
    from trimodal.pipeline.study import Study
    from trimodal.training.evaluation.decisions import decide
    from trimodal.training.evaluation.metrics import score
    from trimodal.training.history import best_epoch
    from trimodal.training.runs import Finished

    study = Study.open()
    inputs = study.inputs(model)
    spec = study.params.models[model]
    limits = (
        ("--seed", seed, spec.settings.seeds, f"models.{model}.seeds"),
        ("--fold", fold, len(inputs.folds), "split.folds"),
    )
    for option, given, count, key in limits:
        if given is not None and given >= count:
            message = f"allowed: 0 to {count - 1}. For more, raise {key}."
            raise typer.BadParameter(message, param_hint=option)
    runs = [
        run
        for run in planned_runs(study, model, inputs, spec)
        if seed in (None, run.seed) and fold in (None, run.data.number)
    ]
    finish_runs(study, model, inputs, runs)

    task, records, rows = inputs.dataset.task, [], []
    main = task.metrics[0]
    for run in runs:
        done = Finished.read(run.folder)
        values = done.answers["valid"].values
        valid = score(task, run.data.valid_labels, decide(task, values, done.thresholds), values)
        about = {
            "fold": run.data.number,
            "seed": run.seed,
            "epochs": len(done.history),
            "best_epoch": best_epoch(done.history) + 1,
        }
        records.append({**about, "valid": valid, "folder": str(run.folder)})
        rows.append([*about.values(), figure(main, valid[main])])
    if as_json:
        terminal.print_json(plain(records))
    else:
        title = f"{model}{', on synthetic clips' * study.params.corpus.synthetic}"
        terminal.print_table(["fold", "seed", "epochs", "best epoch", f"valid {main}"], rows, title)
