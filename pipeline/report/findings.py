"""The sections of the report that come from the predictions."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from trimodal.pipeline.report import plots
from trimodal.pipeline.report.leaderboard import Leaderboard, Standing
from trimodal.pipeline.report.notation import figure
from trimodal.pipeline.report.section import Section, listing
from trimodal.pipeline.report.standings import SPLIT_TITLES, marked, results_table
from trimodal.pipeline.report.table import Table
from trimodal.pipeline.results.folder import written_labels
from trimodal.training.evaluation.decisions import Floats, targets
from trimodal.training.evaluation.metrics import is_share, merit
from trimodal.training.evaluation.predictions import Predictions
from trimodal.training.evaluation.spread import outputs_over_seeds, over_seeds

# Figures show the leading entries only. Tables have them all.
_MOST_PANELS = 6
_MOST_CURVES = 20
_WORST = 15
_MEANINGS = {
    "mae": "the mean absolute error",
    "uar": "the mean of the classes' recalls",
    "f1": "the mean of the classes' F1 scores",
}
_MODALITIES = ("text", "audio", "video")
_EXPLAINED = {"order_": "fusion order", "weight_": "modality"}


def leaderboard(board: Leaderboard) -> Section:
    """Every entry with its interval, against the floor and the best single modality."""
    metric, split = board.task.metrics[0], board.split
    scale = 100 if is_share(metric) else 1
    found = {marked(it): it.splits[split].bootstrap.estimates[metric] for it in board.standings}
    rows = {name: [scale * x for x in (it.value, it.low, it.high)] for name, it in found.items()}
    lines = {"floor": scale * board.best.splits[split].floor[metric]}
    if (single := board.best_single) and any(
        len(it.entry.modalities) > 1 for it in board.standings
    ):
        lines["best single modality"] = rows[marked(single)][0]
    better = "lower" if merit(metric, 1) < 0 else "higher"
    label = f"{SPLIT_TITLES[split]} {metric}{' %' * is_share(metric)} ({better} is better)"
    panel = partial(plots.forest, rows=rows, lines=lines, label=label)
    caption = (
        f"Each entry's mean over seeds, with its {100 * board.settings.confidence:g}% interval."
    )
    boards = filter(None, (board, board.by_recording()))
    return Section(
        "leaderboard",
        "Leaderboard",
        f"The main metric is {metric}, {_MEANINGS[metric]}. The floor is the score of a model that "
        "reads nothing. Accuracies and F1 scores are in per cent.",
        [
            plots.draw({"": panel}, caption, 1.1 + 0.3 * len(rows), columns=1),
            *(results_table(each, split) for each in boards),
        ],
    )


def by_output(board: Leaderboard) -> Section:
    """Each class or target on its own."""
    task, noun = board.task, "target" if board.task.numeric else "class"
    found = {marked(it): outputs_over_seeds(it.splits[board.split].rows) for it in board.standings}
    best = found[marked(board.best)]
    metrics = [metric for metric in best if metric != "clips"]
    rows = [
        [name, f"{best['clips'][at]:,.0f}", *(figure(each, best[each][at]) for each in metrics)]
        for at, name in enumerate(task.names)
    ]
    tables = [listing(marked(board.best), [noun, "clips", *metrics], rows)]
    if len(found) > 1:
        main = "recall" if task.kind == "multiclass" else task.metrics[0]
        rows = [[name, *(figure(main, x) for x in each[main])] for name, each in found.items()]
        tables.append(listing(f"{main} of every entry", ["entry", *task.names], rows))
    text = f"Means over seeds, on the {SPLIT_TITLES[board.split]} clips."
    return Section("classes", f"Scores by {noun}", text, tables if len(task.names) > 1 else [])


def outcomes(board: Leaderboard) -> Section:
    """Confusion matrices, or scatter plots."""
    task = board.task
    panels: dict[str, plots.Panel] = {}
    for standing in board.standings[: max(_MOST_PANELS // (len(task.names) ** task.numeric), 1)]:
        rows = standing.splits[board.split].rows
        if not task.numeric:
            said = "prediction" if task.kind == "multiclass" else "highest output"
            counts = (targets(task, rows.labels) == 1).T @ np.eye(len(task.names))[
                rows.values.argmax(1)
            ]
            panels[marked(standing)] = partial(
                plots.confusion, counts=counts, names=task.names, said=said
            )
            continue
        first = next(rows.by_seed())
        for at, name in enumerate(task.names[:_MOST_PANELS]):
            title = marked(standing) + f": {name}" * (len(task.names) > 1)
            panels[title] = partial(
                plots.scatter, labels=first.labels[:, at], values=first.values[:, at]
            )
    caption = (
        "The first seed of the leading entries. On the dashed line, a prediction is exact."
        if task.numeric
        else "The leading entries, over all seeds. Each row is in per cent of that label's clips."
    )
    columns = 3 if task.numeric or len(task.names) <= 7 else 2
    plot = plots.draw(panels, caption, 9.9 / columns, columns)
    return Section("outcomes", "Predictions against labels", "", [plot])


def modalities(board: Leaderboard) -> Section:
    """What each modality gives alone, and what is lost when it is missing."""
    metric, split = board.task.metrics[0], board.split
    fused = [each for each in board.standings if len(each.entry.modalities) > 1]
    used = [name for name in _MODALITIES if any(name in it.entry.modalities for it in fused)]
    panels: dict[str, plots.Panel] = {}
    table = []
    for standing in fused:
        rows, whole = standing.splits[split].rows, standing.splits[split].spread[metric].mean
        hidden = rows.answers.without
        without = {k: over_seeds(rows.saying(hidden[k]))[metric].mean for k in used if k in hidden}
        scores = (figure(metric, without.get(name, math.nan)) for name in used)
        table.append([marked(standing), figure(metric, whole), *scores])
        gains = {name: merit(metric, whole - each) for name, each in without.items()}
        if len(panels) < _MOST_PANELS:
            panels[marked(standing)] = partial(
                plots.bars,
                values={
                    name: gain * (100 if is_share(metric) else 1) for name, gain in gains.items()
                },
                texts=[figure(metric, gain, "+") for gain in gains.values()],
                label=f"gain in {metric}",
            )
    parts: list[plots.Plot | Table] = []
    if fused:
        header = ["entry", "with all", *(f"without {name}" for name in used)]
        parts = [
            plots.draw(panels, "What each modality adds to a trained model, beside the rest.", 1.9),
            listing(f"{metric} when a modality is missing", header, table),
        ]
    if len(alone := list(_alone(board))) > (not fused):
        parts.append(
            listing("Trained on one modality", ["modality", "best entry", metric], alone, (0, 1))
        )
    text = (
        "A modality is hidden from the trained model, as for a clip with no face, sound or words. "
        "A model trained without it might lose less."
    )
    return Section("modalities", "What each modality adds", text * bool(fused), parts)


def _alone(board: Leaderboard) -> Iterator[list[str]]:
    metric = board.task.metrics[0]
    for modality in _MODALITIES:
        if best := next((it for it in board.standings if it.entry.modalities == (modality,)), None):
            yield [
                modality,
                marked(best),
                figure(metric, best.splits[board.split].spread[metric].mean),
            ]


def explanations(board: Leaderboard) -> Section:
    """The weights that QAP gives its orders, and a gated fusion its modalities."""
    panels: dict[str, plots.Panel] = {}
    most = 0
    for standing in board.standings:
        for prefix, noun in _EXPLAINED.items():
            if len(means := _mean_weights(standing, board.split, prefix)) > 1:
                texts = [f"{each:.2f}" for each in means.values()]
                label = f"weight of each {noun}"
                panels[marked(standing)] = partial(
                    plots.bars, values=means, texts=texts, label=label
                )
                most = max(most, len(means))
    caption = "Means over clips and seeds. predictions.csv has the weights of every clip."
    shown = dict(list(panels.items())[:_MOST_PANELS])
    parts = [plots.draw(shown, caption, 1 + 0.3 * most)] if shown else []
    text = "In an order, t is text, a is audio and v is video."
    ordered = any(_mean_weights(each, board.split, "order_") for each in board.standings)
    return Section("weights", "Fusion weights", text * ordered, parts)


def _mean_weights(standing: Standing, split: str, prefix: str) -> dict[str, float]:
    found = standing.splits[split].rows.answers.explanations
    return {
        k.removeprefix(prefix): float(v.mean()) for k, v in found.items() if k.startswith(prefix)
    }


def curves(board: Leaderboard) -> Section:
    """The losses of the leading models' runs."""
    models = [each for each in board.standings if each.entry.curves][:_MOST_PANELS]
    panels = {
        marked(it): partial(plots.learning, curves=it.entry.curves[:_MOST_CURVES]) for it in models
    }
    caption = "A line for each run. The dot is the epoch that validation chose."
    return Section(
        "curves", "Learning curves", "", [plots.draw(panels, caption, 2.6)] if panels else []
    )


