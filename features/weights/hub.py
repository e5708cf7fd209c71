"""Weights on the Hugging Face hub, kept in the hub's own cache."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trimodal.features.errors import TrimodalError
from trimodal.features.places import locate
from trimodal.features.weights.local import Pin, Weights, asset_path, in_assets

_REPOSITORY = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SHARD = re.compile(r".*-\d+-of-(\d+)\.\w+")


@dataclass(frozen=True, kw_only=True)
class OnHub(Weights):
    """Some `files` of a hub repository, or of the folder that `name` is a path to."""

    asset: str | None = None  # its folder among the assets, where that is not its name

    def _places(self, pin: Pin | None) -> Iterator[Path]:
        if self._is_path():
            yield from super()._places(pin)
            return
        from huggingface_hub.constants import HF_HUB_CACHE

        yield from in_assets(self.asset or self.name)
        cache = Path(HF_HUB_CACHE, "models--" + self.name.replace("/", "--"))
        if revision := _pinned(pin):
            yield cache / "snapshots" / revision
        if (cache / "refs/main").is_file():
            yield cache / "snapshots" / (cache / "refs/main").read_text().strip()

    def _download(self, pin: Pin | None) -> Path:
        if self._is_path():
            return super()._download(pin)
        from huggingface_hub import list_repo_files, snapshot_download

        revision = _pinned(pin)
        try:
            names = [n for n in list_repo_files(self.name, revision=revision) if "/" not in n]
            if lacking := self._lacking(names):
                raise FileNotFoundError(f"it has no {lacking}")
            chosen = self._chosen(names)
            # A needed file comes last, so that a broken-off download never looks whole.
            for wanted in filter(None, (chosen[1:], chosen[:1])):
                folder = snapshot_download(self.name, revision=revision, allow_patterns=wanted)
        except (
            Exception
        ) as error:  # the hub's client passes on the errors of whatever it is built on
            reason = (str(error).strip() or repr(error)).splitlines()[0]
            raise TrimodalError(
                f"{self.name} is not on disk and could not be downloaded: {reason}\n"
                f"Get {self._lacking([])} from https://huggingface.co/{self.name}, and put "
                f"what you get in {asset_path(self.asset or self.name)}."
            ) from error
        return Path(folder)

    def _whole(self, path: Path) -> bool:
        if not super()._whole(path):
            return False
        chosen = self._chosen([file.name for file in path.iterdir()])
        shards = [match for name in chosen if (match := _SHARD.fullmatch(name))]
        return all(int(shard[1]) == len(shards) for shard in shards)

    def _revision(self, path: Path) -> str | None:
        return path.name if _COMMIT.fullmatch(path.name) else None

    def _is_path(self) -> bool:
        return not _REPOSITORY.fullmatch(self.name) or locate(self.name).is_dir()


def _pinned(pin: Pin | None) -> str | None:
    return pin.revision if pin and _COMMIT.fullmatch(pin.revision or "") else None
