"""Weights on disk: where they are looked for, and how they are identified."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.features.places import locate

ASSETS_VARIABLE = "TRIMODAL_ASSETS"


@dataclass(frozen=True)
class Pin:
    """Exactly which weights a feature was made with."""

    digest: str
    revision: str | None = None  # the hub's commit, so that the same files can be fetched again


@dataclass(frozen=True)
class Weights:
    """A file or folder that the user names. Subclasses know other places, and can download.

    For a folder, `files` lists those that define the values, and nothing else in it counts. In an
    entry, `|` parts alternatives, of which the first that is there is taken; a space parts files
    that go together; `*` is a wildcard; and an empty last alternative makes the entry optional.
    """

    name: str
    _: KW_ONLY
    files: tuple[str, ...] = ()

    def on_disk(self) -> bool:
        """Whether it can be had without the network."""
        return any(self._copies(None))

    def pin(self) -> Pin:
        """Identify it, downloading it first if it is not on disk."""
        path = self.fetch()
        return Pin(self._digest(path), self._revision(path))

    def fetch(self, pin: Pin | None = None) -> Path:
        """Find or download it. With a pin, give those very weights or fail."""
        other = None
        for path in self._copies(pin):
            if pin is None or self._digest(path) == pin.digest:
                return path
            other = other or path
        if other is None:
            other = self._download(pin)
            if pin is None or self._digest(other) == pin.digest:
                return other
        elif pin and pin.revision:
            with suppress(TrimodalError):
                if self._digest(path := self._download(pin)) == pin.digest:
                    return path
        raise TrimodalError(
            f"{other} is not the {self.name} that these features were made with. Put those weights "
            "back, or run `dvc repro` in the study to extract and train with these."
        )

    def _places(self, pin: Pin | None) -> Iterator[Path]:
        del pin
        yield locate(self.name)
        yield from in_assets(self.name)

    def _download(self, pin: Pin | None) -> Path:
        del pin
        path = locate(self.name)
        if self.files and path.is_dir():
            problem = f"{path} lacks {self._lacking(_names(path))}"
        else:
            problem = f"there is no {'folder' if self.files else 'file'} {path}"
        raise TrimodalError(f"{problem}. Put the weights there, or correct the setting.")

    def _revision(self, path: Path) -> str | None:
        del path
        return None

    def _copies(self, pin: Pin | None) -> Iterator[Path]:
        return filter(self._whole, self._places(pin))

    def _whole(self, path: Path) -> bool:
        return path.is_dir() and not self._lacking(_names(path)) if self.files else path.is_file()

    def _lacking(self, names: list[str]) -> str:
        absent = [entry for entry in self.files if _choose(entry, names) is None]
        return ", ".join(entry.split("|")[0].replace(" ", " and ") for entry in absent)

    def _chosen(self, names: list[str]) -> list[str]:
        return [name for entry in self.files for name in _choose(entry, names) or ()]

    def _digest(self, path: Path) -> str:
        # Imported here, since running an encoder on a bare GPU node needs no digest.
        from trimodal.features.digests import digest_of, file_digests

        paths = [path / name for name in self._chosen(_names(path))] if self.files else [path]
        digests = file_digests(paths)
        if unread := [str(file) for file in paths if file not in digests]:
            raise TrimodalError(f"{', '.join(unread)} cannot be read. Check the permissions.")
        if not self.files:
            return digests[path]
        return digest_of({file.name: digest for file, digest in digests.items()})


@dataclass(frozen=True, kw_only=True)
class InPackage(Weights):
    """A file that an installed package carries. `name` is its path within that package."""

    package: str
    install: str  # what to give pip where it is missing

    def _places(self, pin: Pin | None) -> Iterator[Path]:
        yield from in_assets(f"{self.package}/{self.name}")
        spec = find_spec(self.package)
        for folder in (spec and spec.submodule_search_locations) or ():
            yield Path(folder, self.name)

    def _download(self, pin: Pin | None) -> Path:
        raise TrimodalError(
            f"{self.package} has no {self.name}. Run: pip install '{self.install}', or put the "
            f"file at {asset_path(f'{self.package}/{self.name}')}."
        )


def in_assets(name: str) -> Iterator[Path]:
    """The place of `name` in the user's folder of model files, if they have one."""
    if folder := os.environ.get(ASSETS_VARIABLE):
        yield locate(folder) / name


def asset_path(name: str) -> str:
    """Where a message tells the user to put something."""
    return str(next(in_assets(name), f"${ASSETS_VARIABLE}/{name}"))


def _names(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if path.is_file()]


def _choose(entry: str, names: Iterable[str]) -> list[str] | None:
    for alternative in entry.split("|"):
        found = [sorted(n for n in names if fnmatchcase(n, part)) for part in alternative.split()]
        if all(found):
            return [name for matches in found for name in matches]
    return None
