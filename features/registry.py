"""Names for extractors, corpus readers and models, each imported only when it is asked for."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

from trimodal.features.errors import TrimodalError

T = TypeVar("T")


class Registry(Generic[T]):
    """Our own `module:object` targets, and those that other packages add under an entry point."""

    def __init__(self, kind: str, group: str, builtin: Mapping[str, str]) -> None:
        self.kind = kind
        self.group = group
        self.builtin = builtin

    def targets(self) -> dict[str, str]:
        """Every name, with where its object lives."""
        added = {point.name: point.value for point in entry_points(group=self.group)}
        return added | dict(self.builtin)

    def __getitem__(self, name: str) -> T:
        target = self.builtin.get(name) or self.targets().get(name)
        if target is None:
            allowed = ", ".join(sorted(self.targets()))
            raise TrimodalError(f"there is no {self.kind} {name!r}; allowed: {allowed}")
        return cast("T", resolve_name(target))
