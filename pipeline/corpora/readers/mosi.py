"""CMU-MOSI's raw release: a file per opinion segment, and `OpinionLevelSentiment.csv`."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.columns import Columns, Headers
from trimodal.pipeline.corpora.manifest import Manifest
from trimodal.pipeline.corpora.readers.folders import find, need, standard_split
from trimodal.pipeline.corpora.settings import CorpusSettings, Role
from trimodal.pipeline.corpora.tables import read_text

_LABELS = "OpinionLevelSentiment.csv"
_COLUMNS: tuple[Role, ...] = ("start", "end", "group", "position", "label")
_HEADERS: Headers = {role: (role,) for role in _COLUMNS}
_LINE = re.compile(r"^(\d+)_(?:DELIM_)?(.*)$", re.MULTILINE)


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read the folder that holds `Raw/`, or `Raw/` itself."""
    labels = need(path, "mosi", f"Raw/Labels/{_LABELS}", f"Labels/{_LABELS}", _LABELS)
    raw = find(path, "Raw") or path
    wavs = find(raw, "Audio/WAV_16000/Segmented")
    videos = raw / "Video/Segmented"
    has_video = videos.exists() or not wavs

    @cache
    def transcripts(video: str) -> dict[str, str]:
        file = raw / "Transcript/Segmented" / f"{video}.annotprocessed"
        return dict(_LINE.findall(read_text(file, settings.encoding))) if file.exists() else {}

    columns = Columns(labels, settings, _HEADERS, header=_COLUMNS)
    clips = []
    rows = zip(
        columns.read("group", cells.name),
        columns.read("position", cells.numeral),
        columns.cuts(),
        strict=True,
    )
    for video, number, cut in rows:
        name, text = f"{video}_{number}", transcripts(video).get(number, "").strip()
        # One segment has no duration. It keeps its words and its label.
        lasts = cut is None or cut[1] > cut[0]
        media = videos / f"{name}.mp4" if has_video and lasts else None
        audio = wavs / f"{name}.wav" if wavs and lasts else None
        clips.append(Clip(name, media, audio, text=text, cut=cut))
    splits = standard_split("mosi")
    entries = [replace(entry, split=splits.get(entry.group)) for entry in columns.entries(clips)]
    return replace(columns.manifest(entries), root=path, kind="sentiment")
