"""`trimodal doctor`."""

from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

import typer

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.terminal import print_json, say


def doctor(
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Say what works and what is missing. In a study, fetch the weights and try each feature."""
    from trimodal.pipeline.diagnosis import examine
    from trimodal.pipeline.study import Study

    study = None
    with suppress(TrimodalError):
        study = Study.open()
    findings = []
    for finding in examine(study):
        findings.append(finding)
        if not json:
            print(
                f"{'ok  ' if finding.ok else 'FAIL'} {finding.check}: {finding.detail}", flush=True
            )
    if json:
        print_json([asdict(finding) for finding in findings])
    if study is None:
        say("Run it in a study to try that study's extractors too.")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
