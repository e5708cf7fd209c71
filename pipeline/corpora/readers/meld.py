"""MELD: a table and a folder of clips for each split. Its numbers start again in every split."""

from dataclasses import replace
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.columns import Columns, Headers
from trimodal.pipeline.corpora.manifest import Manifest
from trimodal.pipeline.corpora.readers.folders import find, need
from trimodal.pipeline.corpora.settings import CorpusSettings

_FOLDERS = {
    "train": "train_splits",
    "dev": "dev_splits_complete",
    "test": "output_repeated_splits_test",
}
_HEADERS: Headers = {
    "text": ("utterance",),
    "speaker": ("speaker",),
    "group": ("dialogue_id",),
    "position": ("utterance_id",),
}
_COLUMNS = ("emotion", "sentiment")
# The tables hold Windows punctuation that was read as Latin-1: U+0092 for an apostrophe.
_PUNCTUATION = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read `MELD.Raw`, whose tables and folders may lie one level further down."""
    parts = [_split(path, name, settings) for name in _FOLDERS]
    entries = tuple(entry for part in parts for entry in part.entries)
    problems = tuple(problem for part in parts for problem in part.problems)
    return Manifest(path, _COLUMNS, entries, ("emotion",), "multiclass", problems)


def _split(root: Path, split: str, settings: CorpusSettings) -> Manifest:
    table, name = f"{split}_sent_emo.csv", _FOLDERS[split]
    columns = Columns(need(root, "meld", table, f"*/{table}"), settings, _HEADERS)
    columns.require("text", "group", "position")
    folder = find(root, name, f"*/{name}") or root / name
    clips = []
    for dialogue, number, text in zip(
        columns.read("group", cells.numeral),
        columns.read("position", cells.numeral),
        columns.read("text", lambda cell: cells.transcript(cell.translate(_PUNCTUATION))),
        strict=True,
    ):
        stem = f"dia{dialogue}_utt{number}"
        clips.append(Clip(f"{split}_{stem}", folder / f"{stem}.mp4", text=text))
    whole = columns.manifest(columns.entries(clips))
    wanted = [whole.column(name) for name in _COLUMNS]
    entries = tuple(
        replace(
            entry,
            labels=tuple(entry.labels[index] for index in wanted),
            group=f"{split}_dia{entry.group}",
            split=cells.split(split),
        )
        for entry in whole.entries
    )
    return replace(whole, entries=entries)
