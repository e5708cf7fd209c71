"""Anyone's corpus, as a table with a row per clip."""

import os
from functools import cache, partial
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells
from trimodal.pipeline.corpora.columns import USUAL_HEADERS, Columns
from trimodal.pipeline.corpora.manifest import Manifest
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.corpora.tables import SUFFIXES


def read(path: Path, settings: CorpusSettings) -> Manifest:
    """Read a table, or the one named `manifest` in a folder."""
    columns = Columns(_table_in(path) if path.is_dir() else path, settings, USUAL_HEADERS)
    if not columns.index.keys() & {"media", "audio", "text"}:
        raise TrimodalError(
            f"a manifest needs a media, audio or text column, but {columns.listing()}. "
            "Rename one, or name yours in corpus.columns."
        )
    return columns.manifest(columns.entries(_clips(columns)))


def _table_in(folder: Path) -> Path:
    found = [file for suffix in SUFFIXES if (file := folder / f"manifest{suffix}").is_file()]
    if len(found) != 1:
        raise TrimodalError(
            f"{folder} is a folder with {len(found) or 'no'} manifest files. "
            "Give the path of a table with a row per clip and the columns media and label, or "
            "the layout of a public corpus (--format or corpus.format)."
        )
    return found[0]


def _clips(columns: Columns) -> list[Clip]:
    root = columns.table.path.parent
    file = cache(partial(cells.media, root=root))
    rows = zip(
        columns.read("id", cells.name),
        columns.read("media", file),
        columns.read("audio", file),
        columns.spans(),
        columns.read("channel", cache(cells.channel)),
        columns.read("side", cache(cells.side)),
        columns.read("text", cells.transcript),
        strict=True,
    )
    clips = []
    for row, (name, media, audio, (start, end), channel, side, text) in enumerate(rows):
        if not name and "id" in columns.index:
            columns.faults.setdefault(row, "the id is empty. Give it one, or delete the row.")
        elif not (media or audio or text or _is_wordless_clip(columns, row)):
            columns.faults.setdefault(row, "the row has no file or text. Add one, or delete it.")
        elif not name:
            name = _made_id(media or audio, root, start, channel) or str(row + 1)
        clips.append(Clip(name, media, audio, start, end, channel, side, text))
    return clips


def _is_wordless_clip(columns: Columns, row: int) -> bool:
    """In a corpus of text alone, tell an empty transcript from a note or a sum below the table."""
    first, *others = columns.table.rows[row][1]
    text_alone = not columns.index.keys() & {"media", "audio"}
    is_row = any(others) or columns.index.get("label") == 0
    return text_alone and is_row and not cells.is_summary(first)


def _made_id(file: Path | None, root: Path, start: float | None, channel: int | None) -> str:
    if file is None:
        return ""
    name = str(file).removeprefix(f"{root}{os.sep}")
    name = os.path.relpath(name, root) if name == str(file) else name
    name += "" if start is None else f"@{start:.10g}"
    return name if channel is None else f"{name}#{channel}"
