"""What is wrong with one clip's files. This runs in a child process, which a bad file may crash."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError
from trimodal.features.media import LONGEST_CLIP, OVERRUN
from trimodal.features.media.frames import read_frames
from trimodal.features.media.probe import probe
from trimodal.features.media.sound import stream_sound
from trimodal.pipeline.corpora.manifest import Problem

_LONG = 60  # seconds; utterances are shorter, and attention's memory grows with the square
_SILENT = 10 ** (-60 / 20)  # of full scale
_BLACK = 24  # of 255


def inspect(clip: Clip, decode: bool) -> list[Problem]:
    """Find a clip's problems, from its files' headers alone unless `decode` is set."""
    files = dict.fromkeys(file for file in (clip.media, clip.audio) if file)
    if absent := [file for file in files if not file.exists()]:
        return [Problem(clip.id, "missing", f"{file} does not exist") for file in absent]
    probes = {file: probe(file) for file in files}
    timing = [found for file, it in probes.items() for found in _timing(clip, file, it.duration)]
    problems = sorted(timing, key=lambda problem: problem.severity)[:1]
    if problems and problems[0].severity == "error":
        return problems
    if not (clip.sound and probes[clip.sound].has_sound):
        problems.append(Problem(clip.id, "no sound", "it has no sound stream", "warning"))
    elif decode and _peak(clip) < _SILENT:
        problems.append(Problem(clip.id, "silent", "its sound stays under -60 dB", "warning"))
    if not (clip.media and probes[clip.media].has_picture):
        problems.append(Problem(clip.id, "no picture", "it has no video stream", "warning"))
    elif decode and _brightest(clip) < _BLACK:
        problems.append(Problem(clip.id, "black", "its picture is black throughout", "warning"))
    return problems


def _timing(clip: Clip, file: Path, duration: float | None) -> Iterator[Problem]:
    start, end = clip.start or 0.0, clip.end or duration or 0.0
    if duration and (start >= duration or end > duration + OVERRUN):
        cause = f"its span, {start:g} to {end:g} s, is outside {file}, which lasts {duration:g} s"
        yield Problem(clip.id, "span outside", cause)
    elif end - start > LONGEST_CLIP:
        cause = f"it lasts {end - start:.0f} s, and the limit is {LONGEST_CLIP} s"
        yield Problem(clip.id, "too long", f"{cause}. Cut it with `trimodal segment`.")
    elif end - start > _LONG:
        cause = f"it is very long, at {end - start:.0f} s. `trimodal segment` cuts utterances."
        yield Problem(clip.id, "very long", cause, "warning")


def _peak(clip: Clip) -> float:
    blocks = stream_sound(clip, LONGEST_CLIP)
    return max((float(np.abs(block).max()) for block in blocks), default=0.0)


def _brightest(clip: Clip) -> int:
    with suppress(EmptyError):
        return max(int(frame.image.max()) for frame in read_frames(clip, 4, longest_side=32))
    return 0
