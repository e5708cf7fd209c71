from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Server:
    home: Path
    address: str


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """One real Prefect server for all the tests of a process, started as users start it."""
    from tests.pipeline.studies import prefect_ui

    home = tmp_path_factory.mktemp("prefect")
    with prefect_ui(home) as address:
        yield Server(home, address)


@pytest.fixture
def lab(tmp_path, prefect_server):
    """A folder with its own store, for running the real commands: see `studies.Lab`."""
    from tests.pipeline.studies import Lab

    return Lab.at(tmp_path, prefect_server.home)


@pytest.fixture(scope="session")
def demo(tmp_path_factory, prefect_server):
    """A lab whose folder `demo` is the demo study, trained briefly on real weights. Read only."""
    from tests.pipeline.studies import Lab

    lab = Lab.at(tmp_path_factory.mktemp("demo"), prefect_server.home)
    brief = ["--set", "models.*.train.epochs=8", "--set", "models.mult*.seeds=1"]
    lab.run("trimodal", "init", "demo", "--preset", "demo", *brief)
    lab.repro(lab.root / "demo")
    return lab
