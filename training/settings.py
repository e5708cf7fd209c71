"""The keys that every entry of `models` has. Each fusion adds its own."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from trimodal.features.settings import Settings, required, setting

Modality = Literal["text", "audio", "video"]


@dataclass(frozen=True, kw_only=True)
class AdapterSettings(Settings):
    """What happens to one feature's rows on their way to the fusion."""

    tail: int | Literal["all"] | None = setting(
        None, "Train this many of the encoder's layers above the stored one, or `all` of them."
    )
    tail_lr: float = setting(2e-5, "Learning rate of the tail.", gt=0)
    layer: int | None = setting(
        None,
        "Use only this one of the stored layers, counted from 0. Default: a learned mix of them.",
        ge=0,
    )
    norm: bool = setting(
        False,
        "Standardise each row by its own mean and deviation, so that an encoder's few huge rows "
        "do not swamp a clip's mean.",
    )
    center: Literal["none", "speaker"] = setting(
        "none",
        "Standardise by the speaker's clips in the same split. That reads a test speaker's other "
        "clips, and its results are labelled so.",
    )
    scale: Literal["standard", "maxabs", "none"] = setting(
        "standard", "Scaling of each column, fitted on the training clips. A tail has none."
    )
    pool: Literal["none", "mean", "attention"] = setting(
        "none", "Reduce the clip to one row: its mean, or a learned weighted mean."
    )
    context: int = setting(
        0,
        "Move the rows towards the mean of this many earlier clips of the same group and split.",
        ge=0,
    )
    lookahead: int = setting(0, "Later clips that count as context too.", ge=0)
    context_share: float = setting(
        0.2, "How far they move: the context's share of the mean.", gt=0, lt=1
    )
    dropout: float = setting(0.0, "Dropout on the adapted rows.", ge=0, lt=1)

    def __post_init__(self) -> None:
        if isinstance(self.tail, int) and self.tail < 1:
            raise ValueError(f"tail is {self.tail}; allowed: 1 or more, all, null")
        if self.tail and (self.layer is not None or self.norm or self.reads_others):
            raise ValueError(
                "tail cannot be combined with layer, norm, center, context or lookahead"
            )

    @property
    def has_context(self) -> bool:
        """Whether neighbouring clips are read."""
        return bool(self.context or self.lookahead)

    @property
    def reads_others(self) -> bool:
        """Whether a clip's rows depend on other clips of its split."""
        return self.has_context or self.center == "speaker"


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    """How a model is fitted."""

    lr: float = setting(1e-3, "Learning rate of Adam.", gt=0)
    weight_decay: float = setting(0.0, "Decoupled weight decay on matrices, as in AdamW.", ge=0)
    batch_size: int = setting(32, "Clips in a step.", ge=1)
    epochs: int = setting(40, "Most passes over the training clips.", ge=1)
    patience: int | None = setting(
        8, "Stop after this many epochs without gain on validation; null never stops early.", ge=1
    )
    select: str = setting(
        "auto",
        "What picks the best epoch on validation: `loss`, or one of the task's metrics. "
        "`auto` is `mae`, `uar` or `f1`, by task.",
    )
    clip: float | None = setting(1.0, "Largest norm of the gradient; null does not clip.", gt=0)
    schedule: Literal["constant", "plateau", "cosine"] = setting(
        "constant", "The rate stays, falls tenfold on a plateau, or follows a cosine to zero."
    )
    plateau: int = setting(20, "Epochs without gain that make a plateau.", ge=1)
    warmup: float = setting(0.0, "Epochs over which the rate rises from zero.", ge=0)
    loss: Literal["l1", "l2"] = setting("l1", "Loss of a numeric task.")
    class_loss: Literal["cross_entropy", "squared"] = setting(
        "cross_entropy",
        "Loss of a `multiclass` task. `squared` makes a linear model a ridge classifier, and "
        "takes no label smoothing.",
    )
    class_weights: bool = setting(True, "Weight rare classes up, so that each counts the same.")
    label_smoothing: float = setting(0.0, "Share of a class label spread over all.", ge=0, lt=1)
    mixed_precision: bool = setting(True, "Train in bfloat16 on a GPU that has it.")
    threads: int | None = setting(
        None,
        "Threads of one run on CPU, which change its rounding. Default: 1, so that runs go side "
        "by side, or every core for a model with a tail.",
        ge=1,
    )


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings):
    """A model: which features it reads, how they are adapted, and how it is trained."""

    # True where the fusion takes only each feature's mean, which is then taken once, beforehand.
    pooled: ClassVar[bool] = False

    inputs: dict[Modality, str] = required("The feature for each modality.", min_length=1)
    adapters: dict[str, AdapterSettings] = setting(
        {}, "Adapter settings by feature name, for those that depart from the defaults."
    )
    train: TrainSettings = setting(TrainSettings(), "How the model is fitted.")
    seeds: int = setting(3, "Runs per fold, with seeds 0, 1, 2 and so on.", hashed=False, ge=1)
    paper: dict[str, float] = setting(
        {}, "Published test figures by metric, as fractions, shown beside ours.", hashed=False
    )

    def features(self) -> tuple[str, ...]:
        """The names of all the features that the model reads."""
        return tuple(dict.fromkeys(self.inputs.values()))

    def modalities(self) -> dict[Modality, tuple[str, ...]]:
        """The features that go missing together when a clip lacks each modality."""
        return {modality: (feature,) for modality, feature in self.inputs.items()}

    def adapter(self, feature: str) -> AdapterSettings:
        """The adapter of one of `features()`."""
        adapter = self.adapters.get(feature, AdapterSettings())
        return replace(adapter, pool="mean") if self.pooled and adapter.pool == "none" else adapter

    @property
    def has_context(self) -> bool:
        """Whether a prediction reads neighbouring clips."""
        return any(adapter.has_context for adapter in self.adapters.values())

    @property
    def by_speaker(self) -> bool:
        """Whether a prediction reads the speaker's other clips."""
        return any(adapter.center == "speaker" for adapter in self.adapters.values())
