"""CREMA-D: files named `actor_sentence_emotion_level`, as video, WAV and MP3."""

import re
from collections import defaultdict
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.pipeline.corpora.readers.folders import VIDEO, media_files
from trimodal.pipeline.corpora.settings import CorpusSettings

_SENTENCES = {
    "DFA": "Don't forget a jacket.",
    "IEO": "It's eleven o'clock.",
    "IOM": "I'm on my way to the meeting.",
    "ITH": "I think I have a doctor's appointment.",
    "ITS": "I think I've seen this before.",
    "IWL": "I would like a new alarm clock.",
    "IWW": "I wonder what this is about.",
    "MTI": "Maybe tomorrow it will be cold.",
    "TAI": "The airplane is almost full.",
    "TIE": "That is exactly what happened.",
    "TSI": "The surface is slick.",
    "WSI": "We'll stop in a couple of minutes.",
}
_EMOTIONS = {
    "ANG": "angry",
    "DIS": "disgust",
    "FEA": "fearful",
    "HAP": "happy",
    "NEU": "neutral",
    "SAD": "sad",
}
_LEVELS = {"LO": "low", "MD": "medium", "HI": "high", "XX": ""}
_NAME = re.compile(rf"(\d{{4}})_({'|'.join(_SENTENCES)})_({'|'.join(_EMOTIONS)})_(LO|MD|HI|XX?)")


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read every take below a folder once, with the emotion that the actor was asked for."""
    takes: dict[tuple[str, ...], dict[bool, Path]] = defaultdict(dict)
    for file in media_files(path):
        if name := _NAME.fullmatch(file.stem):
            take = (*name.groups()[:3], name[4].ljust(2, "X"))  # a copy may have X for XX
            takes[take].setdefault(file.suffix.lower() in VIDEO, file)
    entries = []
    for take, files in sorted(takes.items()):
        actor, sentence, emotion, level = take
        clip = Clip("_".join(take), files.get(True), files.get(False), text=_SENTENCES[sentence])
        entries.append(Entry(clip, (_EMOTIONS[emotion], _LEVELS[level]), speaker=actor))
    return Manifest(path, ("label", "intensity"), tuple(entries), kind="multiclass")
