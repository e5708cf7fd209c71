"""Where relative paths in settings start from."""

import os
from pathlib import Path

STUDY_VARIABLE = "TRIMODAL_STUDY"


def locate(path: str | Path) -> Path:
    """Resolve a path against the study's folder, or the current one where there is no study.

    The folder travels in the environment so that every child process agrees on it.
    """
    base = Path(os.environ.get(STUDY_VARIABLE, "."))
    return Path(os.path.normpath((base / Path(path).expanduser()).absolute()))
