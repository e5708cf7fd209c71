"""What every extractor provides. Processes, failures, progress and storage are not its concern."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar, cast

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.hardware import devices
from trimodal.features.settings import Runtime, Settings
from trimodal.features.weights import Pin, Weights

if TYPE_CHECKING:
    from trimodal.features.tail import Tail

S = TypeVar("S", bound=Settings)
P = TypeVar("P")

# What a clip's key hashes. `id` is for values that were computed elsewhere and imported.
Source = Literal["text", "sound", "picture", "id"]


class Extractor(ABC, Generic[S, P]):
    """Turns clips into rows in two steps: `prepare` for each clip, then `encode` for many.

    Importing the module and making an instance must be cheap and load no torch, because `plan` and
    every decoding process do both. Load a model in a `cached_property`.
    """

    settings_type: ClassVar[type[Settings]]
    version: ClassVar[int] = 1  # raise it with any change that alters the values
    chunk: ClassVar[int] = 256  # clips per shard: about a minute's work on two cores
    upstream_extractor: ClassVar[str] = "faces"  # what must make the feature that `upstream` names

    def __init__(
        self, settings: S, runtime: Runtime | None = None, pins: Mapping[str, Pin] | None = None
    ) -> None:
        self.settings = settings
        self.runtime = runtime or Runtime()
        self.pins = pins or {}

    @property
    @abstractmethod
    def reads(self) -> Source:
        """The part of a clip that the values depend on."""

    @property
    def upstream(self) -> str | None:
        """The name of the feature whose rows `prepare` is given, such as the faces to crop.

        The setting that holds the name is `hashed=False`: that feature's fingerprint counts.
        """
        return None

    def weights(self) -> Mapping[str, Weights]:
        """The files that the values depend on, by role."""
        return {}

    def check(self) -> None:
        """Raise `TrimodalError` if the settings do not suit the weights. It loads no model."""
        return

    def libraries(self) -> Sequence[str]:
        """Packages whose version defines the values, so that an upgrade recomputes them."""
        return ()

    def columns(self) -> Sequence[str]:
        """Names for the last axis of the values, where it has any."""
        return ()

    def sidecar(self, clip: Clip) -> Path | None:
        """A file of the clip's own that is read in place of its media, and keyed by its content."""
        del clip
        return None

    @abstractmethod
    def prepare(self, clip: Clip, upstream: Rows | None) -> P:
        """Decode one clip, and do whatever needs no torch.

        For sound and pictures this runs in a child process that may be killed, so the result must
        pickle. Raise `EmptyError` where the clip holds nothing, `UnreadableError` where the clip is
        at fault, and any other `TrimodalError` where no clip could succeed.
        """

    def encode(self, prepared: Sequence[P]) -> list[Rows]:
        """Run the model on a few dozen prepared clips. With no model, `prepare` gives the rows."""
        return cast("list[Rows]", list(prepared))

    def tail(self, depth: int | None) -> "Tail":
        """The `depth` layers above the stored one (or all of them), to be trained with a model."""
        del depth
        raise TrimodalError(f"{type(self).__name__} has no layers that can be tuned")

    def fetch(self, role: str) -> Path:
        """Where the weights of one role are: the pinned ones, when there is a recipe."""
        return self.weights()[role].fetch(self.pins.get(role))

    @cached_property
    def device(self) -> str:
        """The torch device for `encode`."""
        return devices(self.runtime.device)[0]


AnyExtractor = Extractor[Any, Any]
