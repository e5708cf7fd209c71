"""`trimodal check`"""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimodal.pipeline.commands.options import Json
from trimodal.pipeline.terminal import print_json, print_table

if TYPE_CHECKING:
    from trimodal.pipeline.corpora.checking import Findings


def check(
    path: Annotated[
        Path, typer.Argument(help="A manifest, a public corpus's folder, or a study's folder.")
    ] = Path(),
    layout: Annotated[str, typer.Option("--format", help="The corpus's layout.")] = "manifest",
    encoding: Annotated[
        str | None, typer.Option(help="The code page of a table that is not Unicode.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Read only the files' headers, and decode nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Count a corpus's clips, and list every problem. Exits with 1 if one would stop a study."""
    from trimodal.pipeline.corpora.checking import check_corpus
    from trimodal.pipeline.corpora.settings import CorpusSettings
    from trimodal.pipeline.study import Study

    if Study.is_at(path):
        params = Study.open(path).params
        found = check_corpus(
            params.corpus, params.task, params.split.lists, params.runtime, decode=not quick
        )
    else:
        try:
            settings = CorpusSettings(path=str(path), format=layout, encoding=encoding)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None
        found = check_corpus(settings, decode=not quick)
    if as_json:
        print_json(asdict(found))
    else:
        _show(found)
    if any(problem.severity == "error" for problem in found.problems):
        raise typer.Exit(1)


def _show(found: "Findings") -> None:
    counts = [*found.labels.items(), ("all clips", found.splits)]
    print_table(
        ["label", *(split.replace("none", "no split") for split in found.splits)],
        [[label, *(its.get(split, 0) for split in found.splits)] for label, its in counts],
    )
    tally = []
    for (severity, kind), alike in groupby(found.problems, lambda it: (it.severity, it.kind)):
        problems = list(alike)
        tally.append(f"{kind}: {len(problems)}")
        rows = [[_printable(it.clip), _printable(it.cause)] for it in problems]
        print_table(["clip", "cause"], rows, f"{severity}: {kind}")
    speakers = f" of {found.speakers} speakers" if found.speakers else ""
    summary = f"Problems: {', '.join(tally)}." if tally else "No problems."
    print(f"{found.clips} clips{speakers}. {summary}")


def _printable(text: str) -> str:
    """Keep a cell's control characters from reaching the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]
