"""Optuna's search, whose trials are the very runs that `dvc repro` would train."""

import contextlib
import json
import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import optuna
from filelock import FileLock, Timeout
from optuna.distributions import CategoricalDistribution, distribution_to_json
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from trimodal.features.digests import digest_of
from trimodal.features.errors import TrimodalError
from trimodal.features.hardware import devices
from trimodal.pipeline import presets, terminal
from trimodal.pipeline.params import ModelSpec, Params
from trimodal.pipeline.report.notation import figure
from trimodal.pipeline.results.study_runs import finish_runs, planned_runs
from trimodal.pipeline.study import Study
from trimodal.pipeline.tuning.space import Space, default_space
from trimodal.pipeline.validation import ParamsError
from trimodal.training.evaluation.metrics import merit
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.spread import over_seeds
from trimodal.training.history import Epoch, best_epoch
from trimodal.training.pool import train_runs
from trimodal.training.runs import Finished, Run, Runner

Changes = Mapping[str, Any]  # values by dotted key

# A trial's first run is compared with the earlier trials' after these epochs, and at its end.
_CHECKS = (4, 8, 16, 32, 64)
_END = 1_000_000
_RANDOM_TRIALS = 5


@dataclass(frozen=True)
class Outcome:
    """Scores are the main metric on validation, as `metrics.json` will give it."""

    metric: str
    before: float
    best: float
    changes: Changes  # none, if no trial beat the present settings
    settings: Mapping[str, Any]  # the model's whole block
    trials: Mapping[str, int]  # how many ended in each way


