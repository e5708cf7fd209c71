"""Finding the parts of a public corpus, which people unpack in several ways."""

import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.cells import SPLIT_NAMES
from trimodal.pipeline.corpora.manifest import Split

SOUND = (".wav", ".flac", ".opus", ".ogg", ".m4a", ".mp3")  # the best copy first
VIDEO = (".mp4", ".flv", ".avi", ".mov", ".mkv", ".webm")


def find(root: Path, *patterns: str) -> Path | None:
    """The first match of the first pattern that has one. Hidden files never match."""
    found = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    return next((path for path in found if not path.name.startswith(".")), None)


def need(root: Path, layout: str, *patterns: str) -> Path:
    """Find a part that a layout cannot do without."""
    if found := find(root, *patterns):
        return found
    raise TrimodalError(
        f"{root} has no {patterns[0]}, which the {layout} format needs. "
        "Give the corpus's top folder, or another format."
    )


def media_files(root: Path) -> Iterator[Path]:
    """Every sound and video file below a folder, the best kind first, in a fixed order."""
    rank = {suffix: index for index, suffix in enumerate(SOUND + VIDEO)}
    found = []
    for folder, inner, names in os.walk(root, onerror=_fail, followlinks=True):
        inner[:] = [name for name in inner if not name.startswith((".", "__MACOSX"))]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in rank:
                found.append((rank[path.suffix.lower()], str(path), path))
    return (path for _, _, path in sorted(found))


def _fail(error: OSError) -> None:
    raise error  # a folder that cannot be listed must not shrink the corpus


def standard_split(corpus: str) -> dict[str, Split]:
    """The split of each video of `mosi` or `mosei`."""
    lines = files(__package__).joinpath(f"{corpus}_split.txt").read_text("utf-8").splitlines()
    return {video: SPLIT_NAMES[split] for split, video in map(str.split, lines[1:])}
