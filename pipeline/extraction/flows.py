"""Extraction as Prefect sees it: a flow, a subflow per feature, and a task per chunk.

Import this only inside `prefect_server.connected()`, because Prefect reads its settings on import.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from uuid import UUID

from prefect import flow, get_run_logger, tags, task
from prefect.artifacts import (
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.events.worker import EventsWorker
from prefect.exceptions import FailedRun
from prefect.logging.handlers import APILogWorker
from prefect.states import Completed, Failed

from trimodal.pipeline.extraction.abandoned import close_abandoned_runs, process_tag
from trimodal.pipeline.extraction.chunks import Outcome
from trimodal.pipeline.extraction.filling import Extraction, Tally
from trimodal.pipeline.terminal import progress

_UPDATE_EVERY = 2.0  # seconds
_LISTED = 500  # clips in a table of the UI


def extract(extraction: Extraction) -> None:
    """Compute what the store lacks. Runs are given names alone, since the store is the cache."""
    study = extraction.survey.study

    @flow(name="feature", flow_run_name="{feature}", persist_result=False)
    def feature_flow(feature: str) -> Any:
        with _progress(feature, extraction.to_do(feature)) as advance:
            tally = extraction.feature(feature, _as_task, advance)
        _publish(feature, tally)
        return _state(str(tally), failed=bool(tally.failed) and not extraction.skips)

    @flow(name="extract", flow_run_name=study.origin.name, persist_result=False)
    def extract_flow() -> Any:
        for name in extraction.survey.plan.recipes:
            with suppress(FailedRun):  # unreadable clips: the stage lists them at its end
                feature_flow(name)
        count = len(extraction.failed)
        return _state(f"{count} unreadable clips", failed=bool(count) and not extraction.skips)

    close_abandoned_runs()
    try:
        with tags(process_tag()), suppress(FailedRun):
            extract_flow()
    finally:
        APILogWorker.drain_all(timeout=10)
        EventsWorker.drain_all(timeout=10)


def _as_task(name: str, work: Callable[[], Outcome]) -> Outcome:
    @task(name="chunk", task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
    def chunk() -> Outcome:
        return work()

    return chunk()


def _state(message: str, *, failed: bool) -> State[Any]:
    return Failed(message=message) if failed else Completed(message=message)


@contextmanager
def _progress(feature: str, total: int) -> Iterator[Callable[[int], None]]:
    """Report progress to the terminal and to the UI at once."""
    done, updated = 0, time.monotonic()

    def words() -> str:  # the UI's list of artifacts shows their descriptions alone
        return f"{feature}: {done} of {total} clips"

    artifact = cast("UUID", create_progress_artifact(0.0, description=words()))
    with progress(feature, total) as show:

        def advance(amount: int) -> None:
            nonlocal done, updated
            show(amount)
            done += amount
            if time.monotonic() - updated > _UPDATE_EVERY:
                updated = time.monotonic()
                update_progress_artifact(artifact, round(100 * done / max(total, 1)), words())

        yield advance
    update_progress_artifact(artifact, 100.0, words())


def _publish(feature: str, tally: Tally) -> None:
    get_run_logger().info("%s: %s", feature, tally)
    counts = {"reused": tally.reused, "computed": tally.computed}
    counts |= {"empty": len(tally.empty), "failed": len(tally.failed)}
    create_table_artifact([counts], description=f"{feature}: {tally}")
    problems = [
        {"clip": clip, "outcome": outcome, "why": why}
        for outcome, reasons in (("failed", tally.failed), ("empty", tally.empty))
        for clip, why in reasons.items()
    ]
    if problems:
        create_table_artifact(problems[:_LISTED], description=f"{feature}: clips without rows")
