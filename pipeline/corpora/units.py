"""The sets of clips that a split must not cut through: a speaker's, a session's, a recording's."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.cells import fold
from trimodal.pipeline.corpora.manifest import Entry
from trimodal.pipeline.corpora.settings import Unit

# Past this share of the corpus in one piece, people are too entangled to keep groups whole too.
_LARGEST = 0.6


def find_units(entries: Sequence[Entry], by: Unit, needed: int) -> dict[str, list[int]]:
    """Positions in `entries`, under names that depend on no path and no order of rows.

    Speakers who share a group stay together where that leaves `needed` units of workable size.
    """
    if by in ("session", "group") and not any(getattr(entry, by) for entry in entries):
        raise TrimodalError(f"split.by is {by}, but no clip has one. Add a {by} column.")

    def own(entry: Entry) -> list[str]:
        if by != "clip" and (name := getattr(entry, by)):
            return [f"{by} {fold(name)}"]
        return [_source(entry, whole=by != "clip")]

    if by == "speaker":
        units = _linked(entries, lambda e: own(e) + [f"group {fold(e.group)}"] * bool(e.group))
        if len(units) >= needed and max(map(len, units.values())) <= _LARGEST * len(entries):
            return units
    return _linked(entries, own)


def _source(entry: Entry, whole: bool) -> str:
    """Where a clip comes from, so that copies of it, or parts of one recording, stay together."""
    clip = entry.clip
    if whole and entry.group:
        return f"group {fold(entry.group)}"
    if file := clip.media or clip.audio:
        return f"file {file}" if whole else f"file {file} {clip.start} {clip.end} {clip.channel}"
    return f"text {fold(clip.text)}" if clip.text else f"clip {clip.id}"


def _linked(entries: Sequence[Entry], ties: Callable[[Entry], list[str]]) -> dict[str, list[int]]:
    """Join the clips that have any tie in common, directly or through others."""
    parent: dict[str, str] = {}

    def root(tie: str) -> str:
        while (above := parent.setdefault(tie, tie)) != tie:
            parent[tie] = tie = parent[above]
        return tie

    tied = [ties(entry) for entry in entries]
    for first, *others in tied:
        for other in others:
            low, high = sorted([root(first), root(other)])
            parent[high] = low
    members: dict[str, list[int]] = defaultdict(list)
    for index, (first, *_) in enumerate(tied):
        members[root(first)].append(index)
    return {
        f"clip {min(entries[i].clip.id for i in clips)}" if tie.startswith("file ") else tie: clips
        for tie, clips in members.items()
    }
