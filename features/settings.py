"""Settings are frozen dataclasses, which pydantic can check but which do not import it."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base of every block of `params.yaml`.

    A rule that spans several keys goes in `__post_init__`, and raises `ValueError`.
    """

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


def setting(default: T, description: str, *, hashed: bool = True, **bounds: float) -> T:
    """Declare a key, with the sentence that the manual shows and pydantic's bounds (`ge`, `lt`...).

    `hashed=False` keeps it out of a feature's fingerprint. That is for a key that says where
    something is, such as a model's name or path, since the digest of that thing is hashed instead.
    """
    metadata = {"description": description, "hashed": hashed, **bounds}
    return field(default_factory=lambda: default, metadata=metadata)


def required(description: str, *, hashed: bool = True, **bounds: float) -> Any:
    """Declare a key that has no default."""
    return field(metadata={"description": description, "hashed": hashed, **bounds})


def hashed_keys(settings: Settings) -> set[str]:
    """The keys that a fingerprint or a run's hash covers."""
    return {key.name for key in fields(settings) if key.metadata.get("hashed", True)}


@dataclass(frozen=True, kw_only=True)
class Runtime(Settings):
    """Where and how fast work runs. No fingerprint, run or stage depends on it."""

    device: str = setting("auto", "`auto`, `cpu`, `cuda` or `cuda:N`. `auto` takes every GPU seen.")
    workers: int | None = setting(
        None, "Processes that decode or train. Default: one per core.", ge=1
    )
    batch_size: int | None = setting(
        None, "Most sentences, images or sound windows in a batch of extraction.", ge=1
    )
    clip_timeout: float = setting(
        600.0, "Seconds after which a clip that is still being decoded counts as unreadable.", gt=0
    )
    scheduler: str | None = setting(None, "Address of a Dask scheduler to extract on.")

    def __post_init__(self) -> None:
        kind, _, index = self.device.partition(":")
        if self.device not in ("auto", "cpu", "cuda") and not (kind == "cuda" and index.isdigit()):
            raise ValueError(f"device is {self.device!r}; allowed: auto, cpu, cuda, cuda:N")


Precision = Literal["fp32", "bf16", "fp16"]
