"""CMU-MOSEI's raw release: whole videos, timed transcripts, and labels in a `.csd` file."""

import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.imported.csd import Csd
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.pipeline.corpora.readers.folders import find, need, standard_split
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.corpora.tables import read_text

_COLUMNS = ("label", "happy", "sad", "anger", "surprise", "disgust", "fear")
_LINE = re.compile(r"___(\d+)___(-?\d+\.?\d*)___(-?\d+\.?\d*)___(.*)")
_SAME_TIME = 0.05  # seconds


@dataclass(frozen=True)
class _Sentence:
    number: str
    start: float
    end: float
    text: str


class _Raw:
    """The folders of the release that are on this disk."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        raw = find(path, "Raw") or path
        self.encoding = encoding
        self.transcripts = need(raw, "mosei", "Transcript*/Segmented/Combined")
        self.wavs = find(raw, "Audio/Full/WAV_16000")
        self.videos = find(raw, "Videos/Full/Combined")
        self.segments = None if self.videos else find(raw, "Videos/Segmented/Combined")
        if not (self.wavs or self.videos or self.segments):
            self.videos = raw / "Videos/Full/Combined"

    def sentences(self, video: str) -> list[_Sentence]:
        file = self.transcripts / f"{video}.txt"
        lines = _LINE.findall(read_text(file, self.encoding)) if file.exists() else []
        return [
            _Sentence(n, float(start), float(end), text.strip()) for n, start, end, text in lines
        ]

    def clip(self, video: str, sentence: _Sentence) -> Clip:
        name, text = f"{video}_{sentence.number}", sentence.text
        start, end = max(sentence.start, 0.0), sentence.end
        if end <= start:
            return Clip(name, text=text, cut=(start, start))
        if self.segments:
            return Clip(name, self.segments / f"{name}.mp4", text=text, cut=(start, end))
        media = self.videos and self.videos / f"{video}.mp4"
        return Clip(name, media, self.wavs and self.wavs / f"{video}.wav", start, end, text=text)


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read the folder that holds `Raw/` and `CMU_MOSEI_Labels.csd`. A label makes a clip."""
    places = ("", "*/", "Raw/Labels/")
    file = need(path, "mosei", *(f"{place}*Labels.csd" for place in places))
    raw, labels, splits = _Raw(path, settings.encoding), Csd(file), standard_split("mosei")
    entries: dict[str, Entry] = {}
    with closing(labels.file):
        if labels.width != len(_COLUMNS):
            raise TrimodalError(f"{file} has {labels.width} columns, and MOSEI's labels have 7")
        for video in labels.entries():
            sentences = raw.sentences(video)
            times, values = labels.whole(video)
            for (start, end), row in zip(times.tolist(), values, strict=True):
                clip = raw.clip(video, _spoken(sentences, start, end))
                entries[clip.id] = Entry(
                    clip, tuple(map(str, row)), group=video, position=start, split=splits.get(video)
                )
    return Manifest(path, _COLUMNS, tuple(entries.values()), kind="sentiment")


def _spoken(sentences: list[_Sentence], start: float, end: float) -> _Sentence:
    """The sentence that a label is for. A label's row number is not that sentence's number."""

    def gap(sentence: _Sentence) -> float:
        return max(abs(max(sentence.start, 0) - max(start, 0)), abs(sentence.end - end))

    nearest = min(sentences, key=gap, default=None)
    if nearest and gap(nearest) <= _SAME_TIME:
        return nearest
    return _Sentence(f"at{start:g}", start, end, "")
