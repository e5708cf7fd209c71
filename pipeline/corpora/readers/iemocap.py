"""IEMOCAP: five sessions of two actors, with a video, transcript and label file per dialogue."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.pipeline.corpora.manifest import Entry, Manifest, Problem
from trimodal.pipeline.corpora.readers.folders import find, need
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.corpora.tables import read_text

_COLUMNS = ("label", "valence", "arousal", "dominance")
_EMOTIONS = {
    "ang": "angry",
    "dis": "disgusted",
    "exc": "excited",
    "fea": "fearful",
    "fru": "frustrated",
    "hap": "happy",
    "neu": "neutral",
    "oth": "other",
    "sad": "sad",
    "sur": "surprised",
    "xxx": "",  # the annotators did not agree
}
_NUMBER = r"\s*(\d{1,6}(?:\.\d{1,12})?)\s*"
_LABEL = re.compile(
    rf"\[{_NUMBER}-{_NUMBER}\]\s+(Ses\d\d[FM]_\w{{1,40}}_[FM]\d{{1,6}})\s+({'|'.join(_EMOTIONS)})"
    rf"\s+\[{_NUMBER},{_NUMBER},{_NUMBER}\]",
    re.ASCII,
)
_SAID = re.compile(r"(Ses\w+)\s+\[[^\]]*\]:(.*)")
_TEST_SESSION = "Ses05"


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read the folder of `Session1` to `Session5`. The fifth is the test split, as is usual."""
    pattern = "Session*/dialog/EmoEvaluation/Ses*.txt"
    root = need(path, "iemocap", pattern, f"*/{pattern}").parents[3]
    found = [item for file in sorted(root.glob(pattern)) for item in _dialogue(file, settings)]
    entries = [item for item in found if isinstance(item, Entry)]
    sessions = {entry.session for entry in entries}
    if sessions > {_TEST_SESSION}:
        entries = [
            replace(entry, split="test" if entry.session == _TEST_SESSION else "train")
            for entry in entries
        ]
    problems = tuple(item for item in found if isinstance(item, Problem))
    return Manifest(path, _COLUMNS, tuple(entries), kind="multiclass", problems=problems)


def _dialogue(file: Path, settings: CorpusSettings) -> Iterator[Entry | Problem]:
    dialogue, folder = file.stem, file.parents[1]
    said = _transcripts(folder / "transcriptions" / file.name, settings)
    videos, wavs = find(folder, "avi/DivX", "avi"), find(folder, "wav")
    sentences = None if videos or wavs else find(folder.parent, "sentences/wav")
    if not (videos or wavs or sentences):
        videos = folder / "avi/DivX"
    media, audio = videos and videos / f"{dialogue}.avi", wavs and wavs / f"{dialogue}.wav"
    for number, line in enumerate(read_text(file, settings.encoding).splitlines(), 1):
        if not line.lstrip().startswith("["):
            continue
        match = _LABEL.fullmatch(line.strip())
        if not match or float(match[2]) <= float(match[1]):
            expected = "[start - end] id emotion [valence, arousal, dominance]"
            yield Problem("", "bad row", f"{file}, line {number}: expected {expected}")
            continue
        start, end, name = float(match[1]), float(match[2]), match[3]
        session, actor, text = name[:5], name.rpartition("_")[2][0], said.get(name, "")
        if sentences:
            wav = sentences / dialogue / f"{name}.wav"
            clip = Clip(name, audio=wav, text=text, cut=(start, end))
        else:
            # The actor whom the dialogue is named after sits on the left.
            left = actor == name[5]
            clip = Clip(name, media, audio, start, end, side="left" if left else "right", text=text)
        labels = (_EMOTIONS[match[4]], match[5], match[6], match[7])
        yield Entry(clip, labels, session + actor, dialogue, start, session)


def _transcripts(file: Path, settings: CorpusSettings) -> dict[str, str]:
    lines = read_text(file, settings.encoding).splitlines() if file.exists() else []
    return {match[1]: match[2].strip() for line in lines if (match := _SAID.match(line.strip()))}
