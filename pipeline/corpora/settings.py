"""The `corpus`, `task` and `split` blocks of `params.yaml`."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from trimodal.features.settings import Settings, required, setting
from trimodal.training.task import TaskKind

Role = Literal[
    "id",
    "media",
    "audio",
    "start",
    "end",
    "channel",
    "side",
    "text",
    "label",
    "speaker",
    "group",
    "position",
    "session",
    "split",
]
Label = str | int | float  # YAML reads a class called 3 as a number
Unit = Literal["speaker", "session", "group", "clip"]


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(Settings):
    """Where the clips are, and which of them the study uses."""

    path: str = required("The manifest, or the folder of a public corpus.")
    format: str = setting(
        "manifest",
        "`manifest`, `mmsa`, `mosi`, `mosei`, `iemocap`, `meld`, `ravdess` or `crema-d`.",
    )
    language: str = setting("en", "The language that is spoken, as a code such as `en` or `zh`.")
    unreadable: Literal["fail", "skip"] = setting(
        "fail", "Whether a clip that cannot be read fails the study, or is left out and counted."
    )
    synthetic: bool = setting(False, "Whether the clips are made up. Results then say so.")
    encoding: str | None = setting(
        None, "The code page of tables that are not saved as Unicode, such as `cp1252`."
    )
    columns: Mapping[Role, str] = setting(
        {}, "Your column for each of ours, where the names differ: `{media: file, label: mood}`."
    )
    recordings: str | None = setting(
        None, "A table with a row per `group`, whose labels, speaker and split go to its clips."
    )
    merge: Mapping[Label, Label] = setting({}, "Labels to rename, such as `{excited: happy}`.")
    keep: tuple[Label, ...] = setting((), "Use only the clips with these labels, after merging.")
    drop: tuple[Label, ...] = setting((), "Leave out the clips with these labels, after merging.")

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding {self.encoding!r} is unknown; try cp1252") from None


@dataclass(frozen=True, kw_only=True)
class TaskSettings(Settings):
    """What is predicted, from which label columns."""

    kind: TaskKind = required(
        "`multiclass`, `multilabel`, `regression`, or `sentiment` for one score around zero."
    )
    columns: tuple[str, ...] = setting((), "The label columns. Default: the corpus's `label`.")
    classes: tuple[Label, ...] = setting(
        (), "Every class, in order. Default: those in the label column, sorted."
    )

    def __post_init__(self) -> None:
        if self.classes and self.kind in ("regression", "sentiment"):
            raise ValueError(f"a {self.kind} task has no classes")


@dataclass(frozen=True, kw_only=True)
class SplitSettings(Settings):
    """Which clips are for training, validation and test."""

    folds: int | None = setting(
        None, "Cross-validate in this many folds, in place of a fixed split.", ge=2
    )
    by: Unit = setting(
        "speaker",
        "What a split that we make keeps apart. Clips with no speaker go by group or file.",
    )
    given: bool = setting(True, "Whether to use the corpus's own split, where it has one.")
    lists: str | None = setting(
        None, "A folder with a text file of clip ids per split, such as `train_split.txt`."
    )
    valid: float = setting(
        0.15, "The share of the clips outside the test split that is for validation.", gt=0, lt=1
    )
    test: float = setting(0.2, "The share of the clips in a test split that we make.", gt=0, lt=1)
    seed: int = setting(0, "Which of the possible splits to make.")
