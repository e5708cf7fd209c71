"""`trimodal stage`, which dvc.yaml calls."""

from typing import Annotated, Literal

import typer

Stage = Literal["plan", "extract", "train", "ensemble", "report"]  # modules of pipeline/stages


def stage(which: Stage, name: Annotated[str | None, typer.Argument()] = None) -> None:
    """Run one stage of dvc.yaml. `dvc repro` does this for you."""
    import os
    import signal
    from importlib import import_module

    from trimodal.features.digests import digest_of, file_digests
    from trimodal.features.files import write_text
    from trimodal.features.isolation import die_with_parent
    from trimodal.pipeline.study import Study

    if (name is not None) != (which in ("train", "ensemble")):
        raise typer.BadParameter("train and ensemble take a name, and the other stages do not")
    if "DVC_ROOT" in os.environ:
        die_with_parent(os.getppid(), signal.SIGTERM)
    study = Study.open()
    run = import_module(f"trimodal.pipeline.stages.{which}").run
    if name is None:
        run(study)
        return
    run(study, name)
    # dvc.yaml cannot list an ensemble's members, so later stages depend on a folder of these.
    results = study.root / "results" / name
    digests = file_digests(sorted(results.rglob("*")))
    content = {str(path.relative_to(results)): digest for path, digest in digests.items()}
    write_text(study.root / "data" / "done" / which / name, digest_of(content))
