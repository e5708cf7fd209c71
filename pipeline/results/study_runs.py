"""The runs that a study asks of one model, and where each is kept."""

from collections.abc import Sequence
from dataclasses import asdict

from trimodal.features.digests import digest_of
from trimodal.features.settings import hashed_keys
from trimodal.pipeline import terminal
from trimodal.pipeline.inputs import Inputs
from trimodal.pipeline.params import ModelSpec
from trimodal.pipeline.results.blueprints import make_blueprint
from trimodal.pipeline.study import Study
from trimodal.pipeline.validation import within
from trimodal.training.checks import check_model
from trimodal.training.pool import train_runs
from trimodal.training.runs import Run


def planned_runs(study: Study, name: str, inputs: Inputs, spec: ModelSpec) -> list[Run]:
    """Every fold and seed. A run's folder depends on neither the model's name nor its `seeds`."""
    with within(f"models.{name}"):
        check_model(spec.settings, inputs.dataset.task)
    blueprint = make_blueprint(spec, inputs.dataset.task, inputs.recipes)
    hashed = hashed_keys(spec.settings)
    settings = {key: value for key, value in asdict(spec.settings).items() if key in hashed}
    # Hashing ignores the order of keys, but the order of the inputs decides the initial weights.
    order = [list(spec.settings.inputs), spec.settings.features()]
    identity = [spec.model, settings, order, inputs.digest, inputs.code]
    folds = [inputs.dataset.fold(number, fold) for number, fold in enumerate(inputs.folds)]
    return [
        Run(blueprint, data, seed, study.work / "runs" / digest_of([identity, data.number, seed]))
        for data in folds
        for seed in range(spec.settings.seeds)
    ]


def finish_runs(study: Study, name: str, inputs: Inputs, runs: Sequence[Run]) -> int:
    """Train those that are missing, and count them."""
    missing = [run for run in runs if not run.finished]
    terminal.say(f"{name}: {len(missing)} of {len(runs)} runs to train")
    if missing:
        inputs.verify()
        epochs = sum(run.blueprint.settings.train.epochs for run in missing)
        with terminal.progress(name, epochs, "epochs") as advance:
            train_runs(missing, study.params.runtime, advance)
    return len(missing)
