"""SRT and WebVTT files as utterances, one per cue."""

import html
import re
import unicodedata
from pathlib import Path

import pysubs2

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.tables import read_text
from trimodal.pipeline.recordings.utterance import Utterance

SUFFIXES = (".srt", ".vtt")

# pysubs2 would take a comment, or the next cue's name, for more text, so it gets one cue at a time.
_NEXT_BLOCK = re.compile(r"\n[^\S\n]*\n(?=(?:.+\n)?.*-->|NOTE\b|STYLE\b|REGION\b)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")


def read_subtitles(path: Path, encoding: str | None = None) -> list[Utterance]:
    """The cues that have words and a duration, in order of time. `<v Name>` gives the speaker."""
    utterances = []
    for block in _NEXT_BLOCK.split(read_text(path, encoding)):
        kind = "srt" if re.search(r"\d,\d+\s*-->", block) else "vtt"
        # It drops a last line that is a number, as the next cue's. So one is added.
        cues = pysubs2.SSAFile.from_string(f"{block}\n\n0", kind, keep_html_tags=True)
        timings = [line for line in block.split("\n") if re.match(r"\s*\d.*-->", line)]
        if len(cues) != len(timings) or any(cue.end < cue.start for cue in cues):
            raise TrimodalError(
                f"{path} has a cue whose times cannot be read: {(timings or [block])[0][:80]!r}. "
                "Write them like 00:01:02,500 --> 00:01:04,000."
            )
        for cue in cues:
            text = _words(_MARKUP.sub("", cue.text.replace(r"\N", " ")))
            voices = {_words(name) for name in _VOICE.findall(cue.text)}
            if text and cue.end > cue.start:
                speaker = voices.pop() if len(voices) == 1 else ""
                utterances.append(Utterance(cue.start / 1000, cue.end / 1000, text, speaker))
    if not utterances:
        raise TrimodalError(f"{path} has no cue with words in it. Give an SRT or WebVTT file.")
    return sorted(utterances, key=lambda it: (it.start, it.end))


def _words(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", html.unescape(text)).split())
