"""Weights that their makers serve from an address of their own."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from trimodal.features.errors import TrimodalError
from trimodal.features.files import atomic, scratch_file
from trimodal.features.weights.local import Pin, Weights, asset_path, in_assets

_TIMEOUT = 60  # seconds without a byte


@dataclass(frozen=True, kw_only=True)
class FromMaker(Weights):
    """A download. `name` is its path among the assets, and in our cache.

    With `archive`, the address is a zip or tar file, from which `files` are taken by their names
    (or, without `files`, the one file that `name` ends in).
    """

    url: str
    archive: bool = False

    def _places(self, pin: Pin | None) -> Iterator[Path]:
        yield from in_assets(self.name)
        yield self._cached()

    def _cached(self) -> Path:
        import platformdirs

        return platformdirs.user_cache_path("trimodal") / "weights" / self.name

    def _download(self, pin: Pin | None) -> Path:
        from http.client import HTTPException

        from filelock import FileLock

        path = self._cached()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{path.name}.lock")):
                if not self._whole(path):
                    self._install(path)
        except (OSError, EOFError, HTTPException, tarfile.TarError, zipfile.BadZipFile) as error:
            what = " and ".join(self.files) or path.name
            raise TrimodalError(
                f"{self.name} is not on disk and could not be downloaded: {error}\n"
                f"Get {what} from {self.url}, and put what you get "
                f"{'in' if self.files else 'at'} {asset_path(self.name)}."
            ) from error
        return path

    def _install(self, path: Path) -> None:
        if not self.archive:
            with atomic(path) as scratch:
                self._save(scratch)
            return
        targets = {name: path / name for name in self.files} or {path.name: path}
        with scratch_file(path.parent) as scratch:
            self._save(scratch)
            # The archive only says which member is which: where each is written is our choice.
            for name, member in _members(scratch):
                if target := targets.pop(PurePosixPath(name).name, None):
                    with atomic(target) as part, part.open("wb") as file:
                        shutil.copyfileobj(member, file)
        if targets:
            raise FileNotFoundError(f"the archive holds no {', '.join(targets)}")

    def _save(self, path: Path) -> None:
        from urllib.request import urlopen

        from huggingface_hub.utils.tqdm import tqdm

        with urlopen(self.url, timeout=_TIMEOUT) as response, path.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            with tqdm(total=size, desc=self.name, unit="B", unit_scale=True, disable=None) as bar:
                while block := response.read(1 << 20):
                    bar.update(file.write(block))
            if file.tell() < size:
                raise ConnectionError(f"it broke off after {file.tell():,} of {size:,} bytes")


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The plain files of an archive. Links and devices are passed over."""
    # Tar first: a tar file that ends with a torch checkpoint also passes for a zip file.
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            for entry in tar:
                if entry.isfile() and (member := tar.extractfile(entry)):
                    yield entry.name, member
    else:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if not name.endswith("/"):
                    with archive.open(name) as member:
                        yield name, member
