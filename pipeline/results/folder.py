"""Everything in `results/<name>/`."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from trimodal.features.files import link_or_copy, write_text
from trimodal.pipeline.results.card import Card
from trimodal.pipeline.results.documents import csv_text, write_json
from trimodal.pipeline.results.result import Curve, Result
from trimodal.training.evaluation.decisions import Floats
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.spread import Spread, outputs_over_seeds, over_seeds, score_rows
from trimodal.training.task import Task

SCORED_SPLITS = ("valid", "test")
_BANDS = 7
_PLOTTED = 5000  # rows of outcomes.csv, which is as many as DVC's plots draw with ease


def write_folder(
    folder: Path, result: Result, card: Card, weights: Mapping[tuple[str, int, int], Path]
) -> None:
    """Replace a results folder. `weights` gives the file of each member, fold and seed."""
    for part in ("model", "details", "plots"):
        shutil.rmtree(folder / part, ignore_errors=True)
    for member, run, name in card.runs():
        link_or_copy(weights[member.name, run.fold, run.seed], folder / "model" / name)
    card.write(folder / "model")
    rows = result.predictions
    scored = {split: found for split in SCORED_SPLITS if len(found := rows.scored(split))}
    tables = {
        "predictions.csv": _predictions(rows),
        "plots/outcomes.csv": _outcomes(list(scored.values())[-1]),
        "details/classes.csv": _records(_by_output(scored)),
        "details/runs.csv": _records(_by_run(scored)),
    }
    if result.entry.curves:
        tables["plots/curve.csv"] = _curve(result.entry.curves)
    for name, text in tables.items():
        write_text(folder / name, text)
    result.write(folder)
    write_json(folder / "metrics.json", _metrics(result, scored))


def flattened(scores: Mapping[str, Spread]) -> dict[str, float]:
    """Each metric's mean, with its deviation beside it as `<metric>_std`."""
    block: dict[str, float] = {}
    for metric, found in scores.items():
        block |= {metric: found.mean, f"{metric}_std": found.std}
    return block


def written_labels(task: Task, labels: Floats) -> list[Any]:
    """Labels or decisions as a manifest has them. Several classes or numbers are joined by `|`."""
    if task.kind == "multiclass":
        return ["" if np.isnan(each) else task.names[int(each)] for each in labels[:, 0]]
    if task.kind == "multilabel":
        return ["|".join(task.names[at] for at in np.flatnonzero(row == 1)) for row in labels]
    if len(task.names) == 1:
        return list(labels[:, 0].tolist())
    return ["|".join(f"{each:.6g}" for each in row) for row in labels]


def _metrics(result: Result, scored: Mapping[str, Predictions]) -> dict[str, object]:
    entry = result.entry

    def block(rows: Predictions, counted: str) -> dict[str, float]:
        return flattened(over_seeds(rows)) | {counted: len(np.unique(rows.ids))}

    metrics: dict[str, object] = {split: block(rows, "clips") for split, rows in scored.items()}
    for split, rows in scored.items():
        if recordings := rows.by_recording():
            metrics[f"{split}_recordings"] = block(recordings, "recordings")
    metrics |= {"seeds": len(np.unique(result.predictions.seeds)), "skipped": entry.skipped}
    flags = {"synthetic": entry.synthetic, "normalised_by_speaker": entry.by_speaker}
    return metrics | {name: True for name, raised in flags.items() if raised}


def _predictions(rows: Predictions) -> str:
    task = rows.task
    columns: dict[str, Iterable[object]] = {
        "id": rows.ids.tolist(),
        "split": rows.splits.tolist(),
        "fold": rows.folds.tolist(),
        "seed": rows.seeds.tolist(),
        "label": written_labels(task, rows.labels),
        "prediction": written_labels(task, rows.decisions),
    }
    per_output = {} if task.numeric else {"p": rows.values}
    if task.kind == "multilabel" or (task.numeric and len(task.names) > 1):
        per_output |= {"label": rows.labels, "prediction": rows.decisions}
    for prefix, values in per_output.items():
        for name, column in zip(task.names, values.T.tolist(), strict=True):
            columns[f"{prefix}_{name}"] = [int(x) if x in (0, 1) else x for x in column]
    columns |= {name: values.tolist() for name, values in rows.answers.explanations.items()}
    return csv_text(list(columns), zip(*columns.values(), strict=True))


def _outcomes(rows: Predictions) -> str:
    """Labels against predictions, for a plot: of the first seed, and of the first target."""
    rows = next(rows.by_seed())
    rows = rows[np.arange(0, len(rows), -(-len(rows) // _PLOTTED))]
    task = rows.task
    if task.numeric:
        return csv_text(["label", "prediction"], _in_bands(rows.labels[:, 0], rows.values[:, 0]))
    if task.kind == "multiclass":
        labels, decisions = (written_labels(task, each) for each in (rows.labels, rows.decisions))
        return csv_text(["label", "prediction"], zip(labels, decisions, strict=True))
    present = zip(*np.nonzero(rows.labels == 1), strict=True)
    highest = rows.values.argmax(1)
    named = ((task.names[label], task.names[highest[row]]) for row, label in present)
    return csv_text(["label", "prediction"], named)


def _in_bands(labels: Floats, values: Floats) -> list[list[str]]:
    """Numbers as classes, since dvc.yaml has one kind of plot for every task."""
    pairs = np.stack([labels, values], 1)[~np.isnan(labels)]
    edges = np.histogram_bin_edges(pairs[:, 0], _BANDS)
    names = [f"{at + 1}: {edges[at]:.3g} to {edges[at + 1]:.3g}" for at in range(_BANDS)]
    return [[names[band] for band in pair] for pair in np.digitize(pairs, edges[1:-1])]


def _by_output(scored: Mapping[str, Predictions]) -> Iterator[dict[str, object]]:
    for split, rows in scored.items():
        found = outputs_over_seeds(rows)
        for number, name in enumerate(rows.task.names):
            scores = {metric: float(each[number]) for metric, each in found.items()}
            yield {"split": split, "output": name, **scores, "clips": int(scores["clips"])}


def _by_run(scored: Mapping[str, Predictions]) -> Iterator[dict[str, object]]:
    for split, rows in scored.items():
        for seed in rows.by_seed():
            for fold in np.unique(seed.folds).tolist():
                run = seed[seed.folds == fold]
                where = {"split": split, "fold": fold, "seed": int(run.seeds[0])}
                yield {**where, "clips": len(run), **score_rows(run)}


def _records(records: Iterable[dict[str, object]]) -> str:
    listed = list(records)
    return csv_text(list(listed[0]), [list(record.values()) for record in listed])


def _curve(curves: Sequence[Curve]) -> str:
    """The first run's. A mean over runs would jump wherever one of them stops."""
    epochs = enumerate(curves[0].epochs, 1)
    rows = [(number, epoch.train_loss, epoch.valid_loss) for number, epoch in epochs]
    return csv_text(["epoch", "train_loss", "valid_loss"], rows)
