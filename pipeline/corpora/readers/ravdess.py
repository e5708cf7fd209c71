"""RAVDESS: everything is in a file's name, as seven two-digit numbers."""

import re
from collections import defaultdict
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.pipeline.corpora.readers.folders import VIDEO, media_files
from trimodal.pipeline.corpora.settings import CorpusSettings

# modality, then the take: vocal channel, emotion, intensity, statement, repetition and actor
_NAME = re.compile(r"0([123])-(0[12]-0[1-8]-0[12]-0[12]-\d\d-\d\d)")
_BOTH, _PICTURE, _SOUND = "123"
_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
_STATEMENTS = ("Kids are talking by the door.", "Dogs are sitting by the door.")


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read every take below a folder once, however many copies and modalities of it there are."""
    takes: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in media_files(path):
        if name := _NAME.fullmatch(file.stem):
            modality = name[1] if file.suffix.lower() in VIDEO else _SOUND
            takes[name[2]].setdefault(modality, file)
    entries = tuple(_entry(take, files) for take, files in sorted(takes.items()))
    return Manifest(path, ("label", "intensity", "vocal"), entries, kind="multiclass")


def _entry(take: str, files: dict[str, Path]) -> Entry:
    vocal, emotion, intensity, statement, _, actor = (int(part) - 1 for part in take.split("-"))
    media = files.get(_BOTH) or files.get(_PICTURE)
    audio = None if _BOTH in files else files.get(_SOUND)
    clip = Clip((media or files[_SOUND]).stem, media, audio, text=_STATEMENTS[statement])
    labels = (_EMOTIONS[emotion], ("normal", "strong")[intensity], ("speech", "song")[vocal])
    return Entry(clip, labels, speaker=f"{actor + 1:02}")
