"""The rules for a model's settings that can only be checked beside the task."""

from trimodal.training.settings import ModelSettings
from trimodal.training.task import Task


def check_model(settings: ModelSettings, task: Task) -> None:
    """Raise `ValueError`, with a message that begins with the wrong key's path in the model."""
    allowed = ("auto", "loss", *task.metrics)
    if settings.train.select not in allowed:
        raise ValueError(
            f"train.select is {settings.train.select!r}; allowed: {', '.join(allowed)}"
        )
    for feature in settings.adapters:
        if feature not in settings.features():
            raise ValueError(
                f"adapters.{feature} is not a feature of this model; "
                f"allowed: {', '.join(settings.features())}"
            )
        try:
            settings.adapter(feature)
        except ValueError as error:
            raise ValueError(f"adapters.{feature}: {error}") from None
    check_paper(settings.paper, task)


def check_paper(paper: dict[str, float], task: Task) -> None:
    """Refuse published figures that could not stand beside ours."""
    for metric, figure in paper.items():
        if metric not in task.metrics:
            raise ValueError(f"paper.{metric} is not a metric; allowed: {', '.join(task.metrics)}")
        if metric != "mae" and figure > 1:
            raise ValueError(f"paper.{metric} is {figure}; give a fraction, as in 0.867")
