"""`train@<model>`: finish a model's runs, and write its results folder."""

from dataclasses import asdict

import numpy as np

from trimodal.pipeline.results.card import Card, Member, SavedRun
from trimodal.pipeline.results.folder import write_folder
from trimodal.pipeline.results.result import Curve, Entry, Result
from trimodal.pipeline.results.study_runs import finish_runs, planned_runs
from trimodal.pipeline.study import Study
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.runs import WEIGHTS, Finished


def run(study: Study, name: str) -> None:
    """Train only the runs that are not kept from before."""
    inputs = study.inputs(name)
    spec, task = study.params.models[name], inputs.dataset.task
    runs = planned_runs(study, name, inputs, spec)
    finish_runs(study, name, inputs, runs)
    done = {(each.data.number, each.seed): Finished.read(each.folder) for each in runs}
    first = done[0, 0]

    tables = [
        Predictions.of_run(inputs.dataset, inputs.folds[at[0]], at, each.answers, each.thresholds)
        for at, each in done.items()
    ]
    entry = Entry(
        name=name,
        model=spec.model,
        task=task,
        modalities=tuple(spec.settings.inputs),
        parameters=first.parameters,
        devices=tuple(sorted({each.device for each in done.values()})),
        synthetic=study.params.corpus.synthetic,
        skipped=len(inputs.skipped),
        has_context=spec.settings.has_context,
        by_speaker=spec.settings.by_speaker,
        paper=spec.settings.paper,
        digest=f"{inputs.digest[:12]} {inputs.code[:12]}",
        curves=tuple(Curve(*at, tuple(each.history)) for at, each in done.items()),
    )
    result = Result(entry, Predictions.join(tables))

    saved = tuple(SavedRun(*at, 1 / len(done)) for at in done)
    card = Card(
        task,
        tuple(np.mean([each.thresholds for each in done.values()], 0).tolist()),
        {feature: recipe.to_json() for feature, recipe in inputs.recipes.items()},
        (Member(name, spec.model, asdict(spec.settings), dict(first.layouts), saved),),
    )
    weights = {(name, each.data.number, each.seed): each.folder / WEIGHTS for each in runs}
    shown = result if study.params.evaluate.test else result.without_test()
    write_folder(study.root / "results" / name, shown, card, weights)
