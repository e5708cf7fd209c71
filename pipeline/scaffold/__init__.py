"""Making the folder of a new study: its files, and a git repository with them committed."""

import os
import shutil
import subprocess
from pathlib import Path

from trimodal.features.errors import TrimodalError

DEMO_CORPUS = Path(__file__).parents[1] / "demo" / "corpus"
_FILES = {
    "pipeline.yaml": "dvc.yaml",
    "dvc-config": ".dvc/config",
    "dvc-gitignore": ".dvc/.gitignore",
    "dvcignore": ".dvcignore",
    "gitignore": ".gitignore",
}


def require_room(folder: Path) -> None:
    """Refuse a folder in which a file of the user's would be replaced."""
    if folder.exists() and not folder.is_dir():
        raise TrimodalError(f"{folder} is a file. Name a folder for the study.")
    for name in ("params.yaml", "dvc.yaml", ".dvc", "data", "results"):
        if (folder / name).exists():
            raise TrimodalError(
                f"{folder / name} exists, and a study would write over it. Name a new folder."
            )
    if not shutil.which("git"):
        raise TrimodalError("git is not installed, and DVC needs it. Install git.")


def create(folder: Path, params: str, *, demo: bool) -> None:
    """Write a study, and commit it, since `dvc exp run` starts from a commit."""
    written = ["params.yaml", *_FILES.values()]
    (folder / ".dvc").mkdir(parents=True)
    (folder / "params.yaml").write_text(params, encoding="utf-8")
    for source, target in _FILES.items():
        with (folder / target).open("ab") as file:  # the user may have ignore rules already
            file.write(b"\n" * bool(file.tell()) + (Path(__file__).parent / source).read_bytes())
    if demo:
        shutil.copytree(DEMO_CORPUS, folder / "corpus", copy_function=shutil.copyfile)
        written.append("corpus")
    if not (folder / ".git").exists():
        _git(folder, "init")
    for key, value in {"user.name": "trimodal", "user.email": "trimodal@localhost"}.items():
        if not _git(folder, "config", "--default", "", key):
            _git(folder, "config", key, value)
    _git(folder, "add", "--force", "--", *written)
    _git(folder, "commit", "--message", "Start a trimodal study", "--", *written)


def _git(folder: Path, *words: str) -> str:
    # Inside a git hook or alias these would point at another repository.
    foreign = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    variables = {name: value for name, value in os.environ.items() if name not in foreign}
    done = subprocess.run(
        ["git", *words], cwd=folder, env=variables, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise TrimodalError(f"`git {words[0]}` failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()