def worst_errors(board: Leaderboard, texts: Mapping[str, str]) -> Section:
    """The clips that the best entry gets most wrong."""
    clips = board.best.splits[board.split].rows.by_clip()
    task, errors = clips.task, _errors(clips)
    worst = clips[np.argsort(-errors, kind="stable")[: min(_WORST, int((errors > 0).sum()))]]
    said = written_labels(task, worst.decisions.round(2))
    if task.kind == "multiclass":
        said = [
            f"{name} ({share:.0%})" for name, share in zip(said, worst.values.max(1), strict=True)
        ]
    columns = [worst.ids, written_labels(task, worst.labels.round(2)), said]
    header = ["clip", "label", "prediction"]
    if any(words := [texts.get(clip, "") for clip in worst.ids]):
        columns.append([each[:400] + "…" * (len(each) > 400) for each in words])
        header.append("transcript")
    rows = ([cell if cell != "" else "-" for cell in row] for row in zip(*columns, strict=True))
    table = listing("", header, rows, (0, 3) if task.numeric else (0, 1, 2, 3))
    text = f"Where the mean of the runs of {marked(board.best)} is furthest from the label."
    return Section("errors", "Worst errors", text, [table] if len(worst) else [])


def _errors(clips: Predictions) -> Floats:
    """How far off each clip is. One whose decision is right has 0."""
    distance = np.nansum(np.abs(targets(clips.task, clips.labels) - clips.values), 1)
    wrong = ((clips.decisions != clips.labels) & ~np.isnan(clips.labels)).any(1)
    return np.asarray(distance * wrong)
