"""The one way in: find a corpus, run the reader of its layout, and apply the study's choices."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.features.places import locate
from trimodal.features.registry import Registry
from trimodal.pipeline.corpora.manifest import CorpusAbsentError, Entry, Manifest, Problem
from trimodal.pipeline.corpora.relabel import choose_labels, join_recordings
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.messages import some

Reader = Callable[[Path, CorpusSettings], Manifest]

_HERE = "trimodal.pipeline.corpora.readers"
READERS: Registry[Reader] = Registry(
    "corpus format",
    "trimodal.corpora",
    {
        "crema-d": f"{_HERE}.crema_d:read",
        "iemocap": f"{_HERE}.iemocap:read",
        "manifest": f"{_HERE}.manifest:read",
        "meld": f"{_HERE}.meld:read",
        "mmsa": f"{_HERE}.mmsa:read",
        "mosei": f"{_HERE}.mosei:read",
        "mosi": f"{_HERE}.mosi:read",
        "ravdess": f"{_HERE}.ravdess:read",
    },
)


def read_corpus(settings: CorpusSettings) -> Manifest:
    """Read a corpus, or fail with the rows that are wrong. No media file is opened."""
    manifest = read_with_problems(settings)
    if manifest.problems:
        causes = some([problem.cause for problem in manifest.problems], 10, "\n  ")
        raise TrimodalError(f"the corpus {settings.path} needs repair:\n  {causes}")
    return manifest


@contextmanager
def _uncollected() -> Iterator[None]:
    """Reading makes many objects and no cycles, so looking for cycles only wastes time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_uncollected()
def read_with_problems(settings: CorpusSettings) -> Manifest:
    """Read the rows that are right, and list the others in `problems`."""
    reader = READERS[settings.format]
    try:
        manifest = _without_repeats(reader(present(settings.path, "the corpus's path"), settings))
        if not manifest.entries and not manifest.problems:
            raise TrimodalError(f"{settings.path} holds no clips in the {settings.format} format")
        if settings.recordings:
            recordings = present(settings.recordings, "corpus.recordings")
            manifest = join_recordings(manifest, recordings, settings)
    except OSError as error:
        raise TrimodalError(f"cannot read {error.filename}: {error.strerror}") from error
    return choose_labels(manifest, settings)


def present(name: str, key: str) -> Path:
    """Locate a file or folder of the corpus. An empty folder is a disk that is not mounted."""
    path = locate(name)
    if not path.exists():
        raise CorpusAbsentError(f"{path} does not exist. Correct {key}, or mount its disk.")
    if path.is_dir() and not any(path.iterdir()):
        raise CorpusAbsentError(f"{path} is an empty folder. Correct {key}, or mount its disk.")
    return path


def _without_repeats(manifest: Manifest) -> Manifest:
    entries: dict[str, Entry] = {}
    problems = list(manifest.problems)
    for entry in manifest.entries:
        name = entry.clip.id
        if name in entries:
            cause = f"the id {name!r} is repeated. Give each clip one row, and an id of its own."
            problems.append(Problem(name, "repeated id", cause))
        else:
            entries[name] = entry
    return replace(manifest, entries=tuple(entries.values()), problems=tuple(problems))
