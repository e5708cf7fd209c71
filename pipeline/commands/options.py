"""The options that several commands have."""

from typing import Annotated, Literal

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
ScoredSplit = Annotated[
    Literal["valid", "test"] | None,
    typer.Option(help="Default: test, unless its scores are withheld."),
]
Recordings = Annotated[
    bool, typer.Option("--recordings", help="Score each recording once, where it holds the label.")
]
