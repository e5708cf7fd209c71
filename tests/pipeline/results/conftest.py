import pytest

from tests.pipeline.results.toy_study import ToyStudy
from tests.training.toy import TASKS, toy_dataset


@pytest.fixture(scope="package")
def studies(tmp_path_factory):
    """A finished study for each kind of task. Tests must leave them as they are."""
    return {
        kind: ToyStudy(tmp_path_factory.mktemp(kind), toy_dataset(kind)).run() for kind in TASKS
    }
