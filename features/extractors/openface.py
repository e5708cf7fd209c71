"""Action units, pose and gaze from OpenFace: its CSV files, or its program run on each clip."""

import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.faces import speakers_half
from trimodal.features.extractors.openface_table import Table, read_table
from trimodal.features.places import locate
from trimodal.features.settings import Settings, setting
from trimodal.features.weights import Pin, Weights

PROGRAM_VARIABLE = "TRIMODAL_OPENFACE"

_UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
_COLUMNS = {
    "intensity": [f"AU{unit:02}_r" for unit in _UNITS],
    "presence": [f"AU{unit:02}_c" for unit in sorted((*_UNITS, 28))],
    "pose": [f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"],
    "gaze": [f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"],
}
_LONGEST_SIDE = 1280  # pixels, of the video that the program is given


@dataclass(frozen=True, kw_only=True)
class OpenFaceSettings(Settings):
    """OpenFace's measures for each frame in which it found the face."""

    csv: str | None = setting(
        None,
        "A folder of OpenFace's CSV files, each named after a clip's id or its media file. "
        "Default: run its `FeatureExtraction`.",
        hashed=False,
    )
    groups: tuple[Literal["intensity", "presence", "pose", "gaze"], ...] = setting(
        ("intensity", "presence", "pose", "gaze"),
        "The columns to keep: action units' intensity and presence, head pose, and gaze.",
        min_length=1,
    )
    rate: int = setting(30, "Frames a second that the program is given.", ge=1, le=60)


class OpenFace(Extractor[OpenFaceSettings, Rows]):
    """A row per frame, under OpenFace's own column names."""

    settings_type = OpenFaceSettings
    chunk = 64

    @property
    def reads(self) -> Source:
        return "picture"

    def weights(self) -> Mapping[str, Weights]:
        return {} if self.settings.csv else {"program": _Program("FeatureExtraction")}

    def columns(self) -> Sequence[str]:
        return tuple(name for group in self.settings.groups for name in _COLUMNS[group])

    def sidecar(self, clip: Clip) -> Path | None:
        if not self.settings.csv:
            return None
        folder = locate(self.settings.csv)
        own = folder / f"{clip.id.replace('/', '_').replace(os.sep, '_')}.csv"
        return own if clip.media is None or own.is_file() else folder / f"{clip.media.stem}.csv"

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        path = self.sidecar(clip)
        if path is None:
            return self._run(clip)
        table = _table(path, self.columns(), path.stat().st_ctime_ns if path.is_file() else 0)
        if clip.media is None or path.stem != clip.media.stem:  # the file holds this clip alone
            return table.rows(0, math.inf, clip.side)
        return table.rows(clip.start or 0, math.inf if clip.end is None else clip.end, clip.side)

    def _run(self, clip: Clip) -> Rows:
        from trimodal.features.isolation import die_with_parent

        # The program sees only names of our making, and only this clip's span and side.
        with tempfile.TemporaryDirectory(prefix="trimodal-") as folder:
            video = Path(folder, "clip.avi")
            _write_video(clip, video, self.settings.rate)
            program = self.fetch("program")
            try:
                done = subprocess.run(
                    [program, "-f", video, "-out_dir", folder, "-aus", "-pose", "-gaze"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    preexec_fn=partial(die_with_parent, os.getpid()),
                    check=False,
                )
            except OSError as error:
                raise TrimodalError(f"{program} cannot be run: {error.strerror}") from error
            if done.returncode or not video.with_suffix(".csv").is_file():
                said = done.stdout.decode(errors="replace").strip()[-300:]
                raise UnreadableError(f"OpenFace failed with status {done.returncode}: {said}")
            return read_table(video.with_suffix(".csv"), self.columns()).rows(0, math.inf, None)


@lru_cache(maxsize=1)  # the clips of one recording come in turn
def _table(path: Path, columns: tuple[str, ...], _changed: int) -> Table:
    return read_table(path, columns)


class _Program(Weights):
    """Named by the environment and never by a setting, since settings travel with shared models."""

    def _places(self, pin: Pin | None) -> Iterator[Path]:
        if found := shutil.which(os.environ.get(PROGRAM_VARIABLE, self.name)):
            yield Path(found).resolve()

    def _download(self, pin: Pin | None) -> Path:
        raise TrimodalError(
            f"OpenFace's {self.name} was not found. Build it from "
            f"https://github.com/TadasBaltrusaitis/OpenFace, and put it on PATH or name it in "
            f"{PROGRAM_VARIABLE}. Or set `csv` to a folder of its output, or use the face-motion "
            "extractor, which needs no program."
        )


def _write_video(clip: Clip, path: Path, rate: int) -> None:
    import av

    from trimodal.features.media.frames import read_frames

    with av.open(path, "w") as file:
        stream = file.add_stream("mjpeg", rate, options={"qmin": "1", "qmax": "2"})
        encoder = stream.codec_context
        for number, frame in enumerate(read_frames(clip, rate, _LONGEST_SIDE)):
            image = np.ascontiguousarray(frame.image[:, speakers_half(clip, frame.image.shape[1])])
            if number == 0:
                encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], "yuvj420p"
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
