"""Computing chunks on a Dask cluster that shares the store's and the corpus's file system.

Prefect's tasks stay in the study's own process and wait for the workers, which therefore need no
route to a Prefect server that listens on loopback.
"""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from trimodal.features.engine import Engine
from trimodal.features.errors import TrimodalError
from trimodal.features.settings import Runtime
from trimodal.features.store.store import Store
from trimodal.pipeline.extraction.chunks import Chunk, Outcome, compute_chunk
from trimodal.pipeline.extraction.filling import Advance, Work
from trimodal.pipeline.terminal import say

# Clip locks belong to a process, so two chunks in one worker would not exclude each other.
_ONE_AT_A_TIME = threading.Lock()


@dataclass
class ClusterRunner:
    """Sends every chunk of a feature to the scheduler, which it reaches only once there is one."""

    store: Store
    runtime: Runtime
    client: Any = None

    def start(self, chunks: Sequence[Chunk], advance: Advance) -> Iterator[Work]:
        """Give one call per chunk, which waits for whichever chunk ends next."""
        if not chunks:
            return
        self.client = self.client or _connect(str(self.runtime.scheduler))
        from distributed import as_completed

        ours = {name: value for name, value in os.environ.items() if name.startswith("TRIMODAL_")}
        work = partial(_compute, self.store.root, self.runtime, ours)
        sizes = {self.client.submit(partial(work, c), pure=False): len(c.clips) for c in chunks}
        finished = as_completed(sizes)

        def wait() -> Outcome:
            future = next(finished)
            outcome: Outcome = future.result()
            advance(sizes[future] - len(outcome.busy))
            return outcome

        yield from [wait] * len(chunks)


@contextmanager
def cluster_runner(store: Store, runtime: Runtime) -> Iterator[ClusterRunner]:
    """A runner for `runtime.scheduler`. Leaving the block cancels what is unfinished."""
    runner = ClusterRunner(store, runtime)
    try:
        yield runner
    finally:
        if runner.client:
            runner.client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise TrimodalError(
            "runtime.scheduler needs Dask. Install trimodal with its `dask` extra."
        ) from None
    try:
        client = Client(address, timeout=15)
    except (OSError, ValueError) as error:
        raise TrimodalError(
            f"no Dask scheduler answers at {address} (runtime.scheduler): {error}"
        ) from None
    if not client.nthreads():
        say(f"Waiting for workers to join {address}.")
    return client


def _compute(root: Path, runtime: Runtime, variables: Mapping[str, str], chunk: Chunk) -> Outcome:
    with _ONE_AT_A_TIME:
        os.environ.update(variables)
        if not root.is_dir():
            raise TrimodalError(f"a Dask worker cannot see the store {root}. It must be shared.")
        store, engine = _session(root, runtime)
        engine.unload(keep=chunk.recipe)
        return compute_chunk(chunk, store, engine)


@lru_cache(maxsize=1)
def _session(root: Path, runtime: Runtime) -> tuple[Store, Engine]:
    """Kept between chunks, so that a worker loads each model once."""
    return Store(root), Engine(runtime)
