from functools import cache

import pytest

from tests.pipeline.corpora.miniatures import BUILDERS
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.settings import CorpusSettings


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """The folder of a layout's miniature. Copy it before changing it."""
    return cache(lambda layout: BUILDERS[layout](tmp_path_factory.mktemp(layout)))


@pytest.fixture
def read(tmp_path):
    """Save a manifest, and read it."""

    def read(content, name="manifest.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(CorpusSettings(path=str(tmp_path / name), **settings))

    return read
