"""Applying a trained model to raw clips, with the very extractors that it was trained on."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from trimodal.features.clip import Clip
from trimodal.features.engine import Engine, Extracted
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.manifest import Entry
from trimodal.pipeline.loose import Source, gather, ready_for, runtime_on
from trimodal.pipeline.results.saved import Predicted, SavedModel
from trimodal.pipeline.study import Study

_BLOCK = 128  # clips whose features are in memory at once

Answer = str | float | list[str] | dict[str, float]


@dataclass(frozen=True)
class Prediction:
    """What a model says of one clip."""

    id: str
    file: str | None
    start: float | None
    end: float | None
    text: str  # as given, or as transcribed
    # A class, a number, a list of classes, or a number per target. None where there is an `error`.
    prediction: Answer | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    found: list[str] = field(default_factory=list)  # the modalities that it rests on
    missing: dict[str, str] = field(default_factory=dict)  # why each of the others is not there
    explanations: dict[str, float] = field(default_factory=dict)  # such as QAP's order weights
    error: str | None = None


class Predictor:
    """A model or an ensemble from `results/<name>`. Its extractors stay loaded between calls."""

    def __init__(self, folder: str | os.PathLike[str], device: str = "auto") -> None:
        self._engine = Engine(runtime_on(device))
        self.model = SavedModel.load(Path(folder).absolute(), device)
        Study.find(Path(folder))  # a relative path to weights starts from the study

    def predict(
        self, sources: Source | Iterable[Source] = (), text: str | Sequence[str] | None = None
    ) -> list[Prediction]:
        """Predict for files, folders, manifests or clips, with a `text` for each or for none.

        Text alone is enough. A clip that cannot be read has an `error`, and stops no other.
        """
        entries = with_texts(gather(sources), [text] if isinstance(text, str) else text or [])
        found = dict(self.stream(entries))
        return [found[at] for at in range(len(entries))]

    def stream(self, entries: Sequence[Entry]) -> Iterator[tuple[int, Prediction]]:
        """Give each clip's position and prediction, a block at a time."""
        recipes = ready_for(self.model.recipes, [entry.clip for entry in entries])
        for block in self._blocks(entries):
            done = self._engine.features(recipes, [entries[at].clip for at in block])
            answers = [self._describe(done, at) for at in range(len(block))]
            good = [at for at, answer in enumerate(answers) if not answer.error]
            chosen = [entries[block[at]] for at in good]
            predicted = self.model.predict(
                {name: [done.features[name][at] for at in good] for name in self.model.features},
                groups=[entry.group and f"{entry.split} {entry.group}" for entry in chosen],
                positions=[entry.position for entry in chosen],
                speakers=[entry.speaker and f"{entry.split} {entry.speaker}" for entry in chosen],
                ids=[entry.clip.id for entry in chosen],
            )
            for row, at in enumerate(good):
                answers[at] = self._answer(answers[at], predicted, row)
            yield from zip(block, answers, strict=True)

    def close(self) -> None:
        """End the decoding processes. They also end with the program."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _blocks(self, entries: Sequence[Entry]) -> Iterator[list[int]]:
        """Cut the work up, keeping together the clips that the model reads together."""
        together: dict[object, list[int]] = {}
        for at, entry in enumerate(entries):
            if self.model.by_speaker:
                unit = "all" if self.model.has_context else entry.speaker or "all"
            else:
                unit = entry.group if self.model.has_context else ""
            together.setdefault(unit or at, []).append(at)
        block: list[int] = []
        for clips in together.values():
            block += clips
            if len(block) >= _BLOCK:
                yield block
                block = []
        if block:
            yield block

    def _describe(self, done: Extracted, at: int) -> Prediction:
        clip = done.clips[at]
        file = clip.media or clip.audio
        name = None if file is None else clip.id if Path(clip.id).absolute() == file else str(file)
        about = Prediction(clip.id, name, clip.start, clip.end, clip.text)
        if at in done.failed:
            return replace(about, error=done.failed[at])
        for modality, names in self.model.inputs.items():
            rows = [done.features[name][at] for name in names]
            if any(map(len, rows)):
                about.found.append(modality)
            else:
                about.missing[modality] = rows[0].reason
        reasons = ", ".join(about.missing.values())
        return about if about.found else replace(about, error=f"nothing to go on: {reasons}")

    def _answer(self, about: Prediction, predicted: Predicted, row: int) -> Prediction:
        task, decided = self.model.task, predicted.decisions[row]
        values = dict(zip(task.names, predicted.values[row].tolist(), strict=True))
        answer: Answer
        if task.kind == "multiclass":
            answer = task.names[int(decided[0])]
        elif task.kind == "multilabel":
            answer = [name for name, on in zip(task.names, decided, strict=True) if on]
        else:
            answer = values if len(values) > 1 else values[task.names[0]]
        return replace(
            about,
            prediction=answer,
            probabilities={} if task.numeric else values,
            explanations={name: float(it[row]) for name, it in predicted.explanations.items()},
        )


def with_texts(entries: Sequence[Entry], texts: Sequence[str]) -> list[Entry]:
    """Give each clip its text. Without clips, each text is one."""
    if not entries:
        return [Entry(Clip(f"text {at}", text=text)) for at, text in enumerate(texts, 1)]
    if not texts:
        return list(entries)
    if len(texts) != len(entries):
        raise TrimodalError(
            f"there are {len(entries)} clips and {len(texts)} texts. Give one text per clip, or "
            "none to have them transcribed."
        )
    pairs = zip(entries, texts, strict=True)
    return [replace(entry, clip=replace(entry.clip, text=text)) for entry, text in pairs]