class Search:
    """Kept on disk under a hash of the model, its data and the space, so that it resumes."""

    def __init__(self, study: Study, name: str, space: Space) -> None:
        self.study = study
        self.name = name
        self.inputs = study.inputs(name)
        self.space = space or default_space(study.params.models[name].settings)
        self.metric = self.inputs.dataset.task.metrics[0]
        self.present = self._runs({})
        ranges = {key: distribution_to_json(each) for key, each in self.space.items()}
        identity = [[run.folder.name for run in self.present], ranges]
        self.folder = study.work / "tuning" / digest_of(identity)

    def run(self, trials: int) -> Outcome:
        """Go on until there have been so many trials in all."""
        self._check_space()
        self.inputs.verify()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / "lock", blocking=False):
                return self._search(trials)
        except Timeout:
            raise TrimodalError("another process is at this same search. Wait for it.") from None

    def _search(self, trials: int) -> Outcome:
        finish_runs(self.study, self.name, self.inputs, self.present)
        before = self._score(self.present)
        search = self._open()
        while len(ended := _ended(search)) < trials:
            # Seeded by the trial, so that a resumed search draws what an unbroken one would.
            search.sampler = optuna.samplers.TPESampler(
                seed=len(ended), n_startup_trials=_RANDOM_TRIALS
            )
            trial = search.ask(dict(self.space))
            ending = self._try(search, trial)
            tried = ", ".join(f"{key}={value}" for key, value in _rounded(trial.params).items())
            terminal.say(f"trial {len(ended) + 1}/{trials}: {ending} ({tried})")
        best, changes = before, {}
        if search.get_trials(states=[TrialState.COMPLETE]):
            found = search.best_trial.user_attrs["score"]
            if merit(self.metric, found) > merit(self.metric, before):
                best, changes = found, _rounded(search.best_params)
        states = [each.state for each in ended]
        kinds = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
        counts = dict(zip(("complete", "pruned", "failed"), map(states.count, kinds), strict=True))
        return Outcome(self.metric, before, best, changes, self._block(changes), counts)

    def _open(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        journal = JournalFileBackend(str(self.folder / "trials.log"), cast("Any", _Locked()))
        search = optuna.create_study(
            storage=optuna.storages.JournalStorage(journal),
            study_name="search",
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3),
            load_if_exists=True,
        )
        for trial in search.get_trials(states=[TrialState.RUNNING]):
            search.tell(trial.number, state=TrialState.FAIL)
            search.enqueue_trial(trial.params)
        return search

    def _try(self, search: optuna.Study, trial: optuna.Trial) -> str:
        """Train aside from the study's runs. Only those of a new best trial join them."""
        aside = self.folder / "runs"
        try:
            wanted = self._runs(_rounded(trial.params))
            runs = [r if r.finished else replace(r, folder=aside / r.folder.name) for r in wanted]
            self._train_first(runs[0], trial)
            train_runs(runs, self.study.params.runtime)
            found = self._score(runs)
        except optuna.TrialPruned:
            search.tell(trial, state=TrialState.PRUNED)
            ending = "pruned"
        except TrimodalError as error:
            trial.set_user_attr("error", str(error))
            search.tell(trial, state=TrialState.FAIL)
            ending = f"failed: {error}"
        else:
            rivals = [each.value for each in search.get_trials(states=[TrialState.COMPLETE])]
            if all(merit(self.metric, found) > (rival or 0.0) for rival in rivals):
                for run, kept in zip(runs, wanted, strict=True):
                    with contextlib.suppress(OSError):  # the study has that run, or is training it
                        run.folder.rename(kept.folder)
            trial.set_user_attr("score", found)
            search.tell(trial, merit(self.metric, found))
            ending = f"valid {self.metric} {figure(self.metric, found)}"
        shutil.rmtree(aside, ignore_errors=True)
        return ending

    def _train_first(self, run: Run, trial: optuna.Trial) -> None:
        def check(history: Sequence[Epoch], step: int) -> None:
            if math.isfinite(so_far := history[best_epoch(history)].rank[0]):
                trial.report(so_far, step)
                if trial.should_prune():
                    raise optuna.TrialPruned

        def on_epoch(history: Sequence[Epoch]) -> None:
            if len(history) in _CHECKS:
                check(history, len(history))

        if not run.finished:
            Runner(devices(self.study.params.runtime.device)[0]).attempt(run, on_epoch)
        check(Finished.read(run.folder).history, _END)

    def _score(self, runs: Sequence[Run]) -> float:
        tables = []
        for run in runs:
            done, number = Finished.read(run.folder), run.data.number
            fold, valid = self.inputs.folds[number], {"valid": done.answers["valid"]}
            at = number, run.seed
            tables.append(Predictions.of_run(self.inputs.dataset, fold, at, valid, done.thresholds))
        return over_seeds(Predictions.join(tables).scored("valid"))[self.metric].mean

    def _check_space(self) -> None:
        """Fail before any training on a key that takes none of its values."""
        for key, each in self.space.items():
            values = each.choices if isinstance(each, CategoricalDistribution) else None
            errors = []
            for value in (values := values or (each.low, each.high)):  # type: ignore[attr-defined]
                try:
                    self._runs({key: value})
                except ParamsError as error:
                    errors.append(error.problems)
            if len(errors) == len(values):
                raise TrimodalError(f"{key} cannot be varied so: {errors[0]}")

    def _block(self, changes: Changes) -> dict[str, Any]:
        # Through JSON, since YAML's aliases may share a part of the block with other models.
        block: dict[str, Any] = json.loads(json.dumps(self.study.params.raw["models"][self.name]))
        for key, value in changes.items():
            presets.merge(block, presets.assignment(f"{key}={json.dumps(value)}"))
        return block

    def _spec(self, changes: Changes) -> ModelSpec:
        raw = self.study.params.raw | {"models": {self.name: self._block(changes)}, "ensembles": {}}
        spec = Params(raw).models[self.name]
        if spec.settings.features() != self.study.params.models[self.name].settings.features():
            raise ParamsError("it changes the features that the model reads")
        return spec

    def _runs(self, changes: Changes) -> list[Run]:
        return planned_runs(self.study, self.name, self.inputs, self._spec(changes))


class _Locked:
    """The search holds a kernel lock already. Optuna's own is a file that a kill leaves."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _ended(search: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    """The trials that count: not one that was interrupted, which is tried again."""
    counted = (TrialState.COMPLETE, TrialState.PRUNED)
    return [each for each in search.trials if each.state in counted or "error" in each.user_attrs]


def _rounded(drawn: Changes) -> dict[str, Any]:
    """Trials use three digits, so that what is printed is what was tried."""
    return {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in drawn.items()}
