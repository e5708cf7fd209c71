"""Everything that a feature's values depend on, and its fingerprint."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import metadata
from typing import Any, Self

from trimodal.features.digests import digest_of
from trimodal.features.errors import TrimodalError
from trimodal.features.extractor import AnyExtractor
from trimodal.features.extractors import EXTRACTORS
from trimodal.features.formats import require_format
from trimodal.features.settings import Runtime, Settings, hashed_keys
from trimodal.features.weights import Pin

FORMAT = 1


@dataclass(frozen=True)
class FeatureSpec:
    """A feature as a user asks for it."""

    extractor: str
    settings: Settings

    def build(self) -> AnyExtractor:
        """The extractor, with no particular weights."""
        return EXTRACTORS[self.extractor](self.settings)


@dataclass(frozen=True)
class Recipe:
    """A feature as it is computed, down to the bytes of its weights."""

    extractor: str
    version: int
    settings: Mapping[str, Any]
    locations: Mapping[str, Any]  # the settings that only say where things are
    pins: Mapping[str, Pin]
    libraries: Mapping[str, str]
    upstream: "Recipe | None" = None

    @classmethod
    def of(
        cls, spec: FeatureSpec, upstream: "Recipe | None" = None, recorded: "Recipe | None" = None
    ) -> Self:
        """Identify the weights and libraries of a feature.

        `recorded` is an earlier recipe. It vouches for weights and libraries that this machine
        lacks, so that features computed elsewhere can be used without downloading anything.
        """
        extractor = spec.build()
        values = json.loads(json.dumps(asdict(spec.settings)))
        hashed = hashed_keys(spec.settings)
        settings = {key: value for key, value in values.items() if key in hashed}
        locations = {key: value for key, value in values.items() if key not in hashed}
        if recorded and (recorded.extractor, {**recorded.settings, **recorded.locations}) != (
            spec.extractor,
            values,
        ):
            recorded = None
        pins = {
            role: recorded.pins[role]
            if recorded and role in recorded.pins and not weights.on_disk()
            else weights.pin()
            for role, weights in extractor.weights().items()
        }
        libraries = {
            name: _installed(name, recorded.libraries.get(name) if recorded else None)
            for name in extractor.libraries()
        }
        return cls(
            spec.extractor, extractor.version, settings, locations, pins, libraries, upstream
        )

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two recipes exactly when they give the same values."""
        weights = {role: pin.digest for role, pin in self.pins.items()}
        upstream = self.upstream.fingerprint if self.upstream else None
        parts = [self.extractor, self.version, self.settings, weights, self.libraries, upstream]
        return digest_of(parts)[:16]

    @property
    def name(self) -> str:
        """The name of the feature set in a store."""
        return f"{self.extractor}-{self.fingerprint}"

    def summary(self) -> str:
        """The settings that are set, in one line for people."""
        values = {**self.locations, **self.settings}
        parts = [f"{key}={value}" for key, value in values.items() if value not in (None, "", [])]
        return ", ".join(parts + ([f"from {self.upstream.name}"] if self.upstream else []))

    def chain(self) -> Iterator["Recipe"]:
        """This recipe, after those that feed it."""
        if self.upstream:
            yield from self.upstream.chain()
        yield self

    def build(self, runtime: Runtime | None = None) -> AnyExtractor:
        """The extractor, bound to the pinned weights. Nothing is loaded yet."""
        kind = EXTRACTORS[self.extractor]
        given = {**self.settings, **self.locations}
        values = {k: tuple(v) if isinstance(v, list) else v for k, v in given.items()}
        try:
            return kind(kind.settings_type(**values), runtime, self.pins)
        except (TypeError, ValueError) as error:
            raise TrimodalError(f"the recipe of {self.name} cannot be followed: {error}") from error

    def require_reproducible(self) -> None:
        """Fail unless the code installed here computes the values that the recipe stands for."""
        version = EXTRACTORS[self.extractor].version
        if version != self.version:
            raise TrimodalError(
                f"{self.name} was made by version {self.version} of its extractor, "
                f"and version {version} is installed, which gives other values. Train again, or "
                "install the release of trimodal that made it."
            )
        for name, wanted in self.libraries.items():
            if (found := _installed(name, None)) != wanted:
                raise TrimodalError(
                    f"{self.name} was made with {name} {wanted}, and {found} is installed, which "
                    f"may give other values. Run: pip install {name}=={wanted}"
                )

    def to_json(self) -> dict[str, Any]:
        """The content of `recipe.json`."""
        upstream = self.upstream.to_json() if self.upstream else None
        stamp = {"format": FORMAT, "fingerprint": self.fingerprint}
        return stamp | asdict(self) | {"upstream": upstream}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Read what `to_json` gave."""
        try:
            require_format(saved["format"], FORMAT, f"the recipe of {saved.get('extractor')}")
            recipe = cls(
                saved["extractor"],
                saved["version"],
                dict(saved["settings"]),
                dict(saved["locations"]),
                {role: Pin(**pin) for role, pin in saved["pins"].items()},
                dict(saved["libraries"]),
                cls.from_json(saved["upstream"]) if saved["upstream"] else None,
            )
            intact = recipe.fingerprint == saved["fingerprint"]
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise TrimodalError(f"a recipe is damaged: {error!r}") from error
        if not intact:
            raise TrimodalError(
                f"the recipe of {recipe.extractor} does not match its fingerprint: it was edited "
                "or damaged. Restore the file."
            )
        return recipe


def make_recipes(
    specs: Mapping[str, FeatureSpec], recorded: Mapping[str, Recipe] | None = None
) -> dict[str, Recipe]:
    """Give each named feature its recipe. Those that feed others come first."""
    recipes: dict[str, Recipe] = {}
    for name in in_order(specs):
        feeder = specs[name].build().upstream
        upstream = recipes[feeder] if feeder else None
        recipes[name] = Recipe.of(specs[name], upstream, (recorded or {}).get(name))
    return recipes


def make_recipe(specs: Mapping[str, FeatureSpec], name: str) -> Recipe:
    """The recipe of one feature. The weights of those that do not feed it are not fetched."""
    return make_recipes({step: specs[step] for step in in_order(specs, only=name)})[name]


def in_order(specs: Mapping[str, FeatureSpec], only: str | None = None) -> list[str]:
    """Sort features so that each comes after the one that it reads, and transcripts come first.

    With `only`, give just that feature and those that feed it.
    """
    ordered: dict[str, None] = {}

    def visit(name: str, above: tuple[str, ...]) -> None:
        extractor = specs[name].build()
        feeder = extractor.upstream
        if feeder in (*above, name):
            raise TrimodalError(f"features.{name} reads itself, by way of {feeder}")
        if feeder and feeder not in specs:
            raise TrimodalError(
                f"features.{name} reads the feature {feeder!r}, which is not defined; "
                f"defined: {', '.join(specs)}"
            )
        if feeder:
            needed = extractor.upstream_extractor
            if not isinstance(specs[feeder].build(), EXTRACTORS[needed]):
                raise TrimodalError(
                    f"features.{name} reads {feeder}, which is not made by the extractor {needed}"
                )
            visit(feeder, (*above, name))
        ordered[name] = None

    wanted = [only] if only else specs
    for name in sorted(wanted, key=lambda name: specs[name].extractor != "transcript"):
        visit(name, ())
    return list(ordered)


def _installed(package: str, otherwise: str | None) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        if otherwise:
            return otherwise
        raise TrimodalError(f"{package} is not installed. Run: pip install {package}") from None
