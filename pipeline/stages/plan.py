"""`plan`: check the settings, read the corpus, and see what the store lacks. It loads no model."""

import json
import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.digests import digest_of, file_digests
from trimodal.features.errors import TrimodalError
from trimodal.features.files import write_text
from trimodal.features.keys import files_read
from trimodal.features.places import locate
from trimodal.features.recipe import Recipe, make_recipes
from trimodal.features.store.store import Store
from trimodal.pipeline.code import report_code, results_code, training_code
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.labels import encode_labels, mark_unseen
from trimodal.pipeline.corpora.leakage import leaks
from trimodal.pipeline.corpora.manifest import CorpusAbsentError, Manifest, NoMediaError
from trimodal.pipeline.corpora.splits import make_folds
from trimodal.pipeline.extraction.adoption import reconcile
from trimodal.pipeline.extraction.survey import Survey
from trimodal.pipeline.messages import some
from trimodal.pipeline.plan import Plan, clips_in_folds, read_features
from trimodal.pipeline.study import Study
from trimodal.pipeline.terminal import progress, say
from trimodal.pipeline.validation import ParamsError
from trimodal.training.dataset import Fold
from trimodal.training.task import Task


def run(study: Study) -> None:
    """Write `data/plan` and `data/code`."""
    plan = make_plan(study)
    for leak in leaks(plan.manifest, plan.folds, plan.digests):
        say(f"Warning: {leak}")
    survey = Survey(study, plan, Store.default())
    damaged = reconcile(survey)
    survey.register()
    needs = [survey.need(name) for name in plan.recipes]
    missing = {need.name: len(need.missing()) + len(need.absent) for need in needs}
    plan.write(study.plan_folder, locate(study.params.corpus.path))
    # DVC reruns `extract` only when a dependency changes, so work left to do must change one.
    token = study.plan_folder / "token"
    if damaged or any(missing.values()) or not token.exists():
        write_text(token, uuid.uuid4().hex)
    _write_code_versions(study)
    (study.root / "data" / "done").mkdir(exist_ok=True)  # `report` depends on it, models or none
    to_do = ", ".join(f"{count} for {name}" for name, count in missing.items() if count)
    say(f"{len(plan.clips)} clips. {f'To compute: {to_do}.' if to_do else 'All are in the store.'}")
    for need in needs:
        if shortage := need.shortage():
            say(f"Warning: {shortage}")


def make_plan(study: Study) -> Plan:
    """Work out the plan, cheapest checks first. Where files are absent, the last plan stands in."""
    params = study.params
    corpus = digest_of(asdict(params.corpus) | {"unreadable": None})
    manifest = _manifest(study, corpus)
    task, labels = encode_labels(manifest, params.task)
    split = digest_of(asdict(params.split))
    try:
        folds: Sequence[Fold] = make_folds(manifest, params.split, task, labels)
    except CorpusAbsentError:
        last = _last_plan(study)
        if last is None or last.split != split or _ids(last.manifest) != _ids(manifest):
            raise
        say("The lists of the split are not here, so the recorded split is used.")
        folds = last.folds
    task = mark_unseen(task, labels, folds)
    if task.unseen:
        say(f"Warning: no training clip is {some(task.unseen)}, so no model will predict that.")
    readers = _check_models(study, task)
    digests = _digests(study, clips_in_folds(manifest, folds))
    recorded: Mapping[str, Recipe] = {}
    with suppress(FileNotFoundError):
        recorded = read_features(study.plan_folder)[0]
    recipes = make_recipes(params.features, recorded)
    for name, recipe in recipes.items():
        _check_feature(name, recipe)
    return Plan(corpus, split, manifest, digests, task, labels, folds, recipes, readers)


def _check_feature(name: str, recipe: Recipe) -> None:
    extractor = recipe.build()
    if not all(weights.on_disk() for weights in extractor.weights().values()):
        say(f"{name}: its weights are not on this machine, so their recorded digest is used.")
        return
    try:
        extractor.check()
    except TrimodalError as error:
        raise ParamsError(f"features.{name}: {error}") from None


def _last_plan(study: Study) -> Plan | None:
    return study.plan if (study.plan_folder / "manifest.json").exists() else None


def _ids(manifest: Manifest) -> list[str]:
    return [entry.clip.id for entry in manifest.entries]


def _manifest(study: Study, corpus: str) -> Manifest:
    try:
        return read_corpus(study.params.corpus)
    except CorpusAbsentError:
        last = _last_plan(study)
        if last is None or last.corpus != corpus:
            raise
        say(f"The corpus is not at {study.params.corpus.path}, so its recorded clips are used.")
        return last.manifest


def _digests(study: Study, clips: Sequence[Clip]) -> dict[Path, str]:
    files = files_read(study.params.features.values(), clips)
    with progress("Hashing media", len(files), "files") as advance:
        digests = file_digests(files, advance)
    if len(digests) < len(files) and (last := _last_plan(study)):
        recorded = {f: last.digests[f] for f in files if f not in digests and f in last.digests}
        if recorded:
            say(f"{len(recorded)} media files are not here, so their recorded digests are used.")
        digests |= recorded
    if files and not digests:
        raise NoMediaError(files)
    return digests


def _check_models(study: Study, task: Task) -> Mapping[str, Sequence[str]]:
    """The features of each model. Checking needs torch, so it is not repeated without cause."""
    params, record = study.params, study.work / "checked.json"
    code = [training_code(kind) for kind in sorted(set(params.model_kinds.values()))]
    stamp = digest_of(
        repr([params.raw.get("models"), params.ensembles, params.features, task, code])
    )
    with suppress(FileNotFoundError, KeyError):
        return dict(json.loads(record.read_bytes())[stamp])
    params.check_models(task)
    readers = {name: spec.settings.features() for name, spec in params.models.items()}
    write_text(record, json.dumps({stamp: readers}))
    return readers


def _write_code_versions(study: Study) -> None:
    folder = study.root / "data" / "code"
    shutil.rmtree(folder, ignore_errors=True)
    kinds = study.params.model_kinds
    versions = {kind: training_code(kind) for kind in set(kinds.values())}
    for name, kind in kinds.items():
        write_text(folder / "models" / name, versions[kind])
    write_text(folder / "results", results_code())
    write_text(folder / "report", report_code())
