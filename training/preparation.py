"""The steps of an adapter that learn nothing, and so are done once rather than at every step.

In order: picking a layer, standardising each row, mean pooling, standardising by speaker, context.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError
from trimodal.training.dataset import Clips, LazyRows
from trimodal.training.moments import Moments
from trimodal.training.settings import AdapterSettings

Values = NDArray[Any]


def pools_beforehand(settings: AdapterSettings) -> bool:
    """Whether `prepare` leaves one row per clip."""
    return settings.pool == "mean" and not settings.tail


def prepare(name: str, clips: Clips, settings: AdapterSettings) -> Sequence[Rows]:
    """One feature of the clips of one split. Rows are made on demand, so memory stays flat."""
    rows = clips.features[name]
    if (layer := settings.layer) is not None:
        rows = _changed(rows, lambda _, values: _layer(name, values, layer))
    if settings.norm:
        rows = _changed(rows, lambda _, values: _standardised(values))
    if pools_beforehand(settings):
        rows = _pooled(rows)
    if settings.center == "speaker":
        rows = _by_speaker(rows, clips)
    if settings.has_context:
        rows = _with_context(rows, clips, settings)
    return rows


def _changed(source: Sequence[Rows], change: Callable[[int, Values], Values]) -> Sequence[Rows]:
    def make(index: int) -> Rows:
        rows = source[index]
        return Rows(change(index, rows.values), rows.spans) if len(rows) else rows

    return LazyRows(len(source), make)


def _mean(values: Values) -> Values:
    return np.asarray(values.mean(0, dtype=np.float64), np.float32)


def _layer(name: str, values: Values, layer: int) -> Values:
    layers = values if values.ndim == 3 else values[:, None]
    if layer >= layers.shape[1]:
        raise TrimodalError(
            f"adapters.{name}.layer is {layer}, but it counts the {layers.shape[1]} stored layers "
            f"of {name}; allowed: 0 to {layers.shape[1] - 1}"
        )
    return layers[:, layer]


def _standardised(values: Values) -> Values:
    centred = values - values.mean(-1, dtype=np.float32, keepdims=True)
    return np.asarray(centred / np.sqrt(np.square(centred).mean(-1, keepdims=True) + 1e-5))


def _pooled(source: Sequence[Rows]) -> Sequence[Rows]:
    def make(index: int) -> Rows:
        rows = source[index]
        if not len(rows):
            return rows
        span = [[rows.spans[:, 0].min(), rows.spans[:, 1].max()]]
        return Rows(_mean(rows.values)[None], np.array(span, np.float32))

    return LazyRows(len(source), make)


def _by_speaker(source: Sequence[Rows], clips: Clips) -> Sequence[Rows]:
    counts = Counter(clips.speakers)
    moments: dict[str, Moments] = defaultdict(Moments)
    for clip, speaker, rows in zip(clips.ids, clips.speakers, source, strict=True):
        if not speaker or counts[speaker] < 2:
            raise TrimodalError(
                f"center: speaker needs several clips of each speaker, but clip {clip} has "
                f"{'no other of ' + speaker if speaker else 'no speaker'}. Give a manifest with a "
                "speaker column, or use a model without that setting."
            )
        moments[speaker].add(rows.values)
    scalings = {speaker: found.standard() for speaker, found in moments.items() if found.count}

    def standardise(index: int, values: Values) -> Values:
        offset, gain = scalings[clips.speakers[index]]
        return np.asarray((values - offset) * gain, np.float32)

    return _changed(source, standardise)


def _with_context(
    source: Sequence[Rows], clips: Clips, settings: AdapterSettings
) -> Sequence[Rows]:
    """Context gets no columns of its own: from those a model learns to know each video."""
    means = {index: _mean(rows.values) for index, rows in enumerate(source) if len(rows)}
    near = dict(neighbours(clips, settings.context, settings.lookahead))

    def blend(index: int, values: Values) -> Values:
        # A clip without neighbours is its own context, which is a likelier value than zero.
        others = [means[other] for other in near.get(index, ()) if other in means]
        context = np.mean(others or [means[index]], axis=0)
        return np.asarray(values + settings.context_share * (context - means[index]), np.float32)

    return _changed(source, blend)


def neighbours(clips: Clips, before: int, after: int) -> Iterator[tuple[int, list[int]]]:
    """Each clip that has a group, with those around it: by position, or else as listed."""
    groups = defaultdict(list)
    for index, group in enumerate(clips.groups):
        if group:
            groups[group].append(index)
    for members in groups.values():
        if all(clips.positions[index] is not None for index in members):
            members.sort(key=lambda index: clips.positions[index] or 0.0)
        for place, index in enumerate(members):
            earlier = members[max(place - before, 0) : place]
            yield index, earlier + members[place + 1 : place + 1 + after]
