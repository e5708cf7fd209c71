"""`trimodal ui`."""

from typing import Annotated

import typer


def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 4200,
) -> None:
    """Show extraction runs, past and live, in Prefect's UI on this machine."""
    import subprocess
    from contextlib import suppress

    from trimodal.features.errors import TrimodalError
    from trimodal.pipeline.extraction import prefect_server
    from trimodal.pipeline.terminal import say

    if running := prefect_server.ui_port():
        say(f"The UI is already running at http://127.0.0.1:{running}")
        return
    say("Starting Prefect's server.")
    with prefect_server.serving(port, ui=True) as server, suppress(KeyboardInterrupt):
        from trimodal.pipeline.extraction.abandoned import close_abandoned_runs

        close_abandoned_runs()
        say(f"The UI is at {prefect_server.address()}, for every `dvc repro`. Ctrl-C ends it.")
        while server.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                server.wait(10)
            with suppress(Exception):  # a busy database is no reason to end the UI
                close_abandoned_runs()
        raise TrimodalError(f"Prefect's server ended; {prefect_server.home()}/server.log says why.")
