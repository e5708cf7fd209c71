"""`trimodal doctor`."""

from dataclasses import asdict

import typer

from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, say


def doctor(
    as_json: Json = False,
) -> None:
    """Say what works and what is missing. In a study, fetch the weights and try each feature."""
    from trimodal.pipeline.diagnosis import examine
    from trimodal.pipeline.study import Study

    study = Study.find()
    findings = []
    for finding in examine(study):
        findings.append(finding)
        if not as_json:
            print(
                f"{'ok  ' if finding.ok else 'FAIL'} {finding.check}: {finding.detail}", flush=True
            )
    if as_json:
        print_json([asdict(finding) for finding in findings])
    if study is None:
        say("Run it in a study to try that study's extractors too.")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)
