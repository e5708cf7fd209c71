"""Closing the Prefect runs of a process that was killed before it could say so."""

import socket

import psutil
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.states import Crashed

_OPEN = {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}


def process_tag() -> str:
    """A tag that names this process."""
    process = psutil.Process()
    return f"{_prefix()}{process.pid}:{process.create_time():.0f}"


def close_abandoned_runs() -> None:
    """Mark as crashed each open run that a process of this machine has left behind."""
    crashed = "The process that ran it was killed."
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(_OPEN)):
            if any(map(_dead, run.tags)):
                client.set_flow_run_state(run.id, Crashed(message=crashed), force=True)
        for part in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(_OPEN)):
            if any(map(_dead, part.tags)):
                client.set_task_run_state(part.id, Crashed(message=crashed), force=True)


def _prefix() -> str:
    return f"trimodal:{socket.gethostname()}:"


def _dead(tag: str) -> bool:
    if not tag.startswith(_prefix()):
        return False
    pid, started = map(int, tag.removeprefix(_prefix()).split(":"))
    try:
        process = psutil.Process(pid)
        return abs(process.create_time() - started) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
