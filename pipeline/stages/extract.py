"""`extract`: compute what the store lacks, and bring the study's rows into `data/features`."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from trimodal.features.digests import digest_of
from trimodal.features.engine import Engine, is_transcript
from trimodal.features.errors import TrimodalError
from trimodal.features.files import write_text
from trimodal.features.store.folder import ShardFolder
from trimodal.features.store.reader import StoredFeature
from trimodal.features.store.store import RECIPE, Store
from trimodal.pipeline.extraction.filling import Extraction, LocalRunner, Runner
from trimodal.pipeline.extraction.prefect_server import connected
from trimodal.pipeline.extraction.survey import Survey
from trimodal.pipeline.inputs import SKIPPED, Inputs
from trimodal.pipeline.study import Study
from trimodal.pipeline.terminal import say

_LISTED = 20


def run(study: Study) -> None:
    """Write `data/features`, and in `data/inputs` one file per model that hashes what it reads."""
    survey = Survey(study, study.plan, Store.default())
    survey.register()
    with _runner(study, survey.store) as runner:
        extraction = Extraction(survey, runner)
        if any(map(extraction.to_do, study.plan.recipes)):
            with connected():
                from trimodal.pipeline.extraction import flows

                flows.extract(extraction)
        else:
            for name in study.plan.recipes:
                extraction.feature(name)
    _settle_failures(study, extraction)
    _link(survey, extraction.failed)
    folder = study.root / "data" / "inputs"
    folder.mkdir(exist_ok=True)
    for model, features in study.plan.readers.items():
        inputs = Inputs.load(study.plan, study.features_folder, features)
        # Beyond the digest: what its results repeat, and which training never reads.
        recipes = {name: recipe.to_json() for name, recipe in inputs.recipes.items()}
        shown = digest_of([recipes, sorted(inputs.skipped), study.params.corpus.synthetic])
        write_text(folder / f"{model}.json", json.dumps({"digest": inputs.digest, "shown": shown}))


@contextmanager
def _runner(study: Study, store: Store) -> Iterator[Runner]:
    runtime = study.params.runtime
    if runtime.scheduler:
        from trimodal.pipeline.extraction.cluster import cluster_runner

        with cluster_runner(store, runtime) as runner:
            yield runner
    else:
        with Engine(runtime) as engine:
            yield LocalRunner(store, engine)


def _settle_failures(study: Study, extraction: Extraction) -> None:
    failed, record = extraction.failed, study.work / "unreadable.json"
    if not failed:
        record.unlink(missing_ok=True)
        return
    write_text(record, json.dumps(failed, indent=2, ensure_ascii=False))
    lines = [f"  {clip}: {why}" for clip, why in list(failed.items())[:_LISTED]]
    if len(failed) > _LISTED:
        lines.append(f"  and {len(failed) - _LISTED} more, all listed in {record}")
    listing = f"{len(failed)} of {len(study.plan.clips)} clips cannot be read:\n" + "\n".join(lines)
    if extraction.vanished:
        raise TrimodalError(
            f"{listing}\nFiles that this study has seen before are never skipped. Mount their disk "
            "or put them back, or take the clips out of the corpus."
        )
    if len(failed) == len(study.plan.clips):
        raise TrimodalError(listing)
    if not extraction.skips:
        raise TrimodalError(
            f"{listing}\nThe other clips are stored. Repair these and run again, or set "
            "`corpus.unreadable: skip` in params.yaml to go on without them."
        )
    say(f"{listing}\nThey are skipped, and will be tried again next time.")


def _link(survey: Survey, skipped: Mapping[str, str]) -> None:
    folder = survey.study.features_folder
    shutil.rmtree(folder, ignore_errors=True)
    inside = f"{survey.plan.manifest.root}/"
    reasons = {clip: skipped[clip].replace(inside, "") for clip in sorted(skipped)}
    write_text(folder / SKIPPED, json.dumps(reasons, indent=2))
    for name, recipe in survey.plan.recipes.items():
        need = survey.need(name)
        keys = {clip: key for clip, key in need.keys.items() if clip not in skipped}
        places = survey.places(need, list(keys.values()))
        reasons_given = {shard.reason(position) for shard, position in places}
        if None not in reasons_given and not is_transcript(recipe):
            raise TrimodalError(
                f"the feature {name} is empty for every clip "
                f"({'; '.join(sorted(map(str, reasons_given)))}). Correct features.{name}, or "
                "take it and the inputs that name it out of params.yaml."
            )
        ShardFolder(folder / name).take(places)
        StoredFeature.write_order(folder / name, keys)
        write_text(folder / name / RECIPE, json.dumps(recipe.to_json(), indent=2))
