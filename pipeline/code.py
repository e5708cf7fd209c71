"""Versions of the code that stages run, so that an upgrade reruns what it affects.

They are digests of source files. Extractors differ: their values are costly, so each states its
own version.
"""

import hashlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from trimodal import pipeline, training
from trimodal.training.models import MODELS

_TRAINING = Path(training.__file__).parent
_PIPELINE = Path(pipeline.__file__).parent
_USED_IN_TRAINING = ("decisions", "metrics", "predictions")


def training_code(model: str) -> str:
    """What a run of one kind of model depends on: the trainer, and no other kind of model."""
    sources = {name: _source(target) for name, target in MODELS.targets().items()}
    others = set(_files(*sources.values(), _TRAINING / "evaluation"))
    shared = [path for path in _files(_TRAINING) if path not in others]
    used = [_TRAINING / "evaluation" / f"{name}.py" for name in _USED_IN_TRAINING]
    return _digest([*shared, *used, *_files(sources[model])])


def results_code() -> str:
    """What turns finished runs into results folders."""
    stages = [_PIPELINE / "stages" / name for name in ("train.py", "ensemble.py")]
    return _digest(_files(_TRAINING / "evaluation", _PIPELINE / "results", *stages))


def report_code() -> str:
    """What turns results folders into the report."""
    return _digest(_files(_PIPELINE / "report", _PIPELINE / "stages" / "report.py"))


def _source(target: str) -> Path:
    """The file or package of a registered model. Ours are found without importing them."""
    module = target.partition(":")[0]
    if module.startswith(f"{training.__name__}.models."):
        package = _TRAINING / "models" / module.split(".")[3]
        return package if package.is_dir() else package.with_suffix(".py")
    spec = find_spec(module)
    return Path(spec.origin if spec and spec.origin else module)


def _files(*places: Path) -> list[Path]:
    found = [path for place in places for path in (place, *sorted(place.rglob("*")))]
    return [path for path in found if path.suffix in (".py", ".html", ".css") and path.is_file()]


def _digest(files: Iterable[Path]) -> str:
    content = b"\0".join(path.read_bytes() for path in files)
    return hashlib.blake2b(content, digest_size=16).hexdigest()
