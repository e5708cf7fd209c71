"""`trimodal init`."""

from pathlib import Path
from typing import Annotated

import typer

from trimodal.training.task import TaskKind

_PRESETS = (
    "For your own data: text, speech, speech-text, audio-video or all. "
    "The papers': qap-iemocap, qap-mosei or baseline-mosi. With its own clips: demo."
)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the study.")],
    preset: Annotated[str, typer.Option(help=_PRESETS)],
    corpus: Annotated[Path | None, typer.Option(help="A manifest, or a corpus's folder.")] = None,
    layout: Annotated[
        str | None, typer.Option("--format", help="The corpus's layout. Default: manifest.")
    ] = None,
    task: Annotated[TaskKind | None, typer.Option(help="Default: told from the labels.")] = None,
    options: Annotated[
        list[str] | None, typer.Option("--with", help="An option of the preset, such as a table.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any key of params.yaml.")
    ] = None,
) -> None:
    """Make a study that is ready for `dvc repro` and `dvc exp run`."""
    import shlex
    import shutil
    import sys

    from trimodal.pipeline import presets, scaffold
    from trimodal.pipeline.messages import not_among
    from trimodal.pipeline.scaffold.settings import Request, settle
    from trimodal.pipeline.terminal import say

    if preset not in presets.names():
        raise typer.BadParameter(not_among(preset, presets.names()), param_hint="--preset")
    if corpus is None and preset != "demo":
        raise typer.BadParameter(f"the {preset} preset needs your clips", param_hint="--corpus")
    for change in changes or ():
        if "=" not in change:
            raise typer.BadParameter(f"{change!r} is not KEY=VALUE", param_hint="--set")
    scaffold.require_room(folder)
    params = settle(Request(folder, preset, corpus, layout, task, options or (), changes or ()))
    scaffold.create(folder, presets.render(preset, params), demo=corpus is None)
    say(f"Made the study {folder}; its settings are in {folder / 'params.yaml'}.")
    if offered := presets.options(preset):
        say(f"The options of this preset, for --with: {', '.join(offered)}.")
    say("Next:")
    if not shutil.which("trimodal"):
        say(f"  source {shlex.quote(str(Path(sys.prefix, 'bin', 'activate')))}")
    say(f"  cd {shlex.quote(str(folder))}\n  dvc repro")
