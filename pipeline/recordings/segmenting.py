"""From recordings to a manifest of their utterances."""

import csv
import glob
import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError, UnreadableError
from trimodal.features.files import write_text
from trimodal.features.media.probe import probe
from trimodal.features.media.sound import stream_sound
from trimodal.pipeline.corpora.tables import as_text
from trimodal.pipeline.recordings.subtitles import SUFFIXES, read_subtitles
from trimodal.pipeline.recordings.utterance import Utterance


@dataclass(frozen=True)
class Cutting:
    """How to cut by pauses."""

    pause: float  # seconds
    longest: float
    channels: bool  # whether each channel is a person of their own


def subtitles_beside(recording: Path) -> Path | None:
    """The subtitles of `talk.mp4`: `talk.srt`, or the only one like `talk.en.vtt`."""
    found = [
        file
        for file in sorted(recording.parent.glob(f"{glob.escape(recording.stem)}.*"))
        if file.suffix.lower() in SUFFIXES
        and (file.stem == recording.stem or _is_language(file.stem[len(recording.stem) + 1 :]))
    ]
    found = [file for file in found if file.stem == recording.stem][:1] or found
    if len(found) > 1:
        names = ", ".join(file.name for file in found)
        raise TrimodalError(f"{recording} has the subtitles {names}. Choose with --subtitles.")
    return found[0] if found else None


def _is_language(tag: str) -> bool:
    language = tag.partition("-")[0]
    return language.isalpha() and len(language) in (2, 3)


def by_subtitles(recording: Path, subtitles: Path, encoding: str | None) -> list[Utterance]:
    """An utterance per cue. A last cue that stays on screen past the end is shortened."""
    duration = probe(recording).duration or float("inf")
    cues = read_subtitles(subtitles, encoding)
    if cues[-1].start >= duration:
        raise TrimodalError(
            f"{subtitles} has a cue at {cues[-1].start:g} s, and {recording} lasts "
            f"{duration:g} s. Give that recording's own subtitles, or cut by --pauses."
        )
    return [replace(cue, end=min(cue.end, round(duration, 3))) for cue in cues]


def by_pauses(recording: Path, cutting: Cutting) -> list[Utterance]:
    """An utterance per stretch of speech, in order of time."""
    from trimodal.pipeline.recordings.pauses import levels, speech

    count = probe(recording).channels
    if not count:
        raise UnreadableError(f"{recording} has no sound, so it has no pauses. Give --subtitles.")
    found = []
    for channel in range(count) if cutting.channels else [None]:
        power = levels(stream_sound(Clip(recording.name, recording, channel=channel)))
        spans = speech(power, cutting.pause, cutting.longest)
        found += [Utterance(start, end, channel=channel) for start, end in spans]
    return sorted(found, key=lambda utterance: utterance.start)


def group_names(recordings: Sequence[Path]) -> dict[Path, str]:
    """Name each recording after its file, with as much of its path as tells it from the others."""
    top = os.path.commonpath([recording.parent for recording in recordings])
    stems = Counter(recording.stem.casefold() for recording in recordings)
    return {
        file: file.stem if stems[file.stem.casefold()] == 1 else file.relative_to(top).as_posix()
        for file in recordings
    }


def write_manifest(path: Path, found: Mapping[Path, Sequence[Utterance]]) -> None:
    """Write a table with an empty `label` column, and without the columns that say nothing."""
    rows: list[dict[str, object]] = []
    for recording, group in group_names(list(found)).items():
        for position, said in enumerate(found[recording], 1):
            own_channel = "" if said.channel is None else f"{group} channel {said.channel}"
            rows.append(
                {
                    "id": f"{group}_{position:04}",
                    "media": os.path.relpath(recording, path.parent.resolve()),
                    "start": said.start,
                    "end": said.end,
                    "channel": "" if said.channel is None else said.channel,
                    "text": said.text,
                    "speaker": said.speaker or own_channel,
                    "group": group,
                    "position": position,
                }
            )
    header = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    table = io.StringIO()
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    writer = csv.writer(table, delimiter=delimiter, lineterminator="\n")
    writer.writerow([*header, "label"])
    writer.writerows([*(as_text(str(row[name])) for name in header), ""] for row in rows)
    # Excel reads UTF-8 only after a byte-order mark.
    text = table.getvalue()
    write_text(path, text if text.isascii() else f"\ufeff{text}")
