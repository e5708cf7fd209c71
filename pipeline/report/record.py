"""The sections of the report that say what went into the results."""

import platform
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Self

from trimodal import __version__
from trimodal.features.recipe import Recipe
from trimodal.pipeline.messages import some
from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.section import Section, listing
from trimodal.pipeline.report.standings import marked
from trimodal.pipeline.results.result import Entry
from trimodal.pipeline.study import Study

_LISTED = 50


@dataclass
class Material:
    """What the models were trained on, gathered over all of them."""

    texts: dict[str, str] = field(default_factory=dict)  # of every clip, by id
    recipes: dict[str, Recipe] = field(default_factory=dict)
    empty: dict[str, dict[str, str]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    sizes: tuple[int, ...] = ()  # of the first fold's splits

    @classmethod
    def of(cls, study: Study) -> Self:
        """Open only as many models' inputs as cover the features."""
        material = cls()
        for name, spec in study.params.models.items():
            if set(spec.settings.features()) <= material.recipes.keys():
                continue
            inputs = study.inputs(name)
            for clip, text in zip(inputs.dataset.ids, inputs.texts, strict=True):
                material.texts[clip] = text or material.texts.get(clip, "")
            material.recipes |= inputs.recipes
            material.empty |= inputs.empty
            material.skipped |= inputs.skipped
            material.sizes = tuple(map(len, inputs.folds[0]))
        return material


def gaps(material: Material) -> Section:
    """Clips that lack a feature, and clips that could not be read."""
    rows = []
    for feature, empty in material.empty.items():
        by_reason = defaultdict(list)
        for clip, reason in empty.items():
            by_reason[reason].append(clip)
        for reason, clips in by_reason.items():
            share = f"{100 * len(clips) / len(material.texts):.1f}"
            rows.append([feature, reason, f"{len(clips):,}", share, some(clips)])
    tables = [listing("Empty", ["feature", "why", "clips", "%", "such as"], rows, (0, 1, 4))]
    skipped = list(material.skipped.items())
    title = "Skipped" + f" (the first {_LISTED})" * (len(skipped) > _LISTED)
    tables.append(listing(title, ["clip", "why"], skipped[:_LISTED], (0, 1)))
    empty_clips = len({clip for empty in material.empty.values() for clip in empty})
    text = (
        f"Clips that lack a feature, and stay in with it masked: {empty_clips:,} of "
        f"{len(material.texts):,}. Unreadable clips, which were skipped: {len(skipped):,}."
    )
    return Section("gaps", "Empty and skipped clips", text, [each for each in tables if each.rows])


def provenance(study: Study, board: Leaderboard, material: Material) -> Section:
    """Enough to tell whether two reports rest on the same things."""
    features = [
        [name, recipe.name, recipe.summary() or "-", _weights(recipe)]
        for name, recipe in material.recipes.items()
    ]
    entries = [
        [
            marked(it),
            _makeup(it.entry),
            it.entry.digest or "-",
            "; ".join(it.entry.devices),
            f"{it.entry.parameters:,}",
        ]
        for it in board.standings
    ]
    libraries = {k: v for it in material.recipes.values() for k, v in it.libraries.items()}
    libraries |= {name: version(name) for name in ("numpy", "transformers", "dvc", "prefect")}
    software = [
        ["study's commit", _commit(study.root)],
        ["trimodal", __version__],
        ["Python", platform.python_version()],
        ["libraries", ", ".join(f"{name} {each}" for name, each in sorted(libraries.items()))],
    ]
    tables = [
        listing(
            "Entries",
            ["entry", "what it is", "data and code", "trained on", "parameters"],
            entries,
            range(4),
        ),
        listing("Features", ["feature", "fingerprint", "settings", "weights"], features, range(4)),
        listing("When this report was made", ["what", "version"], software, range(2)),
    ]
    return Section(
        "provenance", "Provenance", "Equal fingerprints mean equal feature values.", tables
    )


def _makeup(entry: Entry) -> str:
    if entry.chosen:
        shares: dict[str, float] = defaultdict(float)
        for each in entry.chosen:
            shares[each.member] += each.weight
        total = sum(shares.values())
        return " + ".join(f"{share / total:.2f} {member}" for member, share in shares.items())
    context = ", with neighbouring clips as context" * entry.has_context
    return f"{entry.model} on {', '.join(entry.modalities)}{context}"


def _weights(recipe: Recipe) -> str:
    return ", ".join(f"{role} {pin.digest[:12]}" for role, pin in recipe.pins.items()) or "-"


def _commit(root: Path) -> str:
    def git(*words: str) -> str:
        done = subprocess.run(["git", *words], cwd=root, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    try:
        changed = git("--no-optional-locks", "status", "--porcelain", "--", "params.yaml")
        return git("rev-parse", "HEAD") + ", with changes to params.yaml" * bool(changed)
    except (OSError, subprocess.CalledProcessError):
        return "none"
