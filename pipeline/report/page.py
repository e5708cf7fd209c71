"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trimodal.pipeline.messages import some
from trimodal.pipeline.report import findings, record
from trimodal.pipeline.report.comparison import Comparison
from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.notation import figure, interval
from trimodal.pipeline.report.standings import SPLIT_TITLES, marked
from trimodal.pipeline.study import Study
from trimodal.training.evaluation.metrics import is_share


def page(study: Study, board: Leaderboard) -> str:
    """Names, ids and transcripts are escaped wherever they appear."""
    material = record.Material.of(study)
    found = [
        findings.leaderboard(board),
        findings.by_output(board),
        findings.outcomes(board),
        findings.modalities(board),
        findings.explanations(board),
        findings.curves(board),
        findings.worst_errors(board, material.texts),
    ]
    sections = [each for each in found if each.parts]
    sections += [record.gaps(material), record.provenance(study, board, material)]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        name=study.origin.name,
        subject=_subject(board, material),
        warnings=list(_warnings(board)),
        cards=list(_cards(board)),
        verdict=_verdict(board),
        sections=sections,
    )


def _subject(board: Leaderboard, material: record.Material) -> str:
    train, valid, test = material.sizes
    split = (
        f"in {board.folds} folds of cross-validation"
        if board.folds > 1
        else f"({train:,} training, {valid:,} validation, {test:,} test)"
    )
    outputs = f": {some(board.task.names, 10)}" * (len(board.task.names) > 1)
    return f"{board.task.kind.capitalize()}{outputs}. {len(material.texts):,} clips {split}."


def _warnings(board: Leaderboard) -> Iterator[str]:
    if board.synthetic:
        yield "This corpus is synthetic. Its scores say nothing about real people."
    if board.split == "valid":
        why = "There are no test scores" if board.settings.test else "Test scores are withheld"
        yield f"{why}. These are the validation clips that chose the models, so they flatter them."
    if any(each.entry.by_speaker for each in board.standings):
        yield "Entries marked † are normalised per speaker: they read each speaker's other clips."


def _cards(board: Leaderboard) -> Iterator[tuple[str, str, str]]:
    """A heading, a figure and a line below it."""
    metric, split = board.task.metrics[0], board.split
    unit = "%" * is_share(metric)
    scores = board.best.splits[split]
    found = scores.bootstrap.estimates[metric]
    yield "Best on validation", marked(board.best), ", ".join(board.best.entry.modalities)
    yield (
        f"Its {SPLIT_TITLES[split]} {metric}",
        figure(metric, found.value) + unit,
        f"{100 * board.settings.confidence:g}% interval: {interval(metric, found.low, found.high)}",
    )
    if (single := board.best_single) and single is not board.best:
        mean = single.splits[split].spread[metric].mean
        yield "Best single modality", figure(metric, mean) + unit, marked(single)
    guess = "the training mean" if board.task.numeric else "the majority"
    yield "Floor", figure(metric, scores.floor[metric]) + unit, f"always {guess}"


def _verdict(board: Leaderboard) -> str:
    """Whether fusion has paid, or else whether the winner is ahead of the next."""
    if len(board.standings) < 2:
        return ""
    single = board.best_single
    rival = single if single and single is not board.best else board.standings[1]
    role = "the best single modality" if rival is single else "the runner-up"
    comparison = Comparison.of(board, board.best.entry.name, rival.entry.name, board.split)
    metric, found = next(iter(comparison.metrics.items()))
    return (
        f"Against {role}, {marked(rival)}, the difference in {metric} is "
        f"{figure(metric, found.difference, '+')} (paired interval: "
        f"{interval(metric, found.low, found.high, '+')}). {comparison.verdict()}"
    )
