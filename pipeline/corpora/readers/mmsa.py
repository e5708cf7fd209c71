"""MOSI, MOSEI and CH-SIMS as the MMSA toolkit hands them out: `label.csv` beside `Raw/`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.columns import Columns, Headers
from trimodal.pipeline.corpora.manifest import Manifest
from trimodal.pipeline.corpora.settings import CorpusSettings

_HEADERS: Headers = {
    "group": ("video_id",),
    "position": ("clip_id",),
    "text": ("text",),
    "label": ("label",),
    "start": ("start",),
    "end": ("end",),
    "speaker": ("speaker",),
    "split": ("mode", "split"),
}


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read the corpus's folder, or a table in it that has the columns of `label.csv`."""
    table = path / "label.csv" if path.is_dir() else path
    if not table.exists():
        raise TrimodalError(f"{path} has no label.csv, which the mmsa format needs")
    columns = Columns(table, settings, _HEADERS)
    columns.require("group", "position", "text")
    folder = cache((table.parent / "Raw").joinpath)
    rows = zip(
        columns.read("group", cells.name),
        columns.read("position", cells.numeral),
        columns.read("text", cells.transcript),
        columns.cuts(),
        strict=True,
    )
    clips = []
    for row, (video, number, text, cut) in enumerate(rows):
        if not (video and number):
            columns.faults.setdefault(row, "video_id or clip_id is empty.")
        clips.append(Clip(f"{video}_{number}", folder(video) / f"{number}.mp4", text=text, cut=cut))
    return replace(columns.manifest(columns.entries(clips)), kind="sentiment")
