"""A study's own changes to a corpus's labels: given per recording, merged or dropped."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.cells import fold, label_key
from trimodal.pipeline.corpora.columns import USUAL_HEADERS, Columns
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.pipeline.corpora.settings import CorpusSettings, Label
from trimodal.pipeline.messages import some


def join_recordings(manifest: Manifest, path: Path, settings: CorpusSettings) -> Manifest:
    """Give each clip the labels of its recording, and its speaker, session and split if set."""
    headers = {**USUAL_HEADERS, "group": ("group", "recording", "id", *USUAL_HEADERS["media"])}
    columns = Columns(path, replace(settings, columns={}), headers)
    columns.require("group")
    table = columns.manifest(columns.entries([Clip("")] * len(columns.table.rows)))
    groups = {entry.group for entry in manifest.entries}
    # A recording may be named by its file, of which `trimodal segment` makes the group's name.
    names = [
        row.group if row.group in groups else Path(row.group.replace("\\", "/")).stem
        for row in table.entries
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TrimodalError(f"{path} has several rows for {some(repeated)}. Keep one of each.")
    rows = dict(zip(names, table.entries, strict=True))
    if (absent := sorted(groups - rows.keys())) and not table.problems:
        raise TrimodalError(
            f"{path} has no row for the group {some([repr(name) for name in absent])}. "
            "Add one, with an empty label if it has none."
        )
    own = [i for i, name in enumerate(manifest.label_columns) if name not in table.label_columns]

    def joined(entry: Entry, row: Entry) -> Entry:
        return replace(
            entry,
            labels=row.labels + tuple(entry.labels[index] for index in own),
            speaker=row.speaker or entry.speaker,
            session=row.session or entry.session,
            split=row.split or entry.split,
        )

    return replace(
        manifest,
        label_columns=table.label_columns + tuple(manifest.label_columns[i] for i in own),
        entries=tuple(joined(e, rows[e.group]) for e in manifest.entries if e.group in rows),
        targets=table.targets or manifest.targets,
        problems=manifest.problems + table.problems,
    )


def choose_labels(manifest: Manifest, settings: CorpusSettings) -> Manifest:
    """Apply `columns.label`, `merge`, `keep` and `drop`."""
    if (name := fold(settings.columns.get("label", ""))) and manifest.targets != (name,):
        manifest = replace(manifest, targets=(name,), kind=None)
    if not (settings.merge or settings.keep or settings.drop):
        return manifest
    if len(manifest.targets) != 1:
        raise TrimodalError(
            "corpus.merge, keep and drop work on one label column. Name it in corpus.columns.label."
        )
    at = manifest.column(manifest.targets[0])
    key = cache(label_key)
    merge = _keys(settings.merge, {key(entry.labels[at]) for entry in manifest.entries}, "merge")
    renamed = dict(zip(merge, map(str, settings.merge.values()), strict=True))
    entries = [
        replace(entry, labels=(*entry.labels[:at], new, *entry.labels[at + 1 :]))
        if (new := renamed.get(key(entry.labels[at]))) is not None
        else entry
        for entry in manifest.entries
    ]
    found = {key(entry.labels[at]) for entry in entries}
    kept = set(_keys(settings.keep, found, "keep") or found)
    kept -= set(_keys(settings.drop, found, "drop"))
    if not kept:
        raise TrimodalError("corpus.keep and corpus.drop leave no clip")
    return replace(manifest, entries=tuple(e for e in entries if key(e.labels[at]) in kept))


def _keys(labels: Iterable[Label], found: Collection[str], setting: str) -> list[str]:
    keys = [label_key(str(label)) for label in labels]
    for key in keys:
        if key not in found:
            raise TrimodalError(
                f"corpus.{setting} names {key!r}, which no clip has; "
                f"allowed: {some(sorted(found), 30)}"
            )
    return keys
