"""What two splits of a fold have in common, and should not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import inf
from pathlib import Path

from trimodal.pipeline.corpora.cells import fold as folded
from trimodal.pipeline.corpora.manifest import SPLITS, Entry, Manifest, Problem, Split
from trimodal.pipeline.messages import some
from trimodal.training.dataset import Fold

# Neighbouring utterances often overlap a little. More than this share is the same material.
_OVERLAP = 0.5

Members = Mapping[Split, Sequence[Entry]]


def leaks(
    manifest: Manifest, folds: Sequence[Fold], media_digests: Mapping[Path, str]
) -> list[str]:
    """A sentence for each kind of thing that two splits share, in any fold."""
    found: dict[str, None] = {}
    for fold in folds:
        parts = zip(SPLITS, fold, strict=True)
        members = {split: [manifest.entries[i] for i in clips.tolist()] for split, clips in parts}
        found |= dict.fromkeys(problem.cause for problem in shared_people(members))
        if copies := [problem.cause for problem in shared_media(members, media_digests)]:
            found[f"splits share media: {some(copies, 3, '; ')}"] = None
    return list(found)


def shared_people(members: Members) -> Iterator[Problem]:
    """Speakers, and recordings, that are in two splits."""
    for kind in ("speaker", "group"):
        names = {
            split: {folded(name): name for name in sorted({getattr(e, kind) for e in entries})}
            for split, entries in members.items()
        }
        for one, other in combinations(members, 2):
            if both := [name for key, name in names[one].items() if key and key in names[other]]:
                count = f"{len(both)} {kind}{'s' * (len(both) > 1)}"
                cause = f"{one} and {other} share {count}: {some(both)}"
                yield Problem("", f"shared {kind}", cause, "warning")


def shared_media(members: Members, digests: Mapping[Path, str]) -> Iterator[Problem]:
    """Clips that are mostly the same span of the same bytes as a clip in another split."""
    spans: dict[object, list[tuple[float, float, str, Split]]] = defaultdict(list)
    for split, entries in members.items():
        for clip in (entry.clip for entry in entries):
            if file := clip.sound:
                span = (clip.start or 0.0, inf if clip.end is None else clip.end, clip.id, split)
                spans[digests.get(file, file), clip.channel].append(span)
    for clips in spans.values():
        furthest: dict[Split, tuple[float, str]] = {}  # the clip of each split that ends last
        for start, end, name, split in sorted(clips):
            for other, (reach, twin) in furthest.items():
                if other != split and (reach >= end or reach - start > _OVERLAP * (end - start)):
                    cause = f"{name} ({split}) has the same media as {twin} ({other})"
                    yield Problem(name, "shared media", cause, "warning")
                    break
            furthest[split] = max(furthest.get(split, (0.0, "")), (end, name))
